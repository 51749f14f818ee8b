"""A pty stands in for /dev/hidg: it too passes bytes both ways, and can stop being writable."""

import asyncio
import os
import select
import termios
import tty

import pytest

from device.hid.port import HidgPort
from device.hid.reports import KEYBOARD, POINTER, Stroke


@pytest.fixture
def keyboard(tmp_path):
    host, node = os.openpty()
    tty.setraw(node)
    for name, minor in (("keyboard", 2), ("pointer", 0)):
        function = tmp_path / f"sys/kernel/config/usb_gadget/inro/functions/hid.{name}"
        function.mkdir(parents=True)
        (function / "dev").write_text(f"240:{minor}\n")
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/hidg2").symlink_to(os.ttyname(node))
    yield HidgPort(tmp_path), host, node
    os.close(host)
    os.close(node)


async def test_a_report_waits_for_the_host_without_blocking_the_loop(keyboard):
    port, host, node = keyboard
    termios.tcflow(node, termios.TCOOFF)
    sending = asyncio.create_task(port.send(KEYBOARD, Stroke(4).report))
    assert not (await asyncio.wait([sending], timeout=0.05))[0]
    termios.tcflow(node, termios.TCOON)
    await sending
    assert os.read(host, 64) == bytes([0, 0, 4, 0, 0, 0, 0, 0])


async def test_a_missing_node_is_an_error_and_is_not_created(keyboard):
    with pytest.raises(FileNotFoundError):
        await keyboard[0].send(POINTER, POINTER.released)


def test_the_caps_lock_light_is_remembered_until_it_changes(keyboard):
    port, host, node = keyboard
    assert not port.caps_lock()
    for lights, expected in [(b"\x03", True), (b"\x01", False)]:
        os.write(host, lights)
        select.select([node], [], [])
        assert port.caps_lock() is port.caps_lock() is expected


def test_the_caps_lock_light_is_remembered_across_a_restart(keyboard, tmp_path):
    port, host, node = keyboard
    (tmp_path / "run/inro-power").mkdir(parents=True)
    for lights, expected in [(b"\x03", True), (b"\x01", False)]:
        os.write(host, lights)
        select.select([node], [], [])
        assert port.caps_lock() is expected
        assert HidgPort(tmp_path).caps_lock() is expected
