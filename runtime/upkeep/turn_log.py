"""One line in the log for each turn of a conversation."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from runtime import events
from runtime.conversation.mind import Mind
from runtime.database import Database
from runtime.supervision import Supervisor
from runtime.upkeep import logs

log = logging.getLogger(__name__)

_REPLIES = """SELECT model, tokens FROM (SELECT * FROM messages ORDER BY id DESC LIMIT 200)
    WHERE role = 'assistant' AND time >= ?
    AND conversation IN (SELECT id FROM conversations WHERE name = ?) ORDER BY id"""


@dataclass
class _Turn:
    via: str
    at: float
    began: float = field(default_factory=time.monotonic)
    first_word: float | None = None
    tools: list[str] = field(default_factory=list)


@dataclass
class TurnLog:
    mind: Mind
    database: Database
    tasks: Supervisor
    usual_model: Callable[[], str]
    with_words: bool
    _turns: dict[str, _Turn] = field(default_factory=dict)

    def filter(self, record: logging.LogRecord) -> bool:
        """For the turn's own logger, whose short line is needed only where the bus hears none."""
        short = str(record.msg).startswith("Turn ") and isinstance(record.args, tuple)
        return not (short and any(name in (record.args or ()) for name in self._turns))

    def follow(self, event: events.Event) -> None:
        if isinstance(event, events.TurnStarted):
            self._turns[event.conversation] = _Turn(event.via, self.mind.clock.now())
            self._words(event.conversation, "to", event.text)
        if not (isinstance(event, events.TurnEvent) and event.conversation in self._turns):
            return
        turn = self._turns[event.conversation]
        match event:
            case events.Said() if turn.first_word is None:
                turn.first_word = time.monotonic() - turn.began
            case events.ToolCalled():
                logs.hide_words(str(event.arguments))
                known = any(spec.name == event.name for spec in self.mind.toolbox.specs)
                turn.tools.append(event.name if known else "(unknown)")  # a model may invent one
            case events.TurnEnded():
                del self._turns[event.conversation]
                self._words(event.conversation, "by", event.text)
                self.tasks.spawn(self._write(turn, event, time.monotonic() - turn.began))

    def _words(self, conversation: str, way: str, text: str) -> None:
        logs.hide_words(text)
        if self.with_words and text:
            log.info("%s%s, %s the agent: %s", logs.SAID, conversation, way, text)

    async def _write(self, turn: _Turn, end: events.TurnEnded, seconds: float) -> None:
        replies: list[tuple[str, int]] = []
        try:
            replies += await self.database.query(_REPLIES, turn.at, end.conversation)
        finally:  # a broken card or a stop must not cost the line
            models = [model for model, _ in replies if model]
            tokens = sum(count for _, count in replies)
            facts = (
                f"{end.conversation} ({turn.via})",
                models[-1] if models else self.usual_model(),
                "no word" if turn.first_word is None else f"first word {turn.first_word:.1f} s",
                f"{seconds:.1f} s in all",
                f"tools {'+'.join(turn.tools)}" if turn.tools else "no tools",
                f"{tokens} tokens" if tokens else "no tokens counted",
            )
            cause = f" ({end.error.kind})" if end.error else ""
            level = logging.WARNING if end.error else logging.INFO
            log.log(level, "Turn %s%s: %s", end.outcome, cause, ", ".join(facts))
