"""What was said, as a background position reads it: in order, in batches, from a cursor."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec import Struct

from runtime.agenda.inbox import OUTSIDE
from runtime.clipping import clipped
from runtime.clock import Clock
from runtime.conversation import tokens
from runtime.conversation.blocks import Block, Image, Text, ToolCall
from runtime.tools.tool import ONLY_DATA

CALL_CHARACTERS = 200
WITH_OUTSIDE_TEXT = f" (in a turn with outside text: {ONLY_DATA})"

# The two ways in which a note or a tool's result names outside text, as they are stored.
_BRINGS = rf"""(instr({{0}}.blocks, '{ONLY_DATA}') OR instr({{0}}.blocks, ':\"{OUTSIDE}'))"""
# A reply may retell all that came after the last one that ended a turn, by calling nothing.
_OUTSIDE = f"""CASE role WHEN 'user' THEN {_BRINGS.format("messages")} ELSE EXISTS (
    SELECT 1 FROM messages AS read WHERE read.conversation = messages.conversation
    AND read.id < messages.id AND read.id > coalesce((
        SELECT ended.id FROM messages AS ended WHERE ended.conversation = messages.conversation
        AND ended.id < messages.id AND ended.role = 'assistant'
        AND NOT instr(ended.blocks, '"type":"tool_call"') ORDER BY ended.id DESC LIMIT 1), 0)
    AND read.role != 'assistant' AND {_BRINGS.format("read")}) END"""
# It ends at the last reply: what follows that is still being answered, or may yet be withdrawn.
_UNREAD = f"""SELECT messages.id, time, name, role, blocks, {_OUTSIDE} FROM messages
    JOIN conversations ON conversations.id = conversation
    WHERE messages.id >= ?1 AND role != 'tool' AND messages.id <= coalesce(
        ?2, (SELECT id FROM messages WHERE role = 'assistant' ORDER BY id DESC LIMIT 1))
    ORDER BY messages.id"""
_WITHDRAWN = """SELECT withdrawn.value
    FROM messages, json_each(blocks) AS block, json_each(block.value, '$.withdraws') AS withdrawn
    WHERE messages.id >= ? AND role = 'user' AND instr(blocks, '"withdraws"')"""
_blocks = msgspec.json.Decoder(tuple[Block, ...])


class Cursor(Struct, frozen=True):
    message: int = 1  # the first that is not read to its end
    characters: int = 0  # of that message, already read
    strikes: int = 0  # against the batch that starts here
    failing_until: int | None = None  # that batch's last message, so that new ones stay out of it


@dataclass(frozen=True)
class _Said:
    id: int
    time: datetime
    conversation: str
    by_owner: bool
    words: str
    outside: bool

    @property
    def opening(self) -> str:
        who = ("Owner" if self.by_owner else "Agent") + WITH_OUTSIDE_TEXT * self.outside
        return f"[{self.conversation} #{self.id}] {self.time:%H:%M} {who}: "


@dataclass(frozen=True)
class Batch:
    """Messages of one day."""

    text: str
    began: datetime
    first: int
    last: int
    after: Cursor
    outside: bool = False  # some of it was said in a turn with outside text


def next_batch(db: sqlite3.Connection, cursor: Cursor, room: int, clock: Clock) -> Batch | None:
    """At most `room` tokens. None if the owner has said nothing new."""
    begun = cursor.characters or cursor.strikes
    if not (begun or any(said.by_owner for said in _unread(db, cursor, clock))):
        return None
    taken: list[_Said] = []
    lines, after = [], cursor
    for said in _unread(db, cursor, clock):
        start = cursor.characters if said.id == cursor.message else 0
        opening, words = said.opening + "(continued) " * bool(start), said.words[start:]
        room -= tokens.in_text(opening) + 2
        if taken and (tokens.in_text(words) > room or said.time.date() != taken[0].time.date()):
            break
        part = words[: _fitting(words, room)]
        taken.append(said)
        lines.append(opening + part)
        room -= tokens.in_text(part)
        if part != words:
            after = Cursor(said.id, start + len(part))
            break
        after = Cursor(said.id + 1)
    if not taken:
        return None
    text = "\n".join([f"{taken[0].time:%A %Y-%m-%d}", *lines])
    outside = any(said.outside for said in taken)
    return Batch(text, taken[0].time, taken[0].id, taken[-1].id, after, outside)


def _fitting(words: str, room: int) -> int:
    """The characters that fit, and at least one."""
    lengths = range(1, len(words) + 1)
    return max(1, bisect_right(lengths, room, key=lambda length: tokens.in_text(words[:length])))


def _unread(db: sqlite3.Connection, cursor: Cursor, clock: Clock) -> Iterator[_Said]:
    withdrawn = {message for (message,) in db.execute(_WITHDRAWN, (cursor.message,))}
    with closing(db.execute(_UNREAD, (cursor.message, cursor.failing_until))) as rows:
        for message, time, conversation, role, blocks, outside in rows:
            words = " ".join(filter(None, map(_words, _blocks.decode(blocks))))
            if words and message not in withdrawn:
                indented = "\n  ".join(words.splitlines())  # so no line can pose as a message
                when, by_owner = clock.local(time), role == "user"
                yield _Said(message, when, conversation, by_owner, indented, bool(outside))


def _words(block: Block) -> str:
    match block:
        case Text():
            return block.text.strip()
        case Image():
            return "(a picture)"
        case ToolCall():
            arguments = msgspec.json.encode(block.arguments).decode()
            return f"(calls {block.name} {clipped(arguments, CALL_CHARACTERS)})"
    return ""
