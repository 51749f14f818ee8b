"""Which keys make which character. A keyboard sends positions, and the host's layout does the rest.

These are the PC layouts. A character is listed only if Windows and Linux make it the same way.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

from device.hid.reports import ALTGR, SHIFT, Stroke

# The key codes of the four rows. 0x31 is only on ANSI keyboards, 0x32 and 0x64 only on ISO ones.
POSITIONS = bytes.fromhex(
    "35 1e 1f 20 21 22 23 24 25 26 27 2d 2e"
    "14 1a 08 15 17 1c 18 0c 12 13 2f 30 31"
    "04 16 07 09 0a 0b 0d 0e 0f 33 34 32"
    "64 1d 1b 06 19 05 11 10 36 37 38"
)
WHITESPACE = {"\n": Stroke(0x28), "\t": Stroke(0x2B), " ": Stroke(0x2C)}

# A dead key is written as its combining mark. Here is what each can be put on.
GRAVE, ACUTE, CIRCUMFLEX, DIAERESIS = "\u0300", "\u0301", "\u0302", "\u0308"
VOWELS = "aeiouAEIOU"
ACCENTED = {GRAVE: VOWELS, ACUTE: VOWELS + "yY", CIRCUMFLEX: VOWELS, DIAERESIS: VOWELS + "y"}
BEFORE_SPACE = {GRAVE: "`", CIRCUMFLEX: "^"}


class Keycaps(NamedTuple):
    plain: tuple[str, ...]  # row by row, with a space for a key that gives nothing
    shifted: tuple[str, ...]
    altgr: dict[str, str]  # by the key's plain character


LAYOUTS: dict[str, Keycaps] = {
    "us": Keycaps(
        ("`1234567890-=", "qwertyuiop[]\\", "asdfghjkl;' ", " zxcvbnm,./"),
        ("~!@#$%^&*()_+", "QWERTYUIOP{}|", 'ASDFGHJKL:" ', " ZXCVBNM<>?"),
        {},
    ),
    "uk": Keycaps(
        ("`1234567890-=", "qwertyuiop[] ", "asdfghjkl;'#", "\\zxcvbnm,./"),
        ('¬!"£$%^&*()_+', "QWERTYUIOP{} ", "ASDFGHJKL:@~", "|ZXCVBNM<>?"),
        {"4": "€"},
    ),
    "de": Keycaps(
        (f"{CIRCUMFLEX}1234567890ß{ACUTE}", "qwertzuiopü+ ", "asdfghjklöä#", "<yxcvbnm,.-"),
        (f'°!"§$%&/()=?{GRAVE}', "QWERTZUIOPÜ* ", "ASDFGHJKLÖÄ'", ">YXCVBNM;:_"),
        dict(zip("237890ßqe+<m", "²³{[]}\\@€~|µ", strict=True)),
    ),
    # No ~ or `: they are dead keys on Windows and ordinary ones on Linux.
    "fr": Keycaps(
        ("²&é\"'(-è_çà)=", f"azertyuiop{CIRCUMFLEX}$ ", "qsdfghjklmù*", "<wxcvbn,;:!"),
        (" 1234567890°+", f"AZERTYUIOP{DIAERESIS}£ ", "QSDFGHJKLM%µ", ">WXCVBN?./§"),
        dict(zip("\"'(-_çà)=e$", "#{[|\\^@]}€¤", strict=True)),
    ),
}


@cache
def keymap(layout: str) -> dict[str, tuple[Stroke, ...]]:
    """Every character of a layout with its strokes: one, or a dead key and then another."""
    if layout not in LAYOUTS:
        raise ValueError(f"There is no keyboard layout {layout!r}. Use {', '.join(LAYOUTS)}.")
    caps = LAYOUTS[layout]
    keys: dict[str, Stroke] = {}
    for rows, modifiers in ((caps.plain, 0), (caps.shifted, SHIFT)):
        for character, code in zip("".join(rows), POSITIONS, strict=True):
            keys[character] = Stroke(code, modifiers)
    keys |= {character: Stroke(keys[key].code, ALTGR) for key, character in caps.altgr.items()}
    keys |= WHITESPACE

    strokes: dict[str, tuple[Stroke, ...]] = {}
    for mark in ACCENTED.keys() & keys.keys():
        dead = keys.pop(mark)
        for letter in ACCENTED[mark]:
            strokes[unicodedata.normalize("NFC", letter + mark)] = (dead, keys[letter])
        if mark in BEFORE_SPACE:
            strokes[BEFORE_SPACE[mark]] = (dead, keys[" "])
    return strokes | {character: (stroke,) for character, stroke in keys.items()}
