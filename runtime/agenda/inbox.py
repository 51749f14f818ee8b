"""What waits for the agent's attention: reports, warnings and alarms that nobody answered."""

import sqlite3
from collections.abc import Callable

from msgspec import Struct

from runtime.clock import Clock
from runtime.conversation.mind import Incoming, Remark
from runtime.database import Database
from runtime.errors import NotFoundError

MOST_ITEMS = 50
TEXT_BYTES = 12_000  # so that one fits a tool's result
SOURCE_CHARACTERS = 60
OUTSIDE = "outside: "  # starts the source of an item that holds text from a peer or the web
CUT = "\n(The rest was too long to keep.)"

_COUNT = "SELECT count(*), coalesce(sum(urgent), 0) FROM inbox WHERE unread"
# What has been read goes first, then what is not urgent, and of each the oldest.
_TRIM = """DELETE FROM inbox WHERE id NOT IN
    (SELECT id FROM inbox ORDER BY unread DESC, urgent DESC, id DESC LIMIT ?)"""


class Item(Struct, frozen=True):
    id: int
    time: float
    source: str
    text: str
    urgent: bool
    unread: bool


class Inbox:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self.unread = self._urgent = 0
        self.on_change: Callable[[], None] = lambda: None
        self.on_urgent: Callable[[], None] = lambda: None

    async def open(self) -> None:
        await self._change(lambda db: None)

    async def put(self, source: str, text: str, urgent: bool = False) -> None:
        """The same words from the same source are not added while they wait unread."""
        whole, source = text.strip().encode(errors="replace"), source[:SOURCE_CHARACTERS]
        text = whole[:TEXT_BYTES].decode(errors="ignore") + CUT * (len(whole) > TEXT_BYTES)
        now = self._clock.now()

        def add(db: sqlite3.Connection) -> bool:
            same = "SELECT 1 FROM inbox WHERE unread AND source = ? AND text = ? AND urgent >= ?"
            if db.execute(same, (source, text, urgent)).fetchone():
                return False
            db.execute(_TRIM, (MOST_ITEMS - 1,))
            db.execute(
                "INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, 1)", (now, source, text, urgent)
            )
            return True

        if text and await self._change(add) and urgent:
            self.on_urgent()

    async def items(self) -> list[Item]:
        """Oldest first."""
        rows = await self._database.query("SELECT * FROM inbox ORDER BY id")
        return [
            Item(number, time, source, text, bool(urgent), bool(unread))
            for number, time, source, text, urgent, unread in rows
        ]

    async def read(self, number: int) -> Item:
        for item in await self.items():
            if item.id == number:
                await self._touch("UPDATE inbox SET unread = 0 WHERE id = ?", number)
                return item
        raise _missing(number)

    async def done(self, number: int) -> None:
        if not (0 < number < 2**63 and await self._touch("DELETE FROM inbox WHERE id = ?", number)):
            raise _missing(number)

    async def remark(self, conversation: str, incoming: Incoming, pressure: float) -> Remark:
        if not self.unread:
            return Remark([])
        urgent = f", {self._urgent} urgent" if self._urgent else ""
        return Remark([f"Your inbox has {self.unread} unread{urgent}."])

    async def _touch(self, sql: str, number: int) -> bool:
        return await self._change(lambda db: db.execute(sql, (number,)).rowcount)

    async def _change(self, work: Callable[[sqlite3.Connection], object]) -> bool:
        result, (self.unread, self._urgent) = await self._database.run(
            lambda db: (work(db), db.execute(_COUNT).fetchone())
        )
        self.on_change()
        return bool(result)


def _missing(number: int) -> NotFoundError:
    return NotFoundError(f"The inbox has no item {number}. List it to see the ids.")
