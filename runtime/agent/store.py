"""Conversations in SQLite. History is only ever appended to."""

import re
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from runtime.agent import imported
from runtime.agent.outside_text.in_view import marks_of
from runtime.agent.outside_text.marked_lines import MarkedLines, packed, unpacked
from runtime.agent.pictures.store import Pictures, put_apart
from runtime.agent.prompt.overlay import Overlay
from runtime.agent.prompt.prefix import Prefix
from runtime.agent.prompt.projection import missing_results, withdrawn
from runtime.agent.unanswered import Unanswered, record_withdrawals, unanswered, withdrawn_among
from runtime.base.blocks import Block, Marks, Message, Note, Role
from runtime.base.clock import Clock
from runtime.base.errors import InvalidInputError
from runtime.models.reader import as_json
from runtime.storage import checksums
from runtime.storage.database import Database

MAIN = "main"
GUEST = "@guest"  # each guest's conversation begins so, and no name of the owner's can

PAGE_CHARACTERS = 256 * 1024
LAST_ID = 2**63 - 1

ALL_MESSAGES = "SELECT role, blocks, messages.id, time, model, tokens FROM messages"
_OF_CONVERSATION = "WHERE conversation = (SELECT id FROM conversations WHERE name = ?)"
_SELECT = f"{ALL_MESSAGES} {_OF_CONVERSATION}"
_blocks = msgspec.json.Decoder(tuple[Block, ...])


def checked_name(name: str) -> str:
    if not re.fullmatch(rf"(\w|{GUEST})[\w.:@+-]{{0,99}}", name):
        raise InvalidInputError(
            "A conversation's id is 1 to 100 letters, digits and _ . : @ + - "
            "and starts with a letter, a digit or _."
        )
    return name


@dataclass
class Conversation:
    name: str
    prefix: Prefix | None
    messages: list[Message]
    arrivals: list[int] = field(default_factory=list)  # queued notes that are among the messages
    overlay: Overlay | None = None  # with one, the messages are only the working set
    along: Callable[[sqlite3.Connection], object] | None = None  # to run in the next append


class SetAside(msgspec.Struct, frozen=True):
    kept_as: str | None  # the name that the old history now has
    withdrawn: int  # messages that had no answer, and will get none


class ConversationStore:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self.clock = database, clock
        self.lines = MarkedLines(database)
        self._unsaved: dict[str, list[Message]] = {}  # withdrawals that a full card refused
        self.pictures = Pictures(database=database)

    async def load(self, name: str) -> Conversation:
        """At a turn's boundary. Results for open calls, and queued notes, follow with no id yet."""

        def read(db: sqlite3.Connection) -> Conversation:
            about = f"SELECT prefix, id IN {imported.CONVERSATIONS} FROM conversations"
            row = db.execute(f"{about} WHERE name = ?", (name,)).fetchone()
            if row and row[1]:  # a model would take its messages for the owner's own
                raise InvalidInputError(
                    f'"{name}" was imported, and cannot be continued. Ask about it in another.'
                )
            prefix = msgspec.json.decode(row[0], type=Prefix) if row and row[0] else None
            overlay, history = _working_set(db, name)
            queued = "SELECT id, text, outside FROM arrivals WHERE conversation = ?"
            notes = {
                number: Note(text, outside=unpacked(marks))
                for number, text, marks in db.execute(queued, (name,))
            }
            history += missing_results(history)
            history += self._still_unsaved(db, name)
            history += [Message("user", (note,)) for note in notes.values()]
            return Conversation(name, prefix, history, list(notes), overlay)

        return await self._database.run(read)

    async def append(self, conversation: Conversation, *messages: Message) -> None:
        """Store these, with the prefix and the messages that have no id yet. All or nothing."""
        now, name = self.clock.now(), conversation.name
        stored = [message for message in conversation.messages if message.id]
        fresh = [*conversation.messages[len(stored) :], *messages]
        prefix = conversation.prefix and as_json(conversation.prefix)
        taken, along = [(arrival,) for arrival in conversation.arrivals], conversation.along

        def write(db: sqlite3.Connection) -> list[Message]:
            db.execute(
                "INSERT INTO conversations (name, prefix) VALUES (?, ?) ON CONFLICT DO "
                "UPDATE SET prefix = excluded.prefix WHERE prefix IS NOT excluded.prefix",
                (name, prefix),
            )
            db.executemany("DELETE FROM arrivals WHERE id = ?", taken)
            if along:
                along(db)
            return [insert_message(db, name, replace(message, time=now)) for message in fresh]

        if fresh or along:
            conversation.messages = stored + await self._database.run(write)
            conversation.arrivals, conversation.along = [], None

    async def unanswered(self, name: str) -> Unanswered:
        found = (await self._database.run(lambda db: unanswered(db, name))).get(name, Unanswered())
        gone = withdrawn(self._unsaved.get(name, ()))
        return Unanswered(*(tuple(each for each in ids if each not in gone) for ids in found))

    async def withdraw(self, name: str, withdrawal: Message) -> None:
        """If this cannot be stored, it still holds, and is stored with the next message."""
        self._unsaved.setdefault(name, []).append(withdrawal)
        await self.append(await self.load(name))

    async def compact(self, conversation: Conversation, overlay: Overlay, prefix: Prefix) -> None:
        name = conversation.name

        def write(db: sqlite3.Connection) -> None:
            values = msgspec.structs.asdict(overlay) | {"kept": as_json(overlay.kept), "name": name}
            values["outside"] = packed(overlay.outside)
            db.execute(
                "INSERT INTO compactions SELECT NULL, id, :time, :snapshot, :through, :kept, "
                ":stubbed, :summary, :outside FROM conversations WHERE name = :name",
                values,
            )
            update = "UPDATE conversations SET prefix = ? WHERE name = ?"
            db.execute(update, (as_json(prefix), name))

        await self._database.run(write)
        conversation.overlay, conversation.prefix = overlay, prefix
        conversation.messages = overlay.over(conversation.messages)

    def _still_unsaved(self, db: sqlite3.Connection, name: str) -> list[Message]:
        unsaved = self._unsaved.get(name, [])
        unsaved[:] = [each for each in unsaved if not withdrawn_among(db, withdrawn([each]))]
        return unsaved

    async def leave_note(self, name: str, text: str) -> None:
        """About the last reply, which it may quote."""

        def leave(db: sqlite3.Connection) -> None:
            last = f"{_SELECT} AND role = 'assistant' ORDER BY id DESC LIMIT 1"
            leave_note(db, name, text, marks_of(map(message_of, db.execute(last, (name,)))))

        await self._database.run(leave)

    async def newest(self, name: str, limit: int, before: int = LAST_ID) -> range:
        """The span of ids that holds the newest `limit` messages under `before`."""
        ids = f"SELECT id FROM messages {_OF_CONVERSATION} AND id < ? ORDER BY id DESC LIMIT ?"
        span = f"SELECT min(id), max(id) FROM ({ids})"
        ((first, last),) = await self._database.query(span, name, before, limit)
        return range(first, last + 1) if first else range(0)

    async def pages(self, name: str, ids: range = range(LAST_ID)) -> AsyncIterator[list[Message]]:
        """The messages, oldest first, without ever holding many."""
        sql = f"{_SELECT} AND id >= ? AND id < ? ORDER BY id"

        def read(db: sqlite3.Connection) -> list[Message]:
            page, size = [], 0
            with closing(db.execute(sql, (name, start, ids.stop))) as rows:
                for row in rows:
                    page.append(message_of(row))
                    if (size := size + len(row[1])) > PAGE_CHARACTERS:
                        break
            return page

        start = ids.start
        while page := await self._database.run(read):
            start = page[-1].id + 1
            yield page

    async def has_ever_held_a_message(self) -> bool:
        """The count of ids outlasts deleting and forgetting."""
        counted = "SELECT 1 FROM sqlite_sequence WHERE name = 'messages'"
        return bool(await self._database.query(counted))

    async def names(self) -> list[str]:
        """Oldest first, and so the imported ones before the rest."""
        order = f"id NOT IN {imported.CONVERSATIONS}, id"
        rows = await self._database.query(
            f"SELECT name FROM conversations WHERE id NOT IN deleted_conversations ORDER BY {order}"
        )
        return [name for (name,) in rows]

    async def set_aside(self, name: str) -> SetAside:
        """Free the name for a fresh start."""
        checked_name(name)
        stem = f"{name[:70]}.{self.clock.local():%Y-%m-%d.%H%M}"

        def rename(db: sqlite3.Connection) -> SetAside:
            aside, copy = stem, 1
            while db.execute("SELECT 1 FROM conversations WHERE name = ?", (aside,)).fetchone():
                copy += 1
                aside = f"{stem}-{copy}"
            if left := unanswered(db, name).get(name):  # so that no position or recall finds them
                insert_message(
                    db, name, replace(left.withdrawal(left.messages), time=self.clock.now())
                )
            db.execute(f"DELETE FROM kept WHERE EXISTS ({_SELECT} AND id = message)", (name,))
            renamed = db.execute(  # a turn there would build a new prefix
                "UPDATE conversations SET name = ?, prefix = NULL WHERE name = ?", (aside, name)
            )
            return SetAside(aside if renamed.rowcount else None, len(left.messages) if left else 0)

        return await self._database.run(rename)


def queue_offline(db: sqlite3.Connection, message: int) -> None:
    """Mark a message as waiting for the network, inside the caller's transaction."""
    db.execute("REPLACE INTO kept VALUES (?)", (message,))


def leave_note(db: sqlite3.Connection, name: str, text: str, outside: Marks = ()) -> None:
    """Queue a note for the conversation, inside the caller's transaction."""
    db.execute("INSERT INTO arrivals VALUES (NULL, ?, ?, ?)", (name, text, packed(outside)))


def before_compaction(db: sqlite3.Connection, snapshot: str) -> list[Message] | None:
    """What the snapshot whose hash starts with these digits holds, made again from the history."""
    found = db.execute(
        "SELECT name, compactions.id, through FROM compactions "
        "JOIN conversations ON conversations.id = conversation WHERE snapshot GLOB ? || '*'",
        (snapshot,),
    ).fetchall()
    return _working_set(db, *found[0])[1] if len(found) == 1 else None


def _working_set(
    db: sqlite3.Connection, name: str, before: int = LAST_ID, last: int = LAST_ID
) -> tuple[Overlay | None, list[Message]]:
    """As it was `before` that compaction, with the messages up to `last`."""
    newest = db.execute(
        "SELECT time, snapshot, through, kept, stubbed, summary, outside FROM compactions "
        f"{_OF_CONVERSATION} AND id < ? ORDER BY id DESC LIMIT 1",
        (name, before),
    ).fetchone()
    time, snapshot, through, kept, stubbed, summary, marks = newest or (0, "", 0, "", 0, "", "")
    rows = db.execute(f"{_SELECT} AND id > ? AND id <= ? ORDER BY id", (name, through, last))
    history = [message_of(row) for row in rows]
    if not newest:
        return None, history
    ids = tuple(msgspec.json.decode(kept))
    overlay = Overlay(time, snapshot, through, ids, stubbed, summary, unpacked(marks))
    return overlay, overlay.over(messages_with(db, ids) + history)


def insert_message(db: sqlite3.Connection, name: str, message: Message) -> Message:
    message = put_apart(db, message)
    record_withdrawals(db, message)
    blocks = as_json(message.blocks)
    cursor = db.execute(
        "INSERT INTO messages SELECT NULL, id, ?, ?, ?, ?, ? FROM conversations WHERE name = ?",
        (message.time, message.role, message.model, message.tokens, blocks, name),
    )
    if cursor.rowcount and cursor.lastrowid:
        checksums.record(db, cursor.lastrowid, blocks.encode())
    return replace(message, id=cursor.lastrowid)


def messages_with(db: sqlite3.Connection, ids: Collection[int]) -> list[Message]:
    sql = f"{ALL_MESSAGES} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    return [message_of(row) for row in db.execute(sql, (as_json(list(ids)),))]


def message_of(row: Sequence[Any]) -> Message:
    """From a row of ALL_MESSAGES."""
    return Message(msgspec.convert(row[0], Role), _blocks.decode(row[1]), *row[2:])
