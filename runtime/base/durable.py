"""Writes that outlast a power cut."""

import errno
import os
import threading
from pathlib import Path

# Two writers of one file would share its draft. Those of other files seldom wait.
_DRAFTING = [threading.Lock() for _ in range(64)]


def write_durably(path: Path, data: bytes, mode: int) -> None:
    """After a power cut the file is whole, old or new."""
    draft = path.with_name(f".{path.name}.new")
    with _DRAFTING[hash(path) % len(_DRAFTING)]:
        draft.unlink(missing_ok=True)
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        try:
            with os.fdopen(descriptor, "wb") as file:
                os.fchmod(descriptor, mode)
                file.write(data)
                file.flush()
                os.fsync(descriptor)
        except OSError:
            draft.unlink()  # half a file would hold the last of a full card
            raise
        draft.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    """One file, or one folder's list of names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)
