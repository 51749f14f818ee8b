"""Letters that have no receipt yet. Their life runs on uptime, which no step of the clock moves."""

import hashlib
import secrets
import sqlite3

import msgspec
from msgspec import Struct

from runtime.agenda.inbox import Inbox
from runtime.base.clipping import one_line
from runtime.base.clock import Clock
from runtime.features.peers.book import Peer
from runtime.features.peers.envelope import Kind
from runtime.storage.database import Database

MOST_WAITING = 100  # for one peer
MOST_QUESTIONS = 200  # of one peer's, whose answer is still welcome
NOTED_EVERY = 600.0  # seconds
A_BOOT_COSTS = 60.0  # seconds of life, so that a device which keeps rebooting still gives up
OPENING = 80  # characters
OWN = {"reach": "message", "consult": "question"}  # the kinds that the agent itself wrote

NO_RECEIPT = "I gave up on your {what} to the peer {name}, who never confirmed it: {opening}"
REFUSED = "The peer {name} refused your {what}: {opening}"
UNANSWERED = "The peer {name} took your {what} but has not answered it: {opening}"

_AGEING = ("outbox", "answers_awaited")
_AWAITED = "FROM answers_awaited JOIN questions_asked USING (letter) WHERE peer = ?"


class Waiting(Struct, frozen=True):
    id: str
    kind: Kind
    about: str | None
    hops: int
    ends: float  # by uptime
    text: str


class Outbox:
    def __init__(self, database: Database, clock: Clock, inbox: Inbox, life: float) -> None:
        self.life = life
        self._database, self._clock, self._inbox = database, clock, inbox
        self._boot = hashlib.sha256(clock.boot.encode()).digest()
        self._noted = clock.uptime()

    async def open(self) -> None:
        """Time spent switched off does not count: no clock can be trusted to tell it."""
        now = self._clock.uptime() - A_BOOT_COSTS
        for table in _AGEING:
            await self._database.query(
                f"UPDATE {table} SET boot = ?, life = life - ?, ends = life + ? WHERE boot != ?",
                self._boot,
                A_BOOT_COSTS,
                now,
                self._boot,
            )

    def has_room(self, db: sqlite3.Connection, peer: Peer) -> bool:
        """A consult that waits for its answer has a place held for it."""
        count = "(SELECT count(*) FROM {} WHERE peer = :peer)".format
        both = f"SELECT {count('outbox')} + {count('consults')}"
        return bool(db.execute(both, {"peer": peer.id}).fetchone()[0] < MOST_WAITING)

    def store(
        self,
        db: sqlite3.Connection,
        peer: Peer,
        kind: Kind,
        text: str,
        about: str | None,
        hops: int,
    ) -> str:
        letter, ends = secrets.token_bytes(16), self._clock.uptime() + self.life
        head = peer.id, letter, kind, about and bytes.fromhex(about), hops
        db.execute(
            "INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*head, self._boot, ends, self.life, text),
        )
        if kind == "consult":
            db.execute("INSERT INTO questions_asked VALUES (NULL, ?, ?, ?)", (*head[:2], text))
            db.execute(
                "DELETE FROM questions_asked WHERE place IN (SELECT place FROM questions_asked "
                "WHERE peer = ? ORDER BY place DESC LIMIT -1 OFFSET ?)",
                (peer.id, MOST_QUESTIONS),
            )
        return letter.hex()

    async def counts(self) -> dict[int, int]:
        return dict(await self._database.query("SELECT peer, count(*) FROM outbox GROUP BY peer"))

    async def first(self, peer: Peer) -> Waiting | None:
        """The oldest that is still alive. The agent is told of the dead, and of overdue answers."""
        now = self._clock.uptime()

        def look(db: sqlite3.Connection) -> tuple[bool, Waiting | None]:
            if now - self._noted >= NOTED_EVERY:
                for table in _AGEING:
                    db.execute(f"UPDATE {table} SET life = ends - ?", (now,))
                self._noted = now
            told = self._drop(db, peer, "ends <= ?", now, NO_RECEIPT)
            told |= self._stop_awaiting(db, peer, now)
            return told, next(iter(_oldest(db, peer, 1)), None)

        told, waiting = await self._database.run(look)
        if told:
            await self._inbox.open()
        return waiting

    async def oldest(self, peer: Peer, count: int) -> list[Waiting]:
        return await self._database.run(lambda db: _oldest(db, peer, count))

    async def answer_due(self, peer: Peer) -> float | None:
        """The uptime at which the next of that peer's answers is overdue."""
        ((ends,),) = await self._database.query(f"SELECT min(ends) {_AWAITED}", peer.id)
        return None if ends is None else float(ends)

    async def settle(self, peer: Peer, letter: str, refused: bool) -> bool:
        """False unless that letter was waiting for this very peer."""

        def drop(db: sqlite3.Connection) -> tuple[bool, bool]:
            before, words = db.total_changes, REFUSED * refused
            if not refused:
                self._await_answer(db, peer, letter)
            told = self._drop(db, peer, "letter = ?", bytes.fromhex(letter), words)
            if found := db.total_changes > before:
                note_heard(db, peer, self._clock)
            return found, told

        found, told = await self._database.run(drop)
        if told:
            await self._inbox.open()
        return found

    def _drop(
        self, db: sqlite3.Connection, peer: Peer, which: str, value: object, words: str
    ) -> bool:
        """Whether the agent has been left a note."""
        told, delete = False, f"DELETE FROM outbox WHERE peer = ? AND {which} RETURNING kind, text"
        for kind, text in db.execute(delete, (peer.id, value)).fetchall():
            if words and kind in OWN:
                self._tell(db, peer, words, kind, text)
                told = True
        return told

    def _await_answer(self, db: sqlite3.Connection, peer: Peer, letter: str) -> None:
        """If it is a consult. Its answer gets a life as long as its own."""
        ends = self._clock.uptime() + self.life
        db.execute(
            "INSERT INTO answers_awaited SELECT letter, ?, ?, ? FROM outbox "
            "JOIN questions_asked USING (peer, letter) WHERE peer = ? AND letter = ?",
            (self._boot, ends, self.life, peer.id, bytes.fromhex(letter)),
        )

    def _stop_awaiting(self, db: sqlite3.Connection, peer: Peer, now: float) -> bool:
        """Whether the agent has been left a note. A late answer is still welcome."""
        query = f"SELECT letter, text {_AWAITED} AND ends <= ? ORDER BY place"
        overdue = db.execute(query, (peer.id, now)).fetchall()
        for letter, text in overdue:
            db.execute("DELETE FROM answers_awaited WHERE letter = ?", (letter,))
            self._tell(db, peer, UNANSWERED, "consult", text)
        return bool(overdue)

    def _tell(self, db: sqlite3.Connection, peer: Peer, words: str, kind: str, text: str) -> None:
        name = msgspec.json.encode(peer.name).decode()  # the peer may have chosen it
        note = words.format(what=OWN[kind], name=name, opening=quoted(text))
        self._inbox.store(db, "outbox", note)


def _oldest(db: sqlite3.Connection, peer: Peer, count: int) -> list[Waiting]:
    rows = db.execute(
        "SELECT letter, kind, about, hops, ends, text FROM outbox "
        "WHERE peer = ? ORDER BY place LIMIT ?",
        (peer.id, count),
    )
    return [
        Waiting(letter.hex(), kind, about and about.hex(), *rest)
        for letter, kind, about, *rest in rows
    ]


def note_heard(db: sqlite3.Connection, peer: Peer, clock: Clock) -> None:
    """Once in each minute, as it is shown: every change to `peers` rewrites its second copy."""
    db.execute(
        "UPDATE peers SET last_heard = :now WHERE id = :id "
        "AND CAST(last_heard / 60 AS INTEGER) IS NOT CAST(:now / 60 AS INTEGER)",
        {"now": clock.now(), "id": peer.id},
    )


def quoted(text: str) -> str:
    """The opening words."""
    return f'"{one_line(text, OPENING)}"'
