"""Take a changed list of tools into the prompt's prefix, between turns."""

import asyncio
from collections.abc import Sequence

from runtime.conversation.blocks import Message
from runtime.conversation.prefix import Prefix, PrefixKeeper
from runtime.world.mcp.server import Server


class FollowingKeeper(PrefixKeeper):
    """Each turn is a task that asks for its prefix first. The list changes only then, with no
    other turn under way, and the new digest makes each conversation drop its signed reasoning.
    """

    def __init__(self, keeper: PrefixKeeper, servers: Sequence[Server]) -> None:
        super().__init__(keeper._opening, keeper._toolbox, keeper._closing)
        self._servers = servers
        self._names: list[str] = []
        self._turns: set[asyncio.Task[object]] = set()
        self._take_up()

    def current(
        self, old: Prefix | None, history: Sequence[Message], pinned: dict[str, str], now: float
    ) -> tuple[Prefix, list[str]]:
        if all(turn.done() for turn in self._turns):
            self._take_up()
        if turn := asyncio.current_task():
            self._turns.add(turn)
            turn.add_done_callback(self._turns.discard)
        return super().current(old, history, pinned, now)

    def _take_up(self) -> None:
        tools = {tool.name: tool for server in self._servers for tool in server.tools()}
        self._toolbox.remove(*self._names)
        self._toolbox.add(*tools.values())
        self._names = list(tools)
