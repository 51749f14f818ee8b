"""Commit those of a memory's files that can be committed."""

import os
import shutil
import stat
from collections import deque
from collections.abc import Callable, Collection, Iterable

from runtime.base.durable import flush, write_durably
from runtime.base.errors import InroError
from runtime.memory import files, history
from runtime.memory.git import Git
from runtime.memory.ignored import ignored

LOGGED_COMMITS = 500
_COMMIT = ("commit", "--quiet", "--cleanup=verbatim", "--untracked-files=no")


def listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))


class Commits:
    def __init__(self, git: Git, skip: Callable[[str, InroError], None]) -> None:
        self.git, self.head = git, ""
        self.unusable: dict[str, files.Stamp] = {}
        self._skip, self._log = skip, git.folder / "logs/HEAD"

    def read_head(self) -> None:
        self.head = history.verified_head(self.git)

    def readable(self, path: str) -> bool:
        """Whether the path is a memory file that can be committed, or one that is gone."""
        if not files.is_memory(path):
            return False
        try:
            status = (self.git.root / path).lstat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        stamp = files.Stamp.of(status)
        if self.unusable.get(path) == stamp and stamp.settled:
            return False
        self.unusable.pop(path, None)
        try:
            if not stat.S_ISDIR(status.st_mode):
                files.read(self.git.root, path)
        except InroError as error:
            self.unusable[path] = stamp
            self._skip(path, error)
            return False
        return True

    def stage(self, paths: Collection[str]) -> None:
        names = listed(set(paths) - ignored(self.git, paths))
        self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=names)

    def commit(self, paths: Collection[str], author: str, subject: str) -> None:
        """Only a first commit may be empty."""
        self.stage(paths)
        if self.git.succeeds("diff-index", "--cached", "--quiet", "HEAD", "--"):
            return
        self._keep_log()
        self.git(*_COMMIT, "--allow-empty", "--message", subject, author=author)

    def commit_tracked(self, paths: list[str], author: str, subject: str) -> bool:
        """It writes the index once, where staging first writes it twice. False: it did nothing."""
        if not paths or ignored(self.git, paths):
            return False
        command = (*_COMMIT, "--message", subject, "--include", "--", *paths)
        self._keep_log()
        if self.git.attempt(*command, author=author).returncode:
            return False
        flush(self.git.folder / "index")  # git does not, on this path
        return True

    def _keep_log(self) -> None:
        """Git adds to a log only if it is there."""
        if not self._log.exists():
            self._log.parent.mkdir(exist_ok=True)
            self._log.touch()

    def shorten_log(self) -> None:
        """A repair reads it, to bridge a gap among the commits that are not yet packed."""
        shutil.rmtree(self._log.with_name("refs"), ignore_errors=True)
        if self._log.exists():
            with self._log.open("rb") as lines:
                write_durably(self._log, b"".join(deque(lines, LOGGED_COMMITS)), 0o644)
