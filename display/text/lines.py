"""Text broken into lines by measured width."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from PIL import Image

from display.text.glyphs import Font, find, glyph
from display.text.order import clusters, is_right_to_left, join_letters, visual

_NEVER_FIRST = frozenset("、。，．！？：；）」』】〉》ー々ゃゅょっャュョッ.,!?:;)")
_NEVER_LAST = frozenset("（「『【〈《(")
_BLANK_LETTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_MOST_MARKS = 3  # on one letter
JOINER = "…"  # ends a verbatim line that does not end at a space


class Line(NamedTuple):
    text: str  # in reading order
    font: Font
    right_to_left: bool
    width: int
    ascent: int
    height: int


def _unseen(char: str) -> bool:
    return (
        unicodedata.category(char) in ("Cc", "Cf")
        or char in _BLANK_LETTERS
        or unicodedata.name(char, "").startswith(("VARIATION SEL", "EMOJI MODIFIER"))
    )


def plain(text: str) -> str:
    """For reading: no control characters, and no runs of space."""
    kept = "".join(char for char in text if char.isspace() or not _unseen(char))
    rows = (" ".join(row.split()) for row in unicodedata.normalize("NFC", kept).splitlines())
    return "\n".join(filter(None, rows))


def exact(text: str, font: Font) -> str:
    """For consent: whatever would not be seen is spelled out."""

    def spell(place: int, char: str) -> str:
        if char == "\n":
            return "↵\n"
        hidden = _unseen(char) or (char.isspace() and char != " ") or not find(char, font)
        return f"‹U+{ord(char):04X}›" if hidden or place > _MOST_MARKS else char

    spelled = (spell(*each) for cell in clusters(text) for each in enumerate(cell))
    return "".join(spelled).removesuffix("\n")


def measure(text: str, font: Font) -> int:
    return sum(glyph(char, font).advance for char in text)


def _may_break(before: str, after: str) -> bool:
    if before == " ":
        return True
    if after == " " or after in _NEVER_FIRST or before in _NEVER_LAST:
        return False
    return any(unicodedata.east_asian_width(char) in "WF" for char in (before, after))


def _break(paragraph: str, font: Font, width: int, joiner: str) -> Iterator[str]:
    width -= measure(joiner, font)
    cells = clusters(paragraph)
    widths = [measure(cell, font) for cell in cells]
    start = gap = slash = 0
    for index, cell in enumerate(cells):
        if index and _may_break(cells[index - 1][0], cell[0]):
            gap = index
        elif index and (cells[index - 1] in "/-_" or (cells[index - 1] == "." and cell.isalpha())):
            slash = index
        # One space may hang past the edge, where it does not show.
        hangs = cell == " " and index > 0 and cells[index - 1] != " "
        while index > start and not hangs and sum(widths[start : index + 1]) > width:
            end = next(at for at in (gap, slash, index) if at > start)
            yield "".join(cells[start:end]).removesuffix(" ") + ("" if end == gap else joiner)
            start = end
    yield "".join(cells[start:])


def _line(text: str, font: Font, right_to_left: bool) -> Line:
    glyphs = [glyph(char, font) for char in text]
    ascent = max([round(font.size * 0.82), *(-each.top for each in glyphs)])
    descent = max([round(font.size * 0.2), *(each.top + each.mask.height for each in glyphs)])
    return Line(text, font, right_to_left, measure(text, font), ascent, ascent + descent)


@lru_cache(maxsize=64)
def wrap(text: str, font: Font, width: int, verbatim: bool = False) -> tuple[Line, ...]:
    """Lines of at most `width` pixels. `verbatim` spells out what `plain` would drop."""
    lines = []
    for paragraph in (exact(text, font) if verbatim else plain(text)).splitlines():
        backward = is_right_to_left(paragraph)
        lines += [
            _line(row, font, backward)
            for row in _break(join_letters(paragraph), font, width, JOINER if verbatim else "")
        ]
    return tuple(lines)


@lru_cache(maxsize=32)
def picture(line: Line) -> Image.Image:
    """The line as a mask, with a margin each side for glyphs that overhang."""
    x = line.font.size
    mask = Image.new("L", (line.width + 2 * x, line.height))
    for char in visual(line.text, line.right_to_left):
        each = glyph(char, line.font)
        mask.paste(255, (x + each.left, line.ascent + each.top), each.mask)
        x += each.advance
    return mask
