"""Put new files in the place of a memory's, each one whole, and put the old ones back."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from runtime.base.errors import BusyError
from runtime.memory import files

Contents = Mapping[str, bytes | None]  # None: no such file


class FileSwap:
    def __init__(self, root: Path, scratch_folder: Path) -> None:
        self._root, self._folder = root, scratch_folder
        self._scratch = scratch_folder / "inro-write.tmp"

    def put(self, path: str, data: bytes) -> None:
        files.stage(self._scratch, data)
        files.install(self._scratch, self._root, path)

    def replace(self, before: Contents, after: Contents) -> None:
        # Removals come last: a move that is cut short leaves two copies rather than none.
        for path, data in sorted(after.items(), key=lambda item: item[1] is None):
            if data is not None:
                files.stage(self._scratch, data)
            if files.load(self._root, path) != before[path]:
                raise BusyError(f"{path} is being edited by hand. Read it and try again.")
            if data is None:
                files.remove(self._root, path)
            else:
                files.install(self._scratch, self._root, path)

    def keep(self, paths: Iterable[str]) -> dict[str, Path]:
        """A second name for each file, so that putting it back takes no room on a full disk."""
        originals = {}
        for number, path in enumerate(paths):
            with suppress(OSError):  # a new file, or a file system without hard links
                link = self._folder / f"inro-original-{number}.tmp"
                link.hardlink_to(self._root / path)
                originals[path] = link
        return originals

    def roll_back(self, before: Contents, after: Contents, originals: dict[str, Path]) -> None:
        done = {path for path in after if files.load(self._root, path) == after[path]}
        for path in done & originals.keys():
            files.install(originals[path], self._root, path)
        self.replace(after, {path: before[path] for path in done - originals.keys()})

    def clear_scratch(self) -> None:
        for place in self._folder.glob("inro-*.tmp"):
            place.unlink()
