"""Keep a memory working through stale locks, damaged history and rotten files."""

import threading
import time
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from runtime.base.errors import StorageError
from runtime.memory import files
from runtime.memory.commits import Commits
from runtime.memory.file_swap import FileSwap
from runtime.memory.git import OWNER, DamageError
from runtime.memory.repair import Repair, locks
from runtime.memory.rot import objects_are_sound, rotten_files
from runtime.storage import losses

T = TypeVar("T")

LOCK_PATIENCE = 2.0  # seconds for the owner's own git command to finish


class Report(NamedTuple):
    """For the owner."""

    text: str
    loss: str | None = None  # after damage: what it has cost, as a name for `losses`
    names_a_file: bool = False


class Recovery:
    def __init__(
        self,
        commits: Commits,
        swap: FileSwap,
        report: Callable[[Report], None],
        lock_patience: float,
    ) -> None:
        self._commits, self._git, self._swap = commits, commits.git, swap
        self._report, self._lock_patience = report, lock_patience
        self.rewriting = threading.RLock()  # held by whoever moves or deletes objects

    def healing(self, work: Callable[[], T]) -> T:
        """Do some work with git. Where it meets damage, repair that and do it again."""
        try:
            for cure in (self._outwait_locks, self.repair):
                try:
                    return work()
                except DamageError:
                    cure()
            return work()
        except DamageError as error:
            raise StorageError(
                f"The history of the memory in {self._git.root} is beyond repair ({error}). "
                "Move its .git folder away: the files stay, and a new history begins."
            ) from None

    def check(self) -> None:
        """Read all of it. Damaged history is repaired, and a file that has rotted is put back."""
        self.healing(self.glance)
        with self.rewriting:
            if not objects_are_sound(self._git):
                self.repair()
        self.healing(self.put_back_rotten)

    def glance(self) -> None:
        """Raises DamageError at what can be seen quickly."""
        self._commits.read_head()
        self._git("ls-files", "--unmerged")  # reads the index
        for name in ("config", "index", "info/attributes"):
            place = self._git.folder / name
            if place.exists() and not place.stat().st_size:
                raise DamageError(f"{name} is empty")

    def put_back_rotten(self, among: Collection[str] | None = None) -> Collection[str]:
        """Or damage would be committed as the owner's edit."""
        if rotten := rotten_files(self._git, among):
            for path, data in rotten.items():
                self._swap.put(path, data)
            text = "Memory's files had damage. They are put back from its history."
            self._report(Report(text, losses.MENDED))
        return rotten

    def _outwait_locks(self) -> None:
        deadline = time.monotonic() + self._lock_patience
        while locks(self._git) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.clear_locks()

    def clear_locks(self) -> None:
        if stale := locks(self._git):
            for lock in stale:
                lock.unlink(missing_ok=True)
            text = "An interrupted write had left memory locked. The lock is removed."
            self._report(Report(text))

    def repair(self) -> None:
        with self.rewriting:
            self._repair()

    def _repair(self) -> None:
        repair = Repair(self._git)
        had_history = self._git.folder.exists()
        repair.mend_storage()
        # Storing the files again brings back each lost object that they still match.
        present = [path for path, _ in files.walk(self._git.root) if self._commits.readable(path)]
        self._git("read-tree", "--empty")
        self._commits.stage(present)
        self._git("write-tree")
        repair.mend_history()
        if not self._git.succeeds("rev-parse", "--verify", "--quiet", "HEAD"):
            self._commits.commit(present, OWNER, "Recover the files after damage")
        self._commits.read_head()
        text = (
            "Memory's history was damaged, perhaps by a power cut, and is repaired. Every file "
            f"and all readable history is kept. The damaged parts are in {repair.aside}."
            if had_history
            else "Memory's history (.git) was missing. A new one begins with the files as they are."
        )
        self._report(Report(text, losses.HISTORY))
