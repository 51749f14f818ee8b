"""A still copy of a state folder that may be in use. Blocking, and it holds no writer up."""

import logging
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from runtime import room
from runtime.backup import SET_ASIDE, STAGE, UNPACKED, settings
from runtime.config.places import Places
from runtime.errors import BusyError, InroError, StorageError
from runtime.state import State
from runtime.update.journal import HEALTHY, TOLD

log = logging.getLogger(__name__)

# These belong to the board: a backup leaves them out, and a restore leaves them alone.
BOARD_FILES = (
    *("lock", "reserve", ".cache", "models", "lost+found"),
    *(STAGE, UNPACKED, SET_ASIDE, TOLD),
)
LEFT_OUT = (*BOARD_FILES, "index", HEALTHY)
PASSING = ("*.db-wal", "*.db-shm", "*.db-journal", ".*.new", "tmp_obj_*", "tmp_pack_*")
MID_COMMIT = ("inro-intent.json", "inro-write.tmp", "index.lock")
SPARE_BYTES = 16 * room.MB  # for the memory's files, and for the daemon to go on with
PATIENCE = 30.0  # seconds for a repository to stand still


@contextmanager
def staged(places: Places) -> Iterator[Path]:
    """A folder with config.toml and state/."""
    state = places.state
    if not (state / "format").exists():
        raise InroError(f"There is no agent in {state} to back up. Check --state.")
    if (state / UNPACKED / "ready").exists():
        raise InroError("A restore was cut off here. First run: inro restore --finish")
    State(state).check_format()
    with suppress(OSError):
        (state / STAGE).mkdir(0o700, exist_ok=True)
    parent = state / STAGE if _can_stage_in(state) else None
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as name:
        try:
            _copy_state(state, Path(name, "state"))
            settings.gather(places.config, Path(name))
        except (OSError, sqlite3.Error) as error:
            raise StorageError(
                f"Cannot copy {state} for the backup: {error}. Check the free space. If Inro "
                "is an installed service and is stopped, use sudo."
            ) from None
        yield Path(name)


def _can_stage_in(state: Path) -> bool:
    """Beside the data most files need only a second name, but the card may be full or read-only."""
    if not os.access(state / STAGE, os.W_OK):
        return False
    copied = 0
    for file in state.glob("*.db*"):
        with suppress(FileNotFoundError):
            copied += file.stat().st_size
    return room.free_bytes(state) > copied + SPARE_BYTES and room.try_writing(state) == "fine"


def _copy_state(state: Path, to: Path) -> None:
    to.mkdir()
    # Before and after the database: a compaction adds one before its row, a forget drops one after.
    _link_all(state / "snapshots", to / "snapshots")
    for entry in state.iterdir():
        if entry.name not in (*LEFT_OUT, "snapshots", "memory"):
            _copy(entry, to / entry.name)
    _link_all(state / "snapshots", to / "snapshots")
    (to / "memory").mkdir()
    for entry in state.glob("memory/*"):
        if (entry / ".git").is_dir() and not _passing(entry):
            _copy_repository(entry.resolve(), to / "memory" / entry.name, State(state))
        else:
            _copy(entry, to / "memory" / entry.name)


def _passing(path: Path) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in PASSING)


def _copy(source: Path, to: Path) -> None:
    if _passing(source) or source.match(".git/objects"):
        return
    with suppress(FileNotFoundError):  # it has just been deleted
        if source.is_symlink():
            log.warning("The backup leaves out %s, which is a link", source)
        elif source.is_dir():
            to.mkdir(source.stat().st_mode & 0o777 | 0o700)
            for entry in source.iterdir():
                _copy(entry, to / entry.name)
        elif source.is_file() and source.suffix == ".db":
            _copy_database(source, to)
        elif source.is_file():
            shutil.copy2(source, to)


def _copy_database(source: Path, to: Path) -> None:
    writable = os.access(source.parent, os.W_OK)
    if not writable and not source.with_name(f"{source.name}-shm").exists():
        for suffix in ("", "-wal"):  # nobody has it open, and SQLite could not open it here
            with suppress(FileNotFoundError):
                shutil.copy2(f"{source}{suffix}", f"{to}{suffix}")
        with closing(sqlite3.connect(to)) as copy:
            copy.execute("PRAGMA wal_checkpoint")
        return
    try:
        _back_up(source, to)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
            raise
        shutil.copy2(source, to)


def _back_up(source: Path, to: Path) -> None:
    with (
        closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True, timeout=30)) as original,
        closing(sqlite3.connect(to)) as copy,
    ):
        copy.executescript("PRAGMA cache_size = -512; PRAGMA synchronous = OFF")
        original.execute("PRAGMA cache_size = -512")
        original.backup(copy)
    shutil.copymode(source, to)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _link_all(source: Path, to: Path) -> None:
    """For files that never change once they have their name."""
    for parent, _, names in os.walk(source, onerror=_unless_gone):
        folder = to / Path(parent).relative_to(source)
        folder.mkdir(exist_ok=True)
        for file in (Path(parent, name) for name in names):
            if not (_passing(file) or file.is_symlink() or (folder / file.name).exists()):
                try:
                    (folder / file.name).hardlink_to(file)
                except OSError:
                    _copy(file, folder / file.name)


def _copy_repository(root: Path, to: Path, state: State) -> None:
    """Again and again, until nothing has moved meanwhile. That covers the owner's own git too."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            packs, before = _stamps(root / ".git/objects/pack"), _stamps(root)
            # With no daemon, these were left by a kill, and the next start deals with them.
            busy = any(root / ".git" / name in before for name in MID_COMMIT)
            if not (busy and state.daemon_url()):
                _copy(root, to)
                if _stamps(root) == before:
                    _link_all(root / ".git/objects", to / ".git/objects")
                    if _stamps(root / ".git/objects/pack") == packs:  # or history was rewritten
                        return
        shutil.rmtree(to, ignore_errors=True)
        time.sleep(0.02)
    raise BusyError(f"The memory in {root} keeps changing. Try again in a quieter moment.")


def _stamps(root: Path) -> dict[Path, tuple[int, int, int]]:
    found = {}
    for parent, folders, names in os.walk(root):
        if parent.endswith("/.git") and "objects" in folders:
            folders.remove("objects")
        for path in (Path(parent, name) for name in names):
            status = path.lstat()
            found[path] = status.st_ino, status.st_size, status.st_mtime_ns
    return found
