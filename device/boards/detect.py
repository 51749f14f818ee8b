"""Recognise a board without driving a pin."""

import re
from contextlib import closing, suppress
from pathlib import Path

from device.boards.schema import Board
from device.hardware import CARD_IMAGE, LinuxHardware

WHISPLAY_IDS = ("0x0001", "0x0002", "0x0003")  # the original, the Plus and the Joy


def model(root: Path) -> str:
    return _read(root / "proc/device-tree/model")


def is_raspberry_pi(root: Path) -> bool:
    return "Raspberry Pi" in model(root)


def is_card_image(root: Path) -> bool:
    return (root / CARD_IMAGE.relative_to("/")).exists()


def has_whisplay_eeprom(root: Path) -> bool:
    hat = [_read(root / "proc/device-tree/hat" / name) for name in ("vendor", "product_id")]
    return hat[0].lower() == "pisugar" and hat[1] in WHISPLAY_IDS


def detect(root: Path) -> str | None:
    """The shipped profile that fits.

    Pirate Audio's sound card is that of many other DACs, and an SPI panel never answers,
    so neither it nor the Waveshare HAT can be told safely.
    """
    cards = re.findall(r"^\s*\d+ \[(\S+)\s*\]", _read(root / "proc/asound/cards"), re.MULTILINE)
    if "whisplaysound" in cards or has_whisplay_eeprom(root):
        return "whisplay"
    with closing(LinuxHardware(Board("probe"), root / "dev")) as hardware, suppress(OSError):
        hardware.i2c(1).read_byte(0x3C)
        return "adafruit-bonnet"
    # A blank card has the reference build's overlays, and must show its setup code somewhere.
    return "reference" if "sndrpigooglevoi" in cards or is_card_image(root) else None


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").rstrip("\0")
    except OSError:
        return ""
