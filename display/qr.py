"""A notice with a code to scan. Where both do not fit, the code and the words take turns."""

from functools import lru_cache

import segno
from PIL import Image

from display.art.inks import WHITE
from display.clock import Clock
from display.layout import Box, Layout
from display.scene import Notice
from display.text.lines import Line, wrap
from display.words import height, middle, paginate, shorten, write

QUIET = 4  # modules of white all round, as the standard asks
# On 64 rows that would leave one pixel a module, which a camera finds harder than a thin margin.
THIN_QUIET = 1.5
ROOMY = 4  # pixels a module from which the code can share the screen
TURN_SECONDS = 6.0


def draw_code(notice: Notice, layout: Layout, clock: Clock, since: float) -> Image.Image:
    views = _views(notice, layout)
    return views[clock.count(TURN_SECONDS, since) % len(views) if len(views) > 1 else 0].copy()


@lru_cache(maxsize=1)
def _views(notice: Notice, layout: Layout) -> list[Image.Image]:
    width, rows = layout.size
    code = _modules(notice.qr)
    margin = layout.card.left - layout.unit * 3
    page = Box(margin, 2 * layout.unit, width - margin, rows - 2 * layout.unit)
    title = wrap(shorten(notice.title), layout.font, page.width)
    lines = title + wrap(shorten(notice.text), layout.small, page.width)
    padded = code.width + 2 * QUIET

    scale = min(width, page.height - height(lines) - 4 * layout.unit) // padded
    if scale >= ROOMY:
        side = padded * scale
        top = (rows - side - height(lines) - 2 * layout.unit) // 2
        image = _words(layout, page._replace(top=top + side), list(lines))
        _paste(image, code, Box((width - side) // 2, top, (width + side) // 2, top + side), scale)
        return [image]

    side = min(width, rows)
    scale = max(side // padded, min(int(side / (code.width + 2 * THIN_QUIET)), 2), 1)
    image = Image.new("RGB", layout.size)
    across = min(padded * scale, width)
    down = min(across, rows)
    left, top = (width - across) // 2, (rows - down) // 2
    _paste(image, code, Box(left, top, left + across, top + down), scale)
    large = title + wrap(shorten(notice.text), layout.font, page.width)
    pages = paginate(large if height(large) <= page.height else lines, page.height)
    return [view for each in pages for view in (image, _words(layout, page, each))]


def _modules(text: str) -> Image.Image:
    matrix = segno.make_qr(text, error="l", encoding="utf-8").matrix
    light = bytes(0 if dark else 255 for row in matrix for dark in row)
    return Image.frombytes("L", (len(matrix), len(matrix)), light)


def _paste(image: Image.Image, code: Image.Image, plate: Box, scale: int) -> None:
    side = code.width * scale
    image.paste(WHITE, plate)
    corner = plate.left + (plate.width - side) // 2, plate.top + (plate.height - side) // 2
    image.paste(code.resize((side, side), Image.Resampling.NEAREST), corner)


def _words(layout: Layout, box: Box, lines: list[Line]) -> Image.Image:
    image = Image.new("RGB", layout.size)
    write(image, middle(box, height(lines)), lines, WHITE, centred=True)
    return image
