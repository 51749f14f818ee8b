"""inro.db: one connection on one thread, so work runs off the loop and in the order asked."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from runtime.base.callbacks import Callbacks
from runtime.base.errors import StorageError
from runtime.storage import checksums, losses
from runtime.storage.checking import DamageError, cause_of
from runtime.storage.database_file import DatabaseFile
from runtime.storage.rows import Readers

log = logging.getLogger(__name__)
T = TypeVar("T")
Statement = tuple[str, Sequence[object]]

SOON_SECONDS = 5.0


class Database:
    """Damage is repaired where it is met. `on_repair` is then called, on the database's thread."""

    def __init__(
        self,
        path: Path,
        *,
        readers: Readers | None = None,
        on_repair: Callable[[], object] = lambda: None,
    ) -> None:
        self.on_failure: Callbacks[[]] = Callbacks()
        self._path, self._file = path, DatabaseFile(path, readers or {}, on_repair)
        self._thread = ThreadPoolExecutor(1, "database")
        self._waiting: list[Statement] = []
        self._timer: asyncio.TimerHandle | None = None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """One transaction, on the card when this returns. Cancelling does not take it back.

        `work` runs again after it has met damage or a full card, and been rolled back.
        """
        return await self._in_turn(partial(self._transact, self._take_waiting(), work))

    def soon(self, sql: str, *values: object) -> None:
        """Bookkeeping that nobody is promised, for which a flush of its own would wear the card.

        It goes first in the next transaction, so every read sees it, and waits seconds at most.
        """
        self._waiting.append((sql, values))
        loop = asyncio.get_running_loop()
        self._timer = self._timer or loop.call_later(SOON_SECONDS, self._write_waiting)

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        return await self.run(lambda db: db.execute(sql, values).fetchall())

    async def check(self) -> None:
        """Read all of it, and repair what is damaged. Other work waits only for a repair."""
        await self._in_turn(self._file.read_afresh)
        if await asyncio.to_thread(self._explaining, self._file.damage):
            await self._in_turn(self._file.repair_if_damaged)
        last = -1
        while last:
            last, hit = await self.run(partial(checksums.check_some, after=last))
            if hit:
                await asyncio.to_thread(losses.note, self._path.parent, hit)

    async def close(self) -> None:
        self._write_waiting()
        await asyncio.get_running_loop().run_in_executor(self._thread, self._file.close)
        self._thread.shutdown()

    def _take_waiting(self) -> list[Statement]:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, [], None
        return waiting

    def _write_waiting(self) -> None:
        if waiting := self._take_waiting():
            with suppress(RuntimeError):  # closed
                self._thread.submit(self._write_alone, waiting)

    def _transact(self, waiting: list[Statement], work: Callable[[sqlite3.Connection], T]) -> T:
        """Neither fails for the other: on a full card, a read still works."""

        def both(db: sqlite3.Connection) -> T:
            _execute(waiting, db)
            return work(db)

        if waiting:
            try:
                return self._file.transact(both)
            except Exception as error:
                self._write_alone(waiting)
                if not isinstance(error, sqlite3.Error | OSError):
                    raise
        return self._file.transact(work)

    def _write_alone(self, waiting: list[Statement]) -> None:
        try:
            self._file.transact(partial(_execute, waiting))
        except (sqlite3.Error, DamageError, OSError) as error:
            log.warning("Some bookkeeping could not be stored: %s", error)

    async def _in_turn(self, work: Callable[[], T]) -> T:
        done = asyncio.get_running_loop().run_in_executor(self._thread, self._explaining, work)
        try:
            return await asyncio.shield(done)
        except StorageError:
            self.on_failure()
            raise

    def _explaining(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # our mistake, not the card's
        except (sqlite3.DatabaseError, DamageError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else cause_of(error)
            raise StorageError(
                f"Cannot use {self._path}: {cause}. Check the free space and the card."
            ) from None


def _execute(statements: list[Statement], db: sqlite3.Connection) -> None:
    for sql, values in statements:
        db.execute(sql, values)
