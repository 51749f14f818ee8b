"""All that is kept in the state folder, opened by whoever holds its lock."""

import asyncio
import logging
from functools import partial
from typing import Self, get_args

import msgspec

from body.language import mark, translated_or
from runtime.agent.prompt.prefix import Prefix
from runtime.agent.store import ConversationStore
from runtime.agent.tools.audit import Audit
from runtime.base import systemd
from runtime.base.blocks import Block, Role
from runtime.base.clock import Clock
from runtime.base.events import Bus, Noticed
from runtime.base.logs import OF_A_NOTE
from runtime.config.schema import PositionName
from runtime.memory.files import first_files
from runtime.memory.recovery import Report
from runtime.memory.store import Memory
from runtime.models.usage import UsageLedger
from runtime.storage import disk_space, losses, rescue
from runtime.storage.database import Database
from runtime.storage.rows import Readers
from runtime.storage.state import State

log = logging.getLogger(__name__)

PATIENCE = 30.0  # seconds
READERS: Readers = {
    "messages.role": partial(msgspec.convert, type=Role),
    "messages.blocks": msgspec.json.Decoder(tuple[Block, ...]).decode,
    "conversations.prefix": msgspec.json.Decoder(Prefix).decode,
    "compactions.kept": msgspec.json.Decoder(tuple[int, ...]).decode,
}


class Stores:
    """`readers` tell a sound value from a rotten one, in the columns of the layers above."""

    def __init__(self, state: State, clock: Clock, bus: Bus, readers: Readers) -> None:
        self.readers = readers
        self._bus, self._state = bus, state
        self.damaged = asyncio.Event()  # set when there is something in `losses` to tell
        on_repair = partial(asyncio.get_running_loop().call_soon_threadsafe, self.damaged.set)
        self.database = Database(
            state.database, readers={**READERS, **readers}, on_repair=on_repair
        )
        self.conversations = ConversationStore(self.database, clock)
        self.usage = UsageLedger(self.database, clock)
        self.audit = Audit(self.database, clock)
        self.root = state.root
        self.memories: dict[PositionName, Memory] = {
            name: Memory(
                self.root / "memory" / name,
                self.root / f"index/{name}.db",
                name,
                self._report,
                free_disk_space=partial(disk_space.draw_on_reserve, self.root),
            )
            for name in get_args(PositionName)
        }
        self.memory = self.memories["primary"]

    async def __aenter__(self) -> Self:
        try:
            opening = asyncio.ensure_future(self.database.query("SELECT 1"))
            while (await asyncio.wait([opening], timeout=PATIENCE))[1]:
                systemd.waiting("Repairing or migrating the database", 3 * PATIENCE)
            opening.result()
            await asyncio.gather(
                *(memory.open(first_files(name)) for name, memory in self.memories.items())
            )
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(memory.close() for memory in self.memories.values()))
        await self.database.close()

    async def check(self) -> None:
        """Read all that is stored, and repair what has rotted. It grows with the years."""
        await asyncio.to_thread(self._state.mend)
        await self.database.check()
        await asyncio.to_thread(rescue.set_aside_misnamed, self.root, "snapshots")
        for memory in self.memories.values():
            await memory.check()
        self.damaged.set()

    def _report(self, report: Report) -> None:
        log.warning("%s%s", OF_A_NOTE * report.names_a_file, report.text)
        if report.loss:
            losses.note(self.root, [report.loss])
            self.damaged.set()
        text = translated_or(report.text, mark("I had to repair my memory. My log says what."))
        self._bus.publish(Noticed("Memory", text, fault=True))
