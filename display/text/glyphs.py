"""One character's picture, from the first bundled font that has it."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from display.text.order import SIGNS_BESIDE

FONTS = Path(__file__).parent.parent / "fonts"
_FACE, _CRISP_FACE = "ClearSans-Medium.ttf", "ClearSans-Regular.ttf"
_IN_NO_FONT = "\U0010ffff"
_UNIFONT_PIXELS = 16  # it is a bitmap font: any smaller and strokes go missing


class Font(NamedTuple):
    size: int
    crisp: bool = False  # no grey, for a one-bit panel


class Glyph(NamedTuple):
    mask: Image.Image
    left: int
    top: int  # from the baseline
    advance: int


@cache
def _open(name: str, size: int) -> ImageFont.FreeTypeFont:
    # The other engine needs a system library, so its output would differ between machines.
    return ImageFont.truetype(FONTS / name, size, layout_engine=ImageFont.Layout.BASIC)


def _trace(char: str, name: str, font: Font) -> Glyph:
    size = (
        font.size
        if name in (_FACE, _CRISP_FACE)
        else max(_UNIFONT_PIXELS, round(font.size / 8) * 8)
    )
    face = _open(name, size)
    mode = "1" if font.crisp else "L"
    sheet = Image.new("L", (size * 4, size * 3))
    draw = ImageDraw.Draw(sheet)
    draw.fontmode = mode
    # Alone, a one-bit glyph can land a pixel off the baseline. A tall one, off the sheet, pins it.
    draw.text((size, size * 2), char + " " * 24 + "Å|", 255, face, anchor="ls")
    advance = round(face.getlength(char, mode))
    if not (box := sheet.getbbox()):
        return Glyph(Image.new("L", (0, 0)), 0, 0, max(advance, round(size * 0.27)))
    mask = sheet.crop(box)
    if name == _CRISP_FACE and advance:  # spaced by its ink, so that no two letters touch
        return Glyph(mask, 0, box[1] - size * 2, mask.width + 1)
    return Glyph(mask, box[0] - size, box[1] - size * 2, advance)


@cache
def _missing(name: str, font: Font) -> Glyph:
    return _trace(_IN_NO_FONT, name, font)


@lru_cache(maxsize=768)
def find(char: str, font: Font) -> Glyph | None:
    if unicodedata.category(char) in ("Cn", "Co", "Cs"):
        return None
    fallback = "unifont.otf" if char <= "\uffff" else "unifont_upper.otf"
    for name in (_CRISP_FACE if font.crisp else _FACE, fallback):
        if (found := _trace(char, name, font)) != _missing(name, font):
            beside = found._replace(left=0, advance=found.mask.width + 1)
            return beside if char in SIGNS_BESIDE else found
    return None


def glyph(char: str, font: Font) -> Glyph:
    return find(char, font) or _missing("unifont.otf", font)
