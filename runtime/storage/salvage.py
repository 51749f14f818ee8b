"""Make a sound database of every row that can be read in a damaged one."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from runtime.base.durable import flush
from runtime.storage import losses, pages
from runtime.storage.layouts import layout_of
from runtime.storage.migrating import stamp
from runtime.storage.migrations import FORMAT
from runtime.storage.pages import Page, Pages, RawText
from runtime.storage.rows import Readers, Table, tables_of
from runtime.storage.second_copy import TABLES, Layout, Rows, SecondCopy

_NAMES_INDEX = "sqlite_autoindex_conversations_1"
_NOT_THE_OWNERS = {"changes", "checksums", "sqlite_sequence"}


def salvage(damaged: Path, to: Path, state: Path, copy: SecondCopy, readers: Readers) -> set[str]:
    """Returns what may have been lost: the tables' names, mostly."""
    with pages.opened(damaged) as source, closing(sqlite3.connect(to)) as db:
        layout = layout_of(source, copy.layout, state)
        db.executescript(
            f"PRAGMA page_size = {pages.SIZE}; "
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2048; BEGIN"
        )
        _create(db, layout, "table", "index")
        work = _Salvage(source, db, layout, readers if layout.format == FORMAT else {})
        work.take_rows()
        if copy.rows and copy.rows.format == layout.format:
            work.take_second_copy(copy.rows)
        work.rejoin()
        if "pin" in work.hit and not copy.knows_of_no_pin:
            work.stay_locked()
        _create(db, layout, "trigger", "view")
        stamp(db, layout.format)
        db.commit()
        lost = work.hit - _NOT_THE_OWNERS | ({losses.LAST_CHANGES} if source.stale else set())
        if not work.rows_read:
            lost = {losses.EVERYTHING} | lost & {*TABLES, losses.PIN_LOST}
    flush(to)
    return lost


def _create(db: sqlite3.Connection, layout: Layout, *types: str) -> None:
    for part in (part for kind in types for part in layout.parts if part.type == kind):
        if part.sql and not part.name.startswith("sqlite_"):
            try:
                db.execute(part.sql)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_ERROR":  # else the schema adds it later
                    raise


class _Salvage:
    def __init__(
        self, source: Pages, db: sqlite3.Connection, layout: Layout, readers: Readers
    ) -> None:
        self.hit, self.rows_read = set[str](), 0
        self._source, self._db, self._tables = source, db, tables_of(db, readers)
        self._roots = {part.name: part.root for part in layout.parts}
        self._placed = bytearray(source.count + 1)
        self._broken = set[str]()  # tables that may have pages to which nothing leads
        self._doubtful = list[tuple[Table, int]]()
        self._sequences = list[list[Any]]()

    def take_rows(self) -> None:
        for table in self._tables.values():
            self._take_tree(table)
        for name in self._roots.keys() - self._tables.keys():
            for number, _ in self._tree(name, has_rowids=False):
                self._placed[number] = True
        free = self._source.free()
        for number in range(2, self._source.count + 1):
            if not (self._placed[number] or number in free) and (page := self._source.read(number)):
                self._adopt(page)
        for table, number in self._doubtful:
            if page := self._source.read(number):
                self._take(table, page)
        for name, last in self._sequences:  # so that no id is given out twice
            if isinstance(last, int) and name in self._tables and 0 < last < 2**48:
                gone = "DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq"
                last = max([last, *(seq for (seq,) in self._db.execute(gone, (name,)))])
                self._db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))

    def take_second_copy(self, copy: Rows) -> None:
        db = self._db
        changes = dict(db.execute("SELECT name, count FROM changes"))
        if any(changes.get(name, count) < count for name, count in copy.changes.items()):
            self.hit.add(losses.LAST_CHANGES)  # the database is behind its copy
        for name, rows in copy.tables.items():
            if name in self.hit or changes.get(name, 0) <= copy.changes[name]:
                db.execute(f"DELETE FROM {name}")
                db.execute("REPLACE INTO changes VALUES (?, ?)", (name, copy.changes[name] + 1))
                self.hit.discard(name)
                for row in rows:
                    stored = [RawText(it.encode()) if isinstance(it, str) else it for it in row]
                    try:  # it may have been copied after it rotted
                        values, _ = self._tables[name].mended(stored)
                        db.execute(f"INSERT INTO {name} VALUES (?{', ?' * len(row[1:])})", values)
                    except (ValueError, sqlite3.IntegrityError):
                        self.hit.add(name)

    def rejoin(self) -> None:
        """Messages outlive their conversation's row, whose name is also in an index."""
        db = self._db
        for _, page in self._tree(_NAMES_INDEX, has_rowids=False):
            for _, row in page.rows:
                match row:
                    case [RawText() as text, int() as number]:
                        self._name_conversation(number, text.decode(errors="replace"))
        db.execute(
            "INSERT OR IGNORE INTO conversations (id, name) SELECT DISTINCT conversation, "
            "'recovered-' || conversation FROM messages"
        )
        for name in self._tables:
            for key in db.execute(f'PRAGMA foreign_key_list("{name}")').fetchall():
                parent, column, target = key[2:5]
                target = target or next(it.name for it in self._tables[parent].columns if it.key)
                orphans = f'FROM "{name}" WHERE "{column}" NOT IN (SELECT {target} FROM {parent})'
                if db.execute(f"DELETE {orphans}").rowcount:
                    self.hit.add(name)

    def stay_locked(self) -> None:
        """With a PIN that nobody knows, which the owner can lift as any forgotten one."""
        unknown = secrets.token_bytes(16), secrets.token_bytes(32)
        insert = "INSERT OR IGNORE INTO pin (id, salt, hash, digits, misses) VALUES (1, ?, ?, 4, 0)"
        if self._db.execute(insert, unknown).rowcount:
            self.hit.add(losses.PIN_LOST)

    def _name_conversation(self, number: int, name: str) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO conversations (id, name) VALUES (?, ?)", (number, name)
        )
        if name == "main":  # where the two differ, this is the one that was not hit
            self._db.execute(
                "UPDATE OR IGNORE conversations SET name = ? WHERE id = ?", (name, number)
            )

    def _tree(self, name: str, has_rowids: bool) -> Iterator[tuple[int, Page]]:
        source, root = self._source, self._roots.get(name, 0)
        waiting, seen = [root], {1, *self._roots.values()} - {root}
        while waiting:
            number, page = waiting.pop(), None
            if 1 < number <= source.count and number not in seen:
                seen.add(number)
                page = source.read(number)
            if not (page and page.whole and page.has_rowids == has_rowids):
                self._broken.add(name)
            if page and page.has_rowids == has_rowids:
                waiting += reversed(page.children)
                yield number, page

    def _take_tree(self, table: Table) -> None:
        """A page with an id out of order goes last: a wrong id must not displace a right one."""
        spans = list[tuple[int, int, int]]()
        for number, page in self._tree(table.name, table.has_rowids):
            if page.rows and not _belongs(page, table):
                self._broken.add(table.name)
                continue
            self._placed[number] = True
            ids = [rowid for rowid, _ in page.rows if rowid is not None]
            if ids and ids == sorted(set(ids)):
                spans.append((number, ids[0], ids[-1]))
            elif ids:
                self._doubtful.append((table, number))
            else:
                self._take(table, page)
        for at, (number, first, last) in enumerate(spans):
            early = at > 0 and first <= spans[at - 1][1]
            late = at + 1 < len(spans) and last >= spans[at + 1][2]
            if early or late:
                self._doubtful.append((table, number))
            elif again := self._source.read(number):
                self._take(table, again)
        if table.name in self._broken:
            self.hit.add(table.name)

    def _adopt(self, page: Page) -> None:
        for table in self._tables.values():
            if table.name in self._broken and page.rows and _belongs(page, table):
                self._take(table, page)
                return

    def _take(self, table: Table, page: Page) -> None:
        self.rows_read += len(page.rows)
        for rowid, row in page.rows:
            if table.name == "sqlite_sequence":
                with suppress(ValueError):
                    name, last = table.mended(row)[0]
                    self._sequences.append([name, last])
            elif not table.insert(self._db, rowid, row):
                self.hit.add(table.name)


def _belongs(page: Page, table: Table) -> bool:
    fitting = sum(table.fits(row) for _, row in page.rows)
    return page.has_rowids == table.has_rowids and 2 * fitting >= len(page.rows)
