"""systemd, as the system bus offers it."""

import asyncio

from device.dbus import Match, Signal, SystemBus

SYSTEMD = "org.freedesktop.systemd1"
MANAGER = (SYSTEMD, "/org/freedesktop/systemd1", f"{SYSTEMD}.Manager")


async def run_unit(bus: SystemBus, unit: str) -> None:
    """Returns when the unit has finished, however it went, or the bus is lost."""
    signals: asyncio.Queue[Signal | None] = asyncio.Queue()
    # systemd tells whoever asked for a job of its end, with no need to call Subscribe.
    async with bus.subscribe(signals.put_nowait, Match(SYSTEMD, "JobRemoved")):
        (job,) = await bus.call(*MANAGER, "StartUnit", "ss", [unit, "replace"])
        while (signal := await signals.get()) and signal.body[1] != job:
            pass
