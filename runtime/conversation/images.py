"""Take in a picture: check that it is one, and bring it to a size that every provider accepts."""

import io
import re
import threading

import PIL.Image
import PIL.ImageOps

from runtime.conversation.blocks import Image
from runtime.errors import InvalidInputError, TooLargeError
from runtime.limits import IMAGE_BYTES

MAX_DECODED_PIXELS = 16_000_000  # up to 160 MB while it is scaled
MAX_WEBP_PIXELS = 8_000_000  # its decoder holds twice as many copies
LONGEST_SIDE = 1568  # providers scale larger ones down themselves
KEPT_BYTES = 1024 * 1024  # it is sent again with every request

_TOO_MANY_PIXELS = "The image has more than 16 million pixels (8 as WebP). Scale it down."
_SEGMENT = re.compile(rb"\xff[^\x00\x01\xd0-\xd9\xff]")  # a JPEG marker that a length follows
_SCAN = b"\xff\xda"
_one_at_a_time = threading.Lock()


def take_image(data: bytes) -> Image:
    """Blocking."""
    if len(data) > IMAGE_BYTES:
        raise TooLargeError("The image is larger than 10 MB. Send a smaller one.")
    try:
        with (
            _one_at_a_time,
            PIL.Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "GIF", "WEBP")) as picture,
        ):
            small = max(picture.size) <= LONGEST_SIDE and len(data) <= KEPT_BYTES
            _prepare(picture, data)
            picture.load()  # a broken picture in the history would fail every later request
            if small and picture.format in ("JPEG", "PNG") and not picture.getexif():
                return Image(f"image/{picture.format.lower()}", data)
            return _redrawn(picture)
    except PIL.Image.DecompressionBombError:
        raise TooLargeError(_TOO_MANY_PIXELS) from None
    except (OSError, ValueError, SyntaxError):
        raise InvalidInputError("That is not a whole JPEG, PNG, GIF or WebP image.") from None


def _prepare(picture: PIL.Image.Image, data: bytes) -> None:
    """A JPEG can be decoded small, but one of several scans is held whole all the same."""
    whole, scale = picture.width * picture.height, min(1.0, LONGEST_SIDE / max(picture.size))
    picture.draft("RGB", (int(picture.width * scale) + 1, int(picture.height * scale) + 1))
    held = whole if _has_several_scans(picture, data) else picture.width * picture.height
    if held > (MAX_WEBP_PIXELS if picture.format == "WEBP" else MAX_DECODED_PIXELS):
        raise TooLargeError(_TOO_MANY_PIXELS)


def _has_several_scans(picture: PIL.Image.Image, data: bytes) -> bool:
    """Pillow tells of a progressive JPEG, but not of one that has a scan for each colour."""
    if picture.format not in ("JPEG", "MPO"):
        return False
    at = 0
    while (found := _SEGMENT.search(data, at)) and found[0] != _SCAN:
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
    colours = int.from_bytes(data[found.end() + 2 : found.end() + 3]) if found else 0
    return "progressive" in picture.info or colours < len(picture.getbands())


def _redrawn(picture: PIL.Image.Image) -> Image:
    """Upright, on white, and without the camera's record of where it was taken."""
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = PIL.ImageOps.exif_transpose(picture).convert("RGBA")
    flat = PIL.Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    out = io.BytesIO()
    flat.save(out, "JPEG", quality=88)
    return Image("image/jpeg", out.getvalue())
