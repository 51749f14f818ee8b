import asyncio

import pytest

from device.dbus import SystemBus
from device.power.wifi import AWAKE_UNIT, WifiPower
from device.systemd import MANAGER, SYSTEMD
from tests.support.private_bus import private_bus


async def ask(wifi, *wishes):
    others = asyncio.all_tasks()
    for saving in wishes:
        wifi.set_saving(saving)
    await asyncio.gather(*asyncio.all_tasks() - others)


async def test_it_is_silent_without_wifi_and_warns_once_without_systemd(tmp_path, caplog):
    wifi = WifiPower(SystemBus(f"unix:path={tmp_path}/none"), tmp_path)
    (tmp_path / "eth0").mkdir()
    await ask(wifi, False)
    assert not caplog.records
    (tmp_path / "wlan0/phy80211").mkdir(parents=True)
    await ask(wifi, False)
    await ask(wifi, True)
    assert len(caplog.records) == 1


@pytest.mark.linux
async def test_the_unit_is_started_for_a_talk_and_stopped_after_it(tmp_path):
    (tmp_path / "wlan0/phy80211").mkdir(parents=True)
    async with private_bus() as bus:
        await bus.start_service(SYSTEMD)
        await bus.mock(*MANAGER[:2], "AddMockUnit", "s", AWAKE_UNIT)
        unit = (await bus.client.call(*MANAGER, "GetUnit", "s", [AWAKE_UNIT]))[0]
        state = SYSTEMD, unit, "org.freedesktop.systemd1.Unit", "ActiveState"
        wifi = WifiPower(bus.client, tmp_path)
        await ask(wifi, False)
        assert await bus.client.get(*state) == "active"
        await ask(wifi, True, False, True)
        assert await bus.client.get(*state) == "inactive"
