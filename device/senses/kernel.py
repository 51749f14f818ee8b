"""Kernel files, udev's devices and their events."""

import asyncio
import functools
import math
import select
import threading
from pathlib import Path
from typing import Any

from device.readiness import readable
from device.senses.supervisor import Wake

# libudev's objects are for one thread at a time.
_listing = threading.Lock()


def text(path: Path) -> str:
    """Empty when it cannot be read: nearly every kernel attribute is optional."""
    try:
        return path.read_text(errors="replace").strip("\0 \n")
    except OSError:
        return ""


def number(path: Path, per_unit: float = 1) -> float | None:
    try:
        value = float(text(path).split()[0]) / per_unit
    except (ValueError, IndexError):
        return None
    return value if math.isfinite(value) else None


def folders(subsystem: str) -> list[Path]:
    """Where sysfs keeps each device of a subsystem. Blocks."""
    with _listing:
        devices = _shared_context().list_devices(subsystem=subsystem)
        return sorted(Path(device.sys_path) for device in devices)


async def watch_udev(subsystems: tuple[str, ...], wake: Wake) -> None:
    monitor = await asyncio.to_thread(_monitor, subsystems)
    while True:
        while monitor.poll(timeout=0):
            pass
        wake()
        await readable(monitor.fileno())


async def watch_attribute(path: Path, wake: Wake) -> None:
    """For a file that announces a change by POLLPRI.

    Such a file is always readable, so the loop cannot wait on it, only on an epoll that holds it.
    """
    with path.open("rb", buffering=0) as file, select.epoll() as poller:
        poller.register(file, select.EPOLLPRI)
        while True:
            file.seek(0)
            file.read()
            wake()
            await readable(poller.fileno())


def _context() -> Any:
    try:
        import pyudev

        return pyudev.Context()
    except ImportError as error:
        raise OSError("udev is out of reach. Install libudev1.") from error


_shared_context = functools.cache(_context)


def _monitor(subsystems: tuple[str, ...]) -> Any:
    context = _context()
    from pyudev import Monitor

    monitor = Monitor.from_netlink(context)
    for subsystem in subsystems:
        monitor.filter_by(subsystem)
    monitor.start()
    return monitor
