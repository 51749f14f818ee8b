"""Listening to a service on the system bus."""

from collections.abc import Iterator
from contextlib import contextmanager

from device.dbus import BusError, Match, SystemBus, owner_changes
from device.senses.supervisor import Wake


async def watch_bus(bus: SystemBus, matches: tuple[Match, ...], wake: Wake) -> None:
    """Wakes at each of these signals, and when one of their senders starts or stops."""
    senders = {owner_changes(match.sender) for match in matches}
    await bus.watch((*matches, *senders), wake, lambda _signal: wake())


@contextmanager
def asking(service: str) -> Iterator[None]:
    """Puts the bus's errors in an owner's words."""
    try:
        yield
    except BusError as error:
        cause = "is not running" if error.absent else f"did not answer ({error})"
        raise OSError(f"{service} {cause}.") from error
