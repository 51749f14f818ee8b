"""Check the still copy, and save what can be read of a damaged one. The original is not touched."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from runtime.agent.stores import READERS
from runtime.base.errors import StorageError
from runtime.memory.git import DamageError
from runtime.memory.recovery import Report
from runtime.memory.repository import Repository
from runtime.storage import RESCUE, SECOND_COPY, checking, checksums, losses, rescue
from runtime.storage.checking import damage_met
from runtime.storage.migrating import format_of
from runtime.storage.salvage import salvage
from runtime.storage.second_copy import SecondCopy
from runtime.storage.state import FORMAT, State


def mend(copy: Path) -> set[str]:
    """Returns what was hit. That is also noted in the copy, for the restored agent to tell."""
    State(copy).mend()
    _mend_database(copy)
    _mend_messages(copy)
    rescue.set_aside_misnamed(copy, "snapshots")
    for history in copy.glob("memory/*/.git"):
        _mend_memory(history.parent, copy)
    for name in (SECOND_COPY, RESCUE, "memory/damaged"):
        shutil.rmtree(copy / name, ignore_errors=True)
    return losses.untold(copy)


def _mend_memory(root: Path, copy: Path) -> None:
    def note(report: Report) -> None:
        if report.loss:
            losses.note(copy, [report.loss])

    try:
        Repository(root, note, lambda path, error: None).recovery.check()
    except (StorageError, DamageError):  # the files are still worth having
        losses.note(copy, [losses.HISTORY])


def _mend_database(copy: Path) -> None:
    database, draft, second = State(copy).database, copy / "salvaged.db", SecondCopy(copy)
    second.load()
    database.touch()
    if not damage_met(lambda: _check(database, second)):
        return
    losses.note(copy, salvage(database, draft, copy, second, READERS) or [losses.MENDED])
    for suffix in ("-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    shutil.copymode(database, draft)
    if damage_met(lambda: _check(draft.replace(database), None)):
        raise StorageError("inro.db is damaged past saving, so no backup was made.")


def _mend_messages(copy: Path) -> None:
    with closing(sqlite3.connect(State(copy).database)) as db, db:
        last = -1 if db.execute("PRAGMA table_info(checksums)").fetchall() else 0
        while last:
            last, hit = checksums.check_some(db, last)
            if hit:
                losses.note(copy, hit)


def _check(database: Path, second: SecondCopy | None) -> None:
    with closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA cache_size = -512")
        if not (found := format_of(db)):
            raise checking.DamageError("it has no tables")
        checking.check_whole(db, READERS if found == FORMAT else {})
        if second:
            second.compare(db, found)
