"""One position's memory: Markdown files in a Git repository, with search."""

import asyncio
import builtins
import os
import time
from collections.abc import Callable, Coroutine, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import msgspec

from runtime.base.errors import BusyError, InroError, InvalidInputError, NotFoundError, StorageError
from runtime.memory import erase, files, history, pinned
from runtime.memory.file_swap import Contents
from runtime.memory.forget_pattern import ForgetPattern
from runtime.memory.git import OWNER, DamageError, storage_error
from runtime.memory.history import Commit
from runtime.memory.ignored import ignored
from runtime.memory.index import Hit, Index
from runtime.memory.recovery import LOCK_PATIENCE, Report
from runtime.memory.repository import Repository, digest

__all__ = ["OWNER", "Commit", "Entry", "Hit", "Memory"]

P = ParamSpec("P")
T = TypeVar("T")

MANY_FILES = 2000  # a look for hand edits stats each, which takes far longer than a search
LOOK_AGAIN = 2.0  # seconds
LOOKED_BACK = 1000  # commits, for who wrote a file


class Entry(msgspec.Struct, frozen=True):
    path: str
    size: int


class Copy(msgspec.Struct, frozen=True):
    """A file as it was at one moment. The version of no file is the empty string."""

    path: str
    text: str
    version: str


class ConflictError(BusyError):
    kind = "conflict"


def _in_turn(
    work: Callable[Concatenate["Memory", P], T],
) -> Callable[Concatenate["Memory", P], Coroutine[Any, Any, T]]:
    """Makes a blocking method one to await, which runs on the memory's thread."""

    @wraps(work)
    async def run(memory: "Memory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await memory._run(lambda: work(memory, *args, **kwargs))  # noqa: SLF001

    return run


class Memory:
    """Each operation runs whole on one thread, in turn, whether or not its caller still waits.

    `report` tells the owner of a repair or a skipped file. It is called on the loop.
    """

    def __init__(
        self,
        root: Path,
        index_path: Path,
        author: str,
        report: Callable[[Report], None],
        *,
        free_disk_space: Callable[[], object] = lambda: None,
        lock_patience: float = LOCK_PATIENCE,
        many_files: int = MANY_FILES,
        look_again: float = LOOK_AGAIN,
    ) -> None:
        self.root, self.author = root.absolute(), author
        self.index_path, self._report = index_path, report
        self._free_disk_space = free_disk_space  # before forgetting. Blocking
        self._many_files, self._look_again = many_files, look_again
        self._worker = ThreadPoolExecutor(1, f"memory-{author}")
        self._repository = Repository(self.root, self._tell, self._skip, lock_patience)
        self._git, self._recovery = self._repository.git, self._repository.recovery
        self.words = Index(self.root, index_path, lambda text: self._tell(Report(text)))
        self._pinned = pinned.Pinned(self.root, self._skip)
        self._indexed: object = None
        self._seen: dict[str, str] = {}  # the digest of each file as the agent knows it
        self._skipped: set[str] = set()
        self._looked = 0.0  # when, for hand edits
        self._closed = False

    async def open(self, seed: Mapping[str, str]) -> None:
        """Create the repository with these files on the first start, or else check and heal it."""
        self._loop = asyncio.get_running_loop()
        first = {files.clean(path): files.to_bytes(path, text) for path, text in seed.items()}
        await self._run(lambda: self._repository.open(first, self.author))

    async def close(self) -> None:
        """Returns once every write that was begun is committed."""
        if not self._closed:
            self._closed = True
            last = self._worker.submit(self._close)
            self._worker.shutdown(wait=False)
            await asyncio.shield(asyncio.wrap_future(last))

    async def pack(self) -> None:
        """Gather Git's loose objects, if there are many. No write waits for it."""
        try:
            while not self._closed and await asyncio.to_thread(self._repository.pack):
                await self._run(self._repository.commits.shorten_log)
        except DamageError:
            await self._run(self._recovery.repair)
        except OSError as error:
            raise storage_error(self.root, error.strerror) from None

    @_in_turn
    def sync(self) -> None:
        """Commit hand edits under the owner's name, and bring the search index up to date."""
        self._adopt_edits()
        self.words.refresh()

    async def check(self) -> None:
        await self._run(self._recovery.check)

    async def pinned(self, budget_bytes: int) -> dict[str, str]:
        """The files for the prompt, by path and in order, cut to the budget."""
        return await self._pinned.within(budget_bytes)

    async def pinned_size(self) -> int:
        """The bytes that the pinned files would take if none were cut."""
        return pinned.size(await self._run(self._pinned.whole))

    async def read(self, path: str) -> str:
        """The file's text, which the agent may from now on replace."""
        copy = await self.copy(path)
        self._seen[copy.path] = copy.version
        return copy.text

    def mark_unread(self, path: str) -> None:
        """For a caller that showed the agent only a part of what it read."""
        self._seen.pop(files.clean(path), None)

    async def write(
        self, path: str, content: str, *, by: str | None = None, seen: Set[str] | None = None
    ) -> None:
        """Refused while the file holds a change of the owner's that the agent has not read.

        `seen`: the stripped lines that the writer has before it. It may drop no others.
        """

        def replaced(text: str | None) -> str:
            new = files.plain(content)
            if seen is not None and (lost := files.lines(text or "") - files.lines(new) - seen):
                raise InvalidInputError(
                    f"Nothing was written: {path} exists, and this would drop {len(lost)} of its "
                    "lines that you do not have before you. Use append to add to it, or edit to "
                    "change a part. To replace it, read it first, every page."
                )
            return new

        await self._rewrite("Write", path, replaced, by)

    async def append(self, path: str, content: str) -> None:
        """Add to the end, starting on a new line. Creates the file if there is none."""
        await self._rewrite("Append to", path, lambda text: _extended(text, content))

    @_in_turn
    def jot(self, path: str, content: str) -> None:
        """Append to a file that grows at every turn. A run of these shares one commit."""
        path, repository = files.clean(path), self._repository
        if not repository.is_waiting(path):
            self._adopt_edits()
        before = files.load(self.root, path)
        text = None if before is None else files.to_text(path, before)
        after = files.to_bytes(path, _extended(text, content))
        if before is None or not after.startswith(before):
            self._change({path: before}, {path: after}, f"Append to {path}")
        else:
            self.words.expire([path])
            repository.append_uncommitted(path, before, after[len(before) :], self.author)

    async def edit(self, path: str, old: str, new: str) -> None:
        """Replace the one place where `old` occurs."""

        def edited(text: str | None) -> str:
            text = files.to_text(path, None) if text is None else text
            target = files.plain(old)
            if not target or target not in text:
                raise InvalidInputError(f"That text is not in {path}. Read it and copy exactly.")
            if text.find(target) != text.rfind(target):
                raise InvalidInputError(
                    f"That text is in {path} more than once. Include more of what surrounds it."
                )
            return text.replace(target, files.plain(new))

        await self._rewrite("Edit", path, edited)

    async def revise(
        self, path: str, revised: Callable[[str | None], str], *, by: str | None = None
    ) -> None:
        """`revised` is given the text as it is at that moment, or None if there is no file."""
        await self._rewrite("Edit", path, revised, by)

    @_in_turn
    def copy(self, path: str) -> Copy:
        """For the owner to edit. It does not count as read by the agent."""
        path = files.clean(path)
        data = files.load(self.root, path)
        return Copy(path, files.to_text(path, data), digest(data))

    @_in_turn
    def replace(self, path: str, text: str | None, version: str) -> Copy:
        """The owner's edit of that version, and of no other. None deletes the file."""
        path, text = files.clean(path), text and files.plain(text)
        self._adopt_edits()
        before = files.load(self.root, path)
        if text == (None if before is None else files.to_text(path, before)):
            return Copy(path, text or "", digest(before))
        if digest(before) != version:
            what = "has changed since you opened it" if version else "already exists"
            raise ConflictError(f"{path} {what}, so it is left as it is. Look at it again.")
        after = None if text is None else files.to_bytes_like(path, text, before)
        verb = "Delete" if after is None else "Write" if before is None else "Edit"
        self._change({path: before}, {path: after}, f"{verb} {path}", OWNER)
        return Copy(path, text or "", digest(after))

    @_in_turn
    def bring_in(self, notes: Mapping[str, tuple[str, float]], subject: str) -> None:
        """The owner's files from elsewhere, in one commit. Each has its text and its time."""
        self._adopt_edits()
        after = {files.clean(path): files.to_bytes(path, text) for path, (text, _) in notes.items()}
        before = {path: files.load(self.root, path) for path in after}
        if before != after:
            self._change(before, {**after}, subject, OWNER)
        for path, (_, written) in notes.items():
            os.utime(files.locate(self.root, path), (written, written))
        self.words.expire(after)

    @_in_turn
    def move(self, path: str, to: str, *, by: str | None = None) -> None:
        path, to = files.clean(path), files.clean(to)
        self._adopt_edits()
        data = self._existing(path)
        if path == to:
            return
        if files.locate(self.root, to).exists():
            raise InvalidInputError(f"{to} already exists. Choose another path, or append to it.")
        if ignored(self._git, [path, to]) == {path}:
            raise InvalidInputError(
                f"The owner keeps {path} out of Git with .gitignore, and at {to} it would be "
                "committed. Leave it where it is."
            )
        subject = f"Move {path} to {to}"
        self._change({path: data, to: None}, {path: None, to: data}, subject, by)
        self._seen[to] = self._seen.pop(path, "")

    @_in_turn
    def delete(self, path: str) -> None:
        path = files.clean(path)
        self._adopt_edits()
        data = self._existing(path)
        if ignored(self._git, [path]):
            raise InvalidInputError(
                f"{path} is in .gitignore, so the history has no copy of it. "
                "Only the owner can delete it, as in the panel."
            )
        self._change({path: data}, {path: None}, f"Delete {path}")

    @_in_turn
    def list(self, folder: str = "") -> builtins.list[Entry]:
        """Every file under the folder, at any depth, by path."""
        folder = _folder(folder)
        if folder and not files.locate(self.root, folder).is_dir():
            raise NotFoundError(f"There is no folder {folder}. List with no path to see all.")
        found = sorted(files.walk(self.root, folder))
        return [Entry(path, stamp.size) for path, stamp in found]

    @_in_turn
    def search(self, query: str, limit: int = 8) -> builtins.list[Hit]:
        """Best first, one hit a file. A large memory answers first, and then looks for edits."""
        if not self.words.holds_over(self._many_files):
            self._adopt_edits_if_writable()
        elif time.monotonic() - self._looked > self._look_again:
            self._afterwards(self._adopt_edits_if_writable)
        return self.words.search(query, limit)

    @_in_turn
    def containing(self, typed: str, limit: int) -> builtins.list[Hit]:
        """The files with those very letters, which need be no whole words."""
        return self.words.containing(typed, limit)

    @_in_turn
    def log(self, path: str | None = None, limit: int = 20) -> builtins.list[Commit]:
        """The commits to a file, a folder or everything, newest first."""
        within = _folder(path or "")
        return self._look_back(lambda: history.log_through_moves(self._git, within, limit))

    @_in_turn
    def show(self, path_or_commit: str, commit: str | None = None) -> str:
        """A file now, a file at a commit, or a commit's diff."""
        name, git = files.clean(path_or_commit), self._git
        if commit is None:
            now = files.load(self.root, name)
            if now is not None or not history.COMMIT_NAME.fullmatch(name):
                return files.to_text(name, now)
            return self._look_back(lambda: history.diff(git, history.resolve(git, name)))
        data = self._look_back(lambda: history.file_at(git, history.resolve(git, commit), name))
        if data is None:
            raise NotFoundError(f"There was no {name} at {commit}. See the file's log.")
        return files.to_text(name, data)

    @_in_turn
    def revert(self, commit: str) -> Commit:
        """Undo a commit with a new one by the owner. A conflict changes nothing."""

        def plan() -> tuple[str, Contents]:
            (undone,) = history.log(self._git, None, 1, history.resolve(self._git, commit))
            return f'Revert "{undone.subject}"', history.undoing(self._git, undone)

        self._adopt_edits()
        subject, after = self._recovery.healing(plan)
        self._change({p: files.load(self.root, p) for p in after}, after, subject, OWNER)
        return history.log(self._git, None, 1)[0]

    @_in_turn
    def traces(self, pattern: ForgetPattern) -> erase.Traces:
        """What `forget` would remove."""
        self._free_disk_space()
        return self._look_back(lambda: erase.traces(self._git, pattern))

    @_in_turn
    def cut_names(self, pattern: ForgetPattern) -> set[str]:
        return self._look_back(lambda: erase.cut_names(self._git, pattern))

    async def longer_words(self, pattern: ForgetPattern) -> set[str]:
        return await self._run(lambda: erase.longer_words(self._git, pattern))

    @_in_turn
    def forget(self, pattern: ForgetPattern) -> None:
        """Take it out of the files, all history and the index. Commits get new ids."""
        self._adopt_edits()
        self.words.discard()
        with self._recovery.rewriting:
            self._recovery.healing(lambda: erase.erase(self._git, pattern))
        self._adopt_edits()
        self._skipped.clear()

    def _close(self) -> None:
        with self._recovery.rewriting, suppress(InroError, OSError):  # or the next start does
            self._repository.commit_waiting()
        self.words.close()

    async def _run(self, work: Callable[[], T]) -> T:
        if self._closed:
            raise StorageError("Memory is closed, as Inro is stopping. Try again after it starts.")
        try:
            return await asyncio.wrap_future(self._worker.submit(work))
        except OSError as error:
            raise storage_error(self.root, error.strerror) from None
        except DamageError as error:
            raise storage_error(self.root, error) from None

    def _look_back(self, look: Callable[[], T]) -> T:
        self._adopt_edits_if_writable()
        return self._recovery.healing(look)

    @_in_turn
    def _rewrite(
        self, verb: str, path: str, revise: Callable[[str | None], str], by: str | None = None
    ) -> None:
        path = files.clean(path)
        self._adopt_edits()
        before = files.load(self.root, path)
        text = None if before is None else files.to_text(path, before)
        if (revised := revise(text)) == text:
            return
        after = files.to_bytes(path, revised)
        known = before is None or self._seen.get(path) == digest(before)
        if verb == "Write" and by != OWNER and not known and not self._all_own_words(path):
            raise InvalidInputError(
                f"{path} may hold changes by the owner that you have not read. "
                "Read it first and keep them, or use edit or append."
            )
        self._change({path: before}, {path: after}, f"{verb} {path}", by)
        if by != OWNER and (known or verb == "Write"):
            self._seen[path] = digest(after)

    def _all_own_words(self, path: str) -> bool:
        """Whether only the agent has touched the file since it last wrote all of it."""
        oldest = f"HEAD~{LOOKED_BACK}"  # or the search would take longer with each year
        whole = not self._git.succeeds("rev-parse", "--verify", "--quiet", oldest)
        span = "HEAD" if whole else f"{oldest}..HEAD"
        commits = self._recovery.healing(lambda: history.log(self._git, path, 200, span))
        for commit in commits:
            if commit.author != self.author or commit.subject.startswith("Move "):
                return False
            if commit.subject.startswith("Write "):
                return True
        return whole and 0 < len(commits) < 200

    def _existing(self, path: str) -> bytes | None:
        """Refuses what is not text, since history has no copy of that."""
        data = files.load(self.root, path)
        files.to_text(path, data)
        return data

    def _change(
        self, before: Contents, after: Contents, subject: str, by: str | None = None
    ) -> None:
        self.words.expire(after)
        self._repository.change(before, after, by or self.author, subject)
        self._indexed = self._repository.version
        self._afterwards(self.words.refresh)  # for those who read its file directly

    def _afterwards(self, work: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # closing
            self._worker.submit(lambda: self._closed or work())

    def _adopt_edits(self) -> None:
        self._looked = time.monotonic()
        self._repository.adopt_edits()
        if self._indexed != self._repository.version:
            self._indexed = self._repository.version
            self.words.expire()

    def _adopt_edits_if_writable(self) -> None:
        """A full disk must not stop remembering. The next write or sync reports it."""
        try:
            self._adopt_edits()
        except (StorageError, OSError):
            self.words.expire()

    def _skip(self, path: str, error: InroError) -> None:
        if path not in self._skipped:
            self._skipped.add(path)
            text = f"A memory file is left as it is, and not used: {error}"
            self._tell(Report(text, names_a_file=True))

    def _tell(self, report: Report) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._report, report)


def _extended(text: str | None, content: str) -> str:
    gap = "\n" if text and content and "\n" not in (text[-1], content[0]) else ""
    return (text or "") + gap + files.plain(content)


def _folder(name: str) -> str:
    name = name.strip().rstrip("/")
    return "" if name in ("", ".") else files.clean(name)
