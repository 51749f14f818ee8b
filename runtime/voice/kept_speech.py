"""Speech that no recogniser could be reached for. It waits as sound, then joins the kept text."""

import asyncio
import sqlite3
from collections import Counter
from collections.abc import Awaitable, Callable

from body.language import _, mark
from device.audio import MICROPHONE_RATE, SAMPLE_BYTES, Sound
from runtime.clock import Clock
from runtime.conversation.blocks import Message, Note, Text
from runtime.conversation.kept import PASSING, Kept
from runtime.conversation.store import MAIN
from runtime.database import Database
from runtime.errors import InroError, ServiceError, TooLargeError
from runtime.events import Bus, Noticed

UNREACHABLE = ("offline", "timeout")
# A server may choke on one recording, so the next is tried. Only "rejected" ever loses one.
_MAYBE_THE_SOUND = ("rejected", "overloaded", "bad_reply")
MOST_TRIES = 5
MOST_MESSAGES, MOST_SECONDS = 20, 600
FULL = mark("I'm offline, and have no room to keep more speech. Please say it again when I'm back.")
NO_WORDS = mark("I could not make out a message that I had kept. Please say it again.")


class KeptSpeech:
    def __init__(
        self,
        database: Database,
        kept: Kept,
        bus: Bus,
        clock: Clock,
        transcribe: Callable[[Sound], Awaitable[str]],
    ) -> None:
        self._database, self._kept, self._bus = database, kept, bus
        self._clock, self._transcribe = clock, transcribe
        self._ids: list[int] = []
        self._refusals = Counter[int]()  # of each that has failed; 0 if only by the server's fault
        self._recognising = asyncio.Lock()
        self._fault = ""

    @property
    def count(self) -> int:
        return len(self._ids)

    @property
    def holds_up(self) -> bool:
        """What is said now waits for kept speech, but not for any that has been refused."""
        return any(row not in self._refusals for row in self._ids)

    async def open(self) -> None:
        rows = await self._database.query("SELECT id FROM kept_speech ORDER BY id")
        self._ids = [row[0] for row in rows]
        self._kept.include(self)

    async def keep(self, sound: Sound, said_at: float) -> None:
        when = self._clock.local(said_at)
        note = f"{when:%A %-d %B %Y, %H:%M:%S %Z}. Spoken while offline."

        def insert(db: sqlite3.Connection) -> int:
            held = "SELECT count(*), total(length(pcm)) FROM kept_speech"
            count, size = db.execute(held).fetchone()
            seconds = size / SAMPLE_BYTES / MICROPHONE_RATE + sound.seconds
            if count >= MOST_MESSAGES or seconds > MOST_SECONDS:
                raise TooLargeError(FULL)
            row = db.execute("INSERT INTO kept_speech VALUES (NULL, ?, ?)", (note, sound.pcm))
            return row.lastrowid or 0

        self._ids.append(await self._database.run(insert))
        self._kept.announce()

    async def recognise(self, refused_too: bool = True) -> None:
        """Oldest first, for as long as the recogniser answers."""
        async with self._recognising:
            try:
                for row in list(self._ids):
                    if refused_too or row not in self._refusals:
                        await self._recognise(row)
                self._fault = ""
            except InroError as error:
                if error.kind not in (*PASSING, self._fault):
                    self._fault = error.kind
                    self._bus.publish(Noticed.of(error))

    async def withdraw(self) -> None:
        await self._delete(list(self._ids))

    async def _recognise(self, row: int) -> None:
        found = await self._database.query("SELECT note, pcm FROM kept_speech WHERE id = ?", row)
        for note, pcm in found:
            try:
                words = await self._transcribe(Sound(pcm, MICROPHONE_RATE))
            except ServiceError as error:
                if error.kind not in _MAYBE_THE_SOUND:
                    raise
                self._refusals[row] += error.kind == "rejected"
                if self._refusals[row] < MOST_TRIES:
                    return
                words = ""  # it never will take this sound
            if not words:
                self._bus.publish(Noticed("Heard nothing", _(NO_WORDS)))
            else:
                message = Message("user", (Note(note), Text(words)))
                await self._kept.add(MAIN, message, lambda: row in self._ids)
        await self._delete([row])

    async def _delete(self, ids: list[int]) -> None:
        def delete(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM kept_speech WHERE id = ?", [(row,) for row in ids])

        self._ids = [row for row in self._ids if row not in ids]
        for row in ids:
            del self._refusals[row]  # its id may be used again
        self._kept.announce()
        await self._database.run(delete)
