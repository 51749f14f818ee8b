import io
import struct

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


def in_three_scans(side):
    """A grey JPEG that is not progressive, with a scan for each colour. Pillow writes none."""

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    frame = struct.pack(">BHHB", 8, side, side, 3) + bytes([1, 17, 0, 2, 17, 0, 3, 17, 0])
    one_code = bytes([1, *bytes(16)])
    blocks = bytes((side // 8) ** 2 // 4)  # two zero bits each
    return b"".join(
        [
            b"\xff\xd8" + segment(0xFE, saved("JPEG")),  # as a camera's thumbnail would be
            segment(0xDB, bytes([0, *[1] * 64])) + segment(0xC0, frame),
            segment(0xC4, b"\x00" + one_code + b"\x10" + one_code),
            *(segment(0xDA, bytes([1, colour, 0, 0, 63, 0])) + blocks for colour in (1, 2, 3)),
            b"\xff\xd9",
        ]
    )


def test_a_jpeg_of_several_scans_counts_whole_and_a_phones_photo_does_not(monkeypatch):
    monkeypatch.setattr(images, "LONGEST_SIDE", 90)
    assert images.take_image(in_three_scans(800)).media_type == "image/jpeg"
    monkeypatch.setattr(images, "MAX_DECODED_PIXELS", 20_000)
    with pytest.raises(TooLargeError):
        images.take_image(in_three_scans(800))
    with_a_gain_map = saved("MPO", save_all=True, append_images=[PIL.Image.new("L", (80, 80))])
    assert images.take_image(with_a_gain_map).media_type == "image/jpeg"
