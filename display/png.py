"""A frame as a PNG file."""

import io

from PIL import Image


def png(picture: Image.Image) -> bytes:
    out = io.BytesIO()
    out.name = "frame.png"  # given a format in place of a name, Pillow imports four more plugins
    picture.save(out, compress_level=1)
    return out.getvalue()
