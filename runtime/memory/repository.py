"""A folder of Markdown whose every change becomes a commit. Blocking, and for one thread."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from device.ownerfile import as_saved
from runtime.base.durable import flush, write_durably
from runtime.base.errors import InroError
from runtime.memory import files, history, packing
from runtime.memory.commits import Commits, listed
from runtime.memory.file_swap import Contents, FileSwap
from runtime.memory.git import OWNER, DamageError, Git, storage_error
from runtime.memory.ignored import has_rules, ignored
from runtime.memory.recovery import LOCK_PATIENCE, Recovery, Report


class _Intent(msgspec.Struct):
    """Noted before a write, so that one cut short is not taken for the owner's."""

    author: str
    subject: str
    digests: dict[str, str]
    start: int | None = None  # the digests are of so many bytes, to which lines are being added


def digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def _read_intent(note: Path) -> _Intent | None:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(note.read_bytes(), type=_Intent)
    return None


def _some(paths: list[str]) -> str:
    return paths[0] + (f", like {len(paths) - 1} more," if paths[1:] else "")


class Repository:
    def __init__(
        self,
        root: Path,
        report: Callable[[Report], None],
        skip: Callable[[str, InroError], None],
        lock_patience: float = LOCK_PATIENCE,
    ) -> None:
        self.root, self.git = root, Git(root)
        self.commits, self._swap = Commits(self.git, skip), FileSwap(root, self.git.folder)
        self.recovery = Recovery(self.commits, self._swap, report, lock_patience)
        self._ignored: dict[str, object] = {}  # each with what differs once it has changed
        self._report, self._skip = report, skip
        self._intent = self.git.folder / "inro-intent.json"
        self._waiting = self.git.folder / "inro-waiting.json"
        self._appended: dict[str, str] = {}  # the digest of the file that waits there
        self._index_is_fresh = False

    @property
    def version(self) -> object:
        """Differs whenever the usable text may: after a commit, or a change that gets none."""
        return self.commits.head, frozenset(self.commits.unusable), self._ignored

    def open(self, seed: Contents, author: str) -> None:
        if not self.root.exists() or not any(self.root.iterdir()):
            self._create(seed, author)
        with suppress(OSError):  # a read-only memory can still be read
            self._swap.clear_scratch()
            self.recovery.clear_locks()
        self.recovery.healing(self.recovery.glance)

    def adopt_edits(self) -> None:
        """Commit what has changed behind our back. One git call when nothing has."""
        self.recovery.healing(self._adopt_edits)

    def change(self, before: Contents, after: Contents, author: str, subject: str) -> None:
        """Make one commit of these files, or leave them as they were."""
        digests = {path: digest(data) for path, data in after.items()}
        head, originals = self.commits.head, self._swap.keep(before)
        try:
            self._intent.write_bytes(msgspec.json.encode(_Intent(author, subject, digests)))
            self._swap.replace(before, after)
            self.recovery.healing(lambda: self._finish_write(tracked=None not in before.values()))
        except (InroError, OSError):
            with suppress(InroError, OSError, DamageError):
                if history.verified_head(self.git) == head:
                    self._swap.roll_back(before, after, originals)
                    self._intent.unlink(missing_ok=True)
            raise
        finally:
            with suppress(OSError):
                self._swap.clear_scratch()

    def is_waiting(self, path: str) -> bool:
        """Whether the file is as `append_uncommitted` left it."""
        return self._appended == {path: digest(files.load(self.root, path))}

    def append_uncommitted(self, path: str, before: bytes, more: bytes, author: str) -> None:
        """It is on the card. The next look for edits commits it, under that author."""
        if not self._appended:
            note = _Intent(author, f"Append to {path}", {path: digest(before)}, len(before))
            write_durably(self._waiting, msgspec.json.encode(note), 0o644)
        self._appended = {path: digest(before)}
        with files.locate(self.root, path).open("ab", buffering=0) as file:
            if file.write(more) < len(more):
                file.truncate(len(before))
                raise storage_error(self.root, "No space left on device")
            self._appended = {path: digest(before + more)}
            os.fsync(file.fileno())

    def commit_waiting(self) -> None:
        if self._waiting.exists():
            self.recovery.healing(self._finish_write)

    def pack(self) -> bool:
        """One step, on any thread. Whether there may be more to do."""
        with self.recovery.rewriting:
            return packing.pack_some(self.git)

    def _create(self, seed: Contents, author: str) -> None:
        """Built beside its place and then renamed, so that it is there whole or not at all."""
        draft = Repository(self.root.with_name(f".{self.root.name}.new"), self._report, self._skip)
        shutil.rmtree(draft.root, ignore_errors=True)
        draft.root.mkdir(parents=True)
        draft.recovery.healing(draft.git.init)
        draft._swap.replace(dict.fromkeys(seed), seed)
        draft.commits.commit(seed, author, "Write the first files")
        for name in ("HEAD", "config", "info/attributes", "."):
            flush(draft.git.folder / name)
        draft.root.replace(self.root.resolve())
        flush(self.root.parent)

    def _finish_write(self, tracked: bool = False) -> None:
        for note in filter(Path.exists, (self._waiting, self._intent)):
            if intent := _read_intent(note):
                written = [
                    path
                    for path, wanted in intent.digests.items()
                    if self.commits.readable(path) and self._digest(path, intent.start) == wanted
                ]
                if not (
                    tracked and self.commits.commit_tracked(written, intent.author, intent.subject)
                ):
                    self.commits.commit(written, intent.author, intent.subject)
            self.commits.read_head()
            note.unlink()
        self._appended = {}

    def _digest(self, path: str, start: int | None) -> str:
        """After a kill, all that follows the start is taken to be what was being added."""
        data = files.load(self.root, path)
        by_hand = start is not None and self._appended and not self.is_waiting(path)
        return "" if by_hand else digest(data and data[:start])

    def _adopt_edits(self) -> None:
        self._finish_write()
        options = ("--porcelain=v2", "--branch", "--untracked-files=all", "--ignored")
        # Only the first look may write the index, as it must where the folder has been copied.
        quiet, self._index_is_fresh = ["--no-optional-locks"] * self._index_is_fresh, True
        status = self.git(*quiet, "status", *options, "--no-renames", "--no-ahead-behind", "-z")
        paths, changed, staged = [], set(), False
        for row in os.fsdecode(status).split("\0"):
            if row == "# branch.oid (initial)":
                raise DamageError("the branch has no commit")
            if row.startswith("# branch.oid "):
                self.commits.head = row.split()[2]
            elif fields := {"1": 8, "u": 10, "?": 1, "!": 1}.get(row[:1]):
                paths.append(row.split(" ", fields)[fields])
                staged |= row[0] == "1" and row[2] != "."
                if row[0] == "1" and row[3] == "M":
                    changed.add(paths[-1])
        if rotten := self.recovery.put_back_rotten(changed) if changed else ():
            paths = [path for path in paths if path not in rotten]
        self.commits.unusable = {
            path: self.commits.unusable[path] for path in self.commits.unusable.keys() & paths
        }
        dropped = self._untrack_ignored(paths)
        usable = set(filter(self.commits.readable, {*paths, *dropped}))
        self._ignored = {path: self._stamp(path) for path in ignored(self.git, usable)}
        edited = sorted(usable - self._ignored.keys())
        if edited or staged or dropped:
            what = edited[0] if len(edited) == 1 else "files"
            self.commits.commit(edited, OWNER, f"Change {what} by hand")
            self.commits.read_head()
            self._report_guesses(edited)

    def _untrack_ignored(self, changed: list[str]) -> list[str]:
        """Those that were committed before their rule was written. The files stay."""
        if not has_rules(self.git, changed):
            return []
        tracked = os.fsdecode(self.git("ls-files", "-z")).split("\0")
        if dropped := sorted(ignored(self.git, list(filter(files.is_memory, tracked)))):
            self.git("update-index", "--force-remove", "-z", "--stdin", feed=listed(dropped))
            text = (
                f"{_some(dropped)} is in .gitignore, and is no longer committed. What was "
                "committed before stays in the history, which memory.remote gets too."
            )
            self._report(Report(text, names_a_file=True))
        return dropped

    def _stamp(self, path: str) -> object:
        with suppress(OSError):
            if (stamp := files.Stamp.of((self.root / path).lstat())).settled:
                return stamp
        return object()

    def _report_guesses(self, paths: list[str]) -> None:
        remarks = {}
        for path in paths:
            with suppress(InroError, ValueError):
                if remark := as_saved(files.load(self.root, path) or b"").remark:
                    remarks[path] = remark
        if remarks:
            text = f"{_some(list(remarks))} {remarks.popitem()[1]}"
            self._report(Report(text, names_a_file=True))
