"""The kernel's /dev/hidg nodes, without ever blocking."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from device.gadget.configfs import Configfs
from device.hid.reports import CAPS_LOCK_LIGHT, KEYBOARD, Interface
from device.readiness import writable

# The kernel hands over each report of the lights once. This folder outlives the daemon, and like
# the gadget it does not outlive a boot.
LIGHTS_NOTE = "run/inro-power/keyboard-lights"


class HidPort(Protocol):
    async def send(self, interface: Interface, report: bytes) -> None:
        """Returns once the host has the report, which a sleeping host puts off without limit.

        Raises OSError when there is no host, or no such interface in this USB mode.
        """

    def caps_lock(self) -> bool:
        """Whether the host last asked for the Caps Lock light to be on."""


class HidgPort:
    """A node is open only while it is in use, since each mode switch replaces it."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._configfs = Configfs(root)
        self._note, self._lights = root / LIGHTS_NOTE, 0
        with suppress(OSError):
            self._lights = int.from_bytes(self._note.read_bytes()[:1])

    async def send(self, interface: Interface, report: bytes) -> None:
        # The node holds one report, and is writable again when the host has collected it.
        with self._open(interface) as node:
            await writable(node)
            os.write(node, report)
            await writable(node)

    def caps_lock(self) -> bool:
        with self._open(KEYBOARD) as node, suppress(BlockingIOError):
            if news := os.read(node, len(KEYBOARD.released)):
                self._lights = news[0]
                with suppress(OSError):  # it is still remembered until a restart
                    self._note.write_bytes(news[:1])
        return bool(self._lights & CAPS_LOCK_LIGHT)

    @contextmanager
    def _open(self, interface: Interface) -> Iterator[int]:
        node = os.open(self._configfs.hid_node(interface), os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
        try:
            yield node
        finally:
            os.close(node)
