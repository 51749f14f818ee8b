"""All that is kept in the state folder, opened by whoever holds its lock."""

import asyncio
import logging
from types import TracebackType
from typing import Self, get_args

from body.language import mark, translated_or
from runtime import room
from runtime.clock import Clock
from runtime.config.schema import PositionName
from runtime.conversation.store import ConversationStore
from runtime.database import Database
from runtime.events import Bus, Noticed
from runtime.memory.persona import first_files
from runtime.memory.store import Memory
from runtime.state import State
from runtime.tools.audit import Audit
from runtime.usage import UsageLedger

log = logging.getLogger(__name__)


class Stores:
    def __init__(self, state: State, clock: Clock, bus: Bus) -> None:
        self._bus = bus
        self.database = Database(state.database)
        self.conversations = ConversationStore(self.database, clock)
        self.usage = UsageLedger(self.database, clock)
        self.audit = Audit(self.database, clock)
        self.root = state.root
        self.memories: dict[PositionName, Memory] = {
            name: Memory(
                self.root / "memory" / name, self.root / f"index/{name}.db", name, self._report
            )
            for name in get_args(PositionName)
        }
        self.memory = self.memories["primary"]
        self.memory.before_forgetting = lambda: room.draw_on_reserve(self.root)

    async def __aenter__(self) -> Self:
        try:
            await self.database.query("SELECT 1")  # a damaged file stops the start, not a turn
            await asyncio.gather(
                *(memory.open(first_files(name)) for name, memory in self.memories.items())
            )
        except BaseException:
            await self._close()
            raise
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        await self._close()

    async def _close(self) -> None:
        await asyncio.gather(*(memory.close() for memory in self.memories.values()))
        await self.database.close()

    def _report(self, message: str) -> None:
        log.warning("%s", message)
        text = translated_or(message, mark("I had to repair my memory. My log says what."))
        self._bus.publish(Noticed("Memory", text, fault=True))
