"""Wi-Fi dozes between beacons unless somebody is talking.

NetworkManager applies its powersave setting only by reconnecting, so a root unit sets it instead.
"""

import asyncio
from pathlib import Path

from device.dbus import BusError, SystemBus
from device.outage import Outage
from device.systemd import MANAGER

AWAKE_UNIT = "inro-wifi-awake.service"


class WifiPower:
    def __init__(self, bus: SystemBus, interfaces: Path = Path("/sys/class/net")) -> None:
        self._bus, self._interfaces = bus, interfaces
        self._wanted = True
        self._asked: bool | None = None
        self._task: asyncio.Task[None] | None = None
        self._outage = Outage("Wi-Fi power control")

    def set_saving(self, saving: bool) -> None:
        """Call it on the loop. It neither waits nor raises, and the last call wins."""
        self._wanted = saving
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._apply())

    async def _apply(self) -> None:
        while (saving := self._wanted) != self._asked and any(self._interfaces.glob("*/phy80211")):
            member = "StopUnit" if saving else "StartUnit"
            try:
                await self._bus.call(*MANAGER, member, "ss", [AWAKE_UNIT, "replace"])
            except BusError as error:
                self._asked = None
                self._outage.failed(f"{error} (it needs {AWAKE_UNIT} and 50-inro-power.rules)")
                return
            self._asked = saving
            self._outage.over()
