"""Deleting a conversation. It leaves the lists at once, and the card when it is past undoing."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial

from runtime.agent.conversations import Conversations
from runtime.agent.pictures.store import delete_unused
from runtime.agent.stores import Stores
from runtime.base import undo
from runtime.base.clock import comes
from runtime.base.errors import InvalidInputError
from runtime.base.events import Bus, Forgot
from runtime.features.history.index import INDEX, VECTORS
from runtime.features.history.snapshots import Snapshots
from runtime.memory.fulltext import delete_index

_MESSAGES = "SELECT id FROM messages WHERE conversation = ?"
# The log has the name that it had then, to which setting it aside has added a date.
_CALLS = """SELECT audit.id FROM audit JOIN conversations ON conversations.id = ?1
    WHERE (name = conversation OR name GLOB substr(conversation, 1, 70) || '.[0-9]*')
    AND time >= (SELECT min(time) FROM messages WHERE messages.conversation = ?1)
    AND time <= (SELECT max(time) FROM messages WHERE messages.conversation = ?1)"""
_ERASE = (
    f"DELETE FROM audit_reasons WHERE call IN ({_CALLS})",
    f"UPDATE audit SET arguments = '{{}}' WHERE id IN ({_CALLS})",
    f"DELETE FROM withdrawn WHERE message IN ({_MESSAGES})",
    f"DELETE FROM imported_messages WHERE message IN ({_MESSAGES})",
    "DELETE FROM imported_conversations WHERE conversation = ?",
    "DELETE FROM compactions WHERE conversation = ?",
    "DELETE FROM messages WHERE conversation = ?",
    "DELETE FROM conversations WHERE id = ?",
)


@dataclass(kw_only=True)
class Deleting:
    stores: Stores
    conversations: Conversations
    indexes_let_go: Sequence[Callable[[], AbstractAsyncContextManager[object]]]
    bus: Bus
    grace: float = undo.SECONDS + 1

    def __post_init__(self) -> None:
        self._deleted = asyncio.Event()

    async def delete(self, name: str) -> undo.PutBack:
        from runtime.features.history.shelf import number_of

        database = self.stores.database
        number = await database.run(lambda db: number_of(db, name))
        await self.conversations.cancel(name)
        with suppress(InvalidInputError):  # nobody can go on under such a name, so it can stay
            await self.conversations.start_afresh(name)
        await database.query("REPLACE INTO deleted_conversations VALUES (?)", number)
        self._deleted.set()
        return partial(self._put_back, number, name)

    async def run(self) -> None:
        while True:
            found = await self.stores.database.query("SELECT * FROM deleted_conversations")
            if found and not self._deleted.is_set():
                await self._erase([number for (number,) in found])
            await self._deleted.wait()
            while await comes(self._deleted, self.grace):
                self._deleted.clear()

    async def _put_back(self, number: int, name: str) -> None:
        """If something new has begun under its name, it returns as an earlier conversation."""

        def put_back(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM deleted_conversations WHERE conversation = ?", (number,))
            if not self.conversations.active(name):
                rename = "UPDATE OR IGNORE conversations SET name = ? WHERE id = ?"
                db.execute(rename, (name, number))

        await self.stores.database.run(put_back)

    async def _erase(self, numbers: list[int]) -> None:
        """The rows go last, so that a start after a kill does all of it again."""
        async with AsyncExitStack() as stack:
            for let_go in self.indexes_let_go:
                await stack.enter_async_context(let_go())
            database, messages, snapshots = self.stores.database, [], []
            for number in numbers:
                messages += [each for (each,) in await database.query(_MESSAGES, number)]
                compactions = "SELECT snapshot FROM compactions WHERE conversation = ?"
                snapshots += [each for (each,) in await database.query(compactions, number)]
            await asyncio.to_thread(self._erase_copies, messages, snapshots)
            await database.run(lambda db: _erase_rows(db, numbers))
            await database.query("PRAGMA wal_checkpoint(TRUNCATE)")
        self.bus.publish(Forgot())

    def _erase_copies(self, messages: list[int], snapshots: list[str]) -> None:
        root = self.stores.root
        if (root / VECTORS).exists():
            from runtime.features.history.meaning import vectors

            vectors.erase(root / VECTORS, messages)
        for name in snapshots:
            Snapshots(root).path(name).unlink(missing_ok=True)
        delete_index(root / INDEX)


def _erase_rows(db: sqlite3.Connection, numbers: list[int]) -> None:
    for sql in _ERASE:
        db.executemany(sql, [(number,) for number in numbers])
    delete_unused(db)
