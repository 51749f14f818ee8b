"""Codes are read back from the bytes that each panel was sent."""

from pathlib import Path

import pytest
import zxingcpp
from PIL import Image

from device.boards import SHIPPED, load_board
from display.qr import TURN_SECONDS
from display.renderer import DRIFT_SECONDS, Renderer
from display.scene import Marks, Notice, Scene
from display.screen import Screen
from runtime.network.hotspot import of_this_setup
from tests.support.panels import rig


def scene_for(name):
    hotspot = of_this_setup(name)
    notice = Notice("Set me up", f"Wi-Fi: {hotspot.ssid}\n{hotspot.password}", qr=hotspot.qr)
    return Scene(notice=notice, valence=-1, pressure=1, marks=Marks(microphone=True))


def board(name):
    return load_board(f"sim:{name}", Path()).board


@pytest.mark.parametrize("agent", ["Juno", 'A "long"; name: ünïcödé, and on and on', "小" * 20])
@pytest.mark.parametrize("name", SHIPPED)
def test_the_code_scans_and_the_words_are_shown(name, agent):
    scene = scene_for(agent)
    with rig(board(name)) as wired:
        panel = wired.panel
        renderer = Renderer(panel.size, panel.mode, panel.corner_radius)
        first = renderer.draw(scene, 0).image
        shown = {renderer.draw(scene, turn * TURN_SECONDS).image.tobytes() for turn in (0, 1)}
        assert renderer.draw(scene, DRIFT_SECONDS * 3).image == first
        panel.show(first)
        picture = wired.hardware.picture()
    seen = picture.resize((picture.width * 3, picture.height * 3), Image.Resampling.NEAREST)
    (code,) = zxingcpp.read_barcodes(seen, try_invert=False)
    assert code.text == scene.notice.qr
    side = code.position.top_right.x - code.position.top_left.x
    assert side >= 3 * 2 * (17 + 4 * int(code.extra["Version"]))  # two pixels a module, or more
    assert len(shown) == (1 if panel.size[0] >= 240 else 2)


def test_a_code_is_never_dimmed():
    with rig(board("whisplay")) as wired:
        screen = Screen(wired.panel, dim_after=1)
        screen.set_brightness(0.1)
        screen.show(scene_for("Juno"))
        assert screen._plan(screen._active_at + 2)[1] == 1
