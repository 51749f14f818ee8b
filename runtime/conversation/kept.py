"""Messages that could not be sent wait in their conversation, and are answered together, once."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from runtime import events
from runtime.clock import nap
from runtime.conversation.blocks import Message, Note
from runtime.conversation.conversations import Conversations
from runtime.conversation.mind import Incoming
from runtime.conversation.store import MAIN, ConversationStore, keep
from runtime.conversation.turn import INTERRUPTED
from runtime.database import Database
from runtime.errors import BusyError
from runtime.supervision import Supervisor

FIRST_PAUSE, LONGEST_PAUSE = 20.0, 900.0
AFTER_A_PRESS = 2.0
PASSING = ("offline", "timeout", "overloaded", "rate_limited", "bad_reply")
BACK_ONLINE = (
    "You were offline, so the messages since your last reply have waited; each has its time. "
    "Answer them together, briefly, for the present moment."
)

# A message stops waiting at the very commit that stores an answer, so a kill cannot double one.
_WAITING = f"""SELECT name, message FROM kept
    JOIN messages AS waiting ON waiting.id = message
    JOIN conversations ON conversations.id = conversation
    WHERE NOT EXISTS (SELECT 1 FROM messages AS later
        WHERE later.conversation = waiting.conversation AND later.id > waiting.id
        AND role = 'assistant'
        AND NOT EXISTS (SELECT 1 FROM json_each(blocks)
            WHERE json_extract(value, '$.type') = 'tool_call')
        AND NOT EXISTS (SELECT 1 FROM messages AS next
            WHERE next.id = later.id + 1
            AND json_extract(next.blocks, '$[0].text') = '{INTERRUPTED}'))"""


class KeptChanged(events.Event, frozen=True, tag="kept"):
    count: int


class AnsweredLate(events.Event, frozen=True, tag="answered_late"):
    conversation: str
    text: str


class Recordings(Protocol):
    """Spoken messages for the main conversation that are not yet words."""

    @property
    def count(self) -> int: ...

    async def recognise(self) -> None:
        """Hand as many as can be recognised now to `Kept.add`."""

    async def withdraw(self) -> None: ...


class Kept:
    def __init__(
        self,
        conversations: Conversations,
        store: ConversationStore,
        database: Database,
        bus: events.Bus,
        tasks: Supervisor,
    ) -> None:
        self._conversations, self._store, self._database = conversations, store, database
        self._bus, self._tasks = bus, tasks
        self._waiting: dict[int, str] = {}  # the conversation of each message
        self._recordings: Recordings | None = None
        self._offline = False
        self._pause: float | None = FIRST_PAUSE  # None: only the owner can cure what is wrong
        self._changed, self._returned = asyncio.Event(), asyncio.Event()
        bus.listen(self._follow)

    @property
    def count(self) -> int:
        return len(self._waiting) + (self._recordings.count if self._recordings else 0)

    async def open(self) -> None:
        self._waiting = {message: name for name, message in await self._database.query(_WAITING)}
        if self._waiting:
            self._returned.set()

    def include(self, recordings: Recordings) -> None:
        self._recordings = recordings
        if recordings.count:
            self._returned.set()

    async def add(self, name: str, message: Message, wanted: Callable[[], bool]) -> None:
        """Store a message to wait with the others. Adding the same one again changes nothing."""
        await self._conversations.until_free(name)
        async with self._conversations.held(name):
            conversation = await self._store.load(name)
            if not wanted():
                return
            if all(each.blocks != message.blocks for each in conversation.messages):
                await self._store.append(conversation, message)
        stored = next(each.id for each in conversation.messages if each.blocks == message.blocks)
        self._waiting[stored] = name
        await self._database.run(lambda db: keep(db, stored))

    def announce(self) -> None:
        self._changed.set()
        self._bus.publish(KeptChanged(self.count))

    def set_offline(self, offline: bool) -> None:
        """What the bearer says. While it is down nothing is tried; its return is tried at once."""
        if self._offline and not offline:
            self._pause = FIRST_PAUSE
            self._returned.set()
        self._offline = offline
        self._changed.set()

    async def run(self) -> None:
        while True:
            while self._offline or not self.count:
                self._pause = FIRST_PAUSE
                self._changed.clear()
                await self._changed.wait()
            if self._pause is None and not self._returned.is_set():
                self._changed.clear()
                await self._changed.wait()
                continue
            await nap(self._returned, self._pause)
            self._pause = min(max(2 * (self._pause or 0), FIRST_PAUSE), LONGEST_PAUSE)
            if self._recordings and not self._offline:
                await self._recordings.recognise()
            for name in set(self._waiting.values()):
                if not self._offline and name in self._waiting.values():
                    await self._answer(name)

    async def withdraw(self, name: str | None = None) -> int:
        """Cancel what waits, in one conversation or in all. No model will see it."""
        before = self.count
        if self._recordings and self._recordings.count and name in (None, MAIN):
            await self._recordings.withdraw()
        for each in {name} if name else set(self._waiting.values()):
            if each in self._waiting.values():
                await self._conversations.cancel(each)
            if ids := self._ids(each):
                note = Note("The owner withdrew a message.", withdraws=ids)
                async with self._conversations.held(each):
                    await self._store.append(await self._store.load(each), Message("user", (note,)))
                await self._release(ids)
        return before - self.count

    async def _answer(self, name: str) -> None:
        try:
            turn = await self._conversations.start(name, Incoming(via="unasked", note=BACK_ONLINE))
        except BusyError:
            return  # the turn under way has them in view
        end = await turn.ended()
        if end.outcome == "completed":
            self._bus.publish(AnsweredLate(name, end.text))
        elif end.outcome == "cancelled":
            self._pause = AFTER_A_PRESS
        elif end.error and end.error.kind not in PASSING:
            self._bus.publish(events.Noticed.of(end.error))
            self._pause = None

    def _follow(self, event: events.Event) -> None:
        if event == events.StartedAfresh(MAIN) and self._recordings:
            self._tasks.spawn(self._recordings.withdraw())
        match event:
            case events.TurnEnded(kept=int(message)):
                self._waiting[message] = event.conversation
                self._returned.clear()
                self.announce()
            case events.TurnEnded(outcome="completed") | events.StartedAfresh():
                if ids := self._ids(event.conversation):
                    self._tasks.spawn(self._release(ids))

    def _ids(self, name: str) -> tuple[int, ...]:
        return tuple(message for message, where in self._waiting.items() if where == name)

    async def _release(self, ids: tuple[int, ...]) -> None:
        for message in ids:
            self._waiting.pop(message, None)
        self.announce()
        rows = [(message,) for message in ids]
        await self._database.run(
            lambda db: db.executemany("DELETE FROM kept WHERE message=?", rows)
        )
