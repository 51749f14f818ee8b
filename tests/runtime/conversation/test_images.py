import io

import PIL.Image
import pytest

from runtime.conversation import images
from runtime.errors import TooLargeError


def saved(kind, **options):
    PIL.Image.new("RGB", (800, 800)).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_the_limit_on_pixels_follows_what_each_decoder_holds(monkeypatch):
    monkeypatch.setattr(images, "LONGEST_SIDE", 90)
    monkeypatch.setattr(images, "MAX_DECODED_PIXELS", 20_000)
    assert images.take_image(saved("JPEG")).media_type == "image/jpeg"
    with pytest.raises(TooLargeError):
        images.take_image(saved("JPEG", progressive=True))
    monkeypatch.setattr(images, "MAX_DECODED_PIXELS", 800 * 800)
    monkeypatch.setattr(images, "MAX_WEBP_PIXELS", 400 * 800)
    with pytest.raises(TooLargeError, match="WebP"):
        images.take_image(saved("WEBP"))
