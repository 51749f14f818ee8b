"""docs/boards.md stays true to the profiles, and docs/body.md to the haptic words."""

import re
from pathlib import Path

import pytest

from device.boards import SHIPPED, load_board
from device.boards.wiring import pin_claims
from device.haptics import VOCABULARY
from device.sim.pins import mock_pins
from tests.support.boards import shipped

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "boards.md").read_text()


def section(name):
    """The config.txt lines of a board, and the cells of its wiring table."""
    lines, rest = re.search(rf"```ini\n# {name}\n(.*?)```(.*?)\n## ", PAGE, re.DOTALL).groups()
    rows = re.findall(r"^\| (\d.*) \|$", rest, re.MULTILINE)
    return tuple(lines.splitlines()), [[cell.strip() for cell in row.split("|")] for row in rows]


@pytest.mark.parametrize("name", SHIPPED)
def test_config_lines_and_pins(name):
    lines, rows = section(name)
    assert lines == shipped(name).config_txt
    assert [(int(row[0]), row[1]) for row in rows] == sorted(pin_claims(shipped(name)))


def test_header_positions():
    rows, pins = section("reference")[1], mock_pins()
    assert [int(row[2]) for row in rows] == [pins.pin(int(row[0])).info.number for row in rows]


def test_the_example_loads(tmp_path):
    (tmp_path / "tin.toml").write_text(re.search(r"```toml\n(name.*?)```", PAGE, re.DOTALL)[1])
    assert load_board("tin.toml", tmp_path).board.haptics.pin == 12


def test_the_vocabulary():
    page = (DOCS / "body.md").read_text()
    listed = dict(re.findall(r"^\| `(\w+)` \| (\d) \|", page, re.MULTILINE))
    assert listed == {name: str(pattern.priority) for name, pattern in VOCABULARY.items()}
