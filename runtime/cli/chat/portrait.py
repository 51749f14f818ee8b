"""The character that the device draws, close up, in a few cells."""

from functools import lru_cache

from PIL import Image
from rich.text import Text

from body.felt.atmosphere import PRESETS, mix
from body.felt.posture import Posture
from display.art.acting import Cue, act
from display.art.figure import draw_figure
from display.art.inks import BLACK, LIGHTS, ONE_BIT, WHITE, Inks, inks_for
from display.art.pen import Pen
from display.clock import Clock

COLUMNS, ROWS = 16, 6
_UNITS, _ZOOM = 6, 1.09  # drawn six times as large, at a scale that puts each eye on whole pixels
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))  # in Braille's order


@lru_cache(maxsize=16)
def portrait(
    posture: Posture, atmosphere: str, valence: float, arousal: float, coloured: bool
) -> list[Text]:
    """Half blocks where there are 256 colours or more, and otherwise Braille dots."""
    pose = act(posture, Cue(Clock(0), 0, 0, 0.7, valence, arousal))
    # At this size, a tilt, a fine line or a highlight only muddies the features.
    pose = pose._replace(lean=0, stretch=0, lift=0, gaze_x=0, spectacles=0, eye=min(pose.eye, 1))

    def drawn(inks: Inks, across: int) -> Image.Image:
        image = Image.new("RGB", (COLUMNS * _UNITS, ROWS * 2 * _UNITS), inks.plate)
        draw_figure(Pen(image, image.width / 2, 39, _ZOOM), pose, inks)
        return image.reduce(_UNITS // across)

    if coloured:
        inks = inks_for(PRESETS.get(atmosphere, PRESETS["default"]), LIGHTS[posture])
        inks = inks._replace(glint=inks.feature, gold=inks.lacquer, gloss=inks.lacquer)
        picture, cell = _flat(drawn(inks._replace(shade=inks.skin), 1), inks), _half_block
    else:
        inks = ONE_BIT._replace(lacquer=WHITE, gloss=WHITE, lacquer_rim=BLACK, blush=WHITE)
        picture = drawn(inks._replace(glint=BLACK), 2).convert("L").point(lambda grey: grey > 160)
        cell = _dots
    return [Text.assemble(*(cell(picture, x, y) for x in range(COLUMNS))) for y in range(ROWS)]


def _flat(image: Image.Image, inks: Inks) -> Image.Image:
    """In a few inks, which stay clean on a terminal of 256 colours."""
    palette = Image.new("P", (1, 1))
    tones = (part for share in (0, 0.2, 0.55, 1) for part in mix(inks.skin, inks.feature, share))
    palette.putpalette([*tones, *inks.lacquer, *inks.blush])
    flat = image.quantize(palette=palette, dither=Image.Dither.NONE)
    edge = mix(inks.lacquer_rim, inks.feature, 0.45)  # in place of greys, which look like smudges
    flat.putpalette([*inks.skin, *inks.skin, *edge, *inks.feature, *inks.lacquer, *inks.blush])
    return flat.convert("RGB")


def _half_block(picture: Image.Image, x: int, y: int) -> tuple[str, str]:
    upper, lower = picture.crop((x, 2 * y, x + 1, 2 * y + 2)).tobytes().hex(" ", 3).split()
    return "▄", f"#{lower} on #{upper}"


def _dots(picture: Image.Image, x: int, y: int) -> tuple[str, str]:
    lit = (picture.getpixel((2 * x + right, 4 * y + down)) for right, down in _DOTS)
    return chr(0x2800 + sum(1 << bit for bit, on in enumerate(lit) if on)), "accent"
