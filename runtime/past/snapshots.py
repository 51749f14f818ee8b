"""A working set as it was before a compaction, in a file named by the hash of its bytes."""

import hashlib
import re
from pathlib import Path

import msgspec

from runtime.conversation.blocks import Message
from runtime.durable import write_durably
from runtime.errors import InvalidInputError, NotFoundError, StorageError


class Snapshot(msgspec.Struct, frozen=True):
    conversation: str
    time: float
    system: str
    messages: tuple[Message, ...]


class Snapshots:
    """Blocking."""

    def __init__(self, state: Path) -> None:
        self.folder = state / "snapshots"

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def keep(self, snapshot: Snapshot) -> str:
        data = msgspec.json.encode(snapshot)
        name = hashlib.sha256(data).hexdigest()
        try:
            self.folder.mkdir(exist_ok=True)
            write_durably(self.path(name), data, 0o640)
        except OSError as error:
            raise StorageError(
                f"Cannot write a snapshot in {self.folder}: {error.strerror}. Nothing was changed. "
                "Check the folder's owner and the free space."
            ) from None
        return name

    def read(self, name: str) -> Snapshot:
        """By its hash, or by the start of it."""
        name = name.strip().lower().removesuffix(".json")
        if not re.fullmatch("[0-9a-f]{8,64}", name):
            raise InvalidInputError("A snapshot is named by its hash. Copy that from the note.")
        found = list(self.folder.glob(f"{name}*.json"))
        if len(found) != 1:
            raise NotFoundError(f"No single snapshot is named {name}. Search with a query.")
        try:
            data = found[0].read_bytes()
            if hashlib.sha256(data).hexdigest() == found[0].stem:
                return msgspec.json.decode(data, type=Snapshot)
        except (OSError, msgspec.DecodeError):
            pass
        raise StorageError(
            f"Snapshot {name} is damaged: it does not match its hash. Search with a query."
        )
