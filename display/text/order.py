"""The order in which a line is drawn: right-to-left text, and vowel signs that go first.

The libraries are imported only when such text is met. Embeddings and overrides never reach them:
`lines` drops those or spells them out, so nothing in a text rearranges what the owner reads.
"""

import re
import unicodedata

# Of Odia, Tamil, Malayalam and Sinhala. The font would draw these over their consonant.
_SIGNS_BEFORE = "\u0b47\u0bc6\u0bc7\u0bc8\u0d46\u0d47\u0d48\u0dd9\u0ddb"
SIGNS_BESIDE = frozenset(_SIGNS_BEFORE + "\u0bbe\u0bd7\u0d3e\u0d57\u0dcf\u0dd8\u0ddf")
_SIGN_IN_PARTS = re.compile("[\u0b48\u0b4b\u0b4c\u0bca-\u0bcc\u0d4a-\u0d4c\u0dda\u0ddc-\u0dde]")
_GOES_FIRST = re.compile(f"(.)([{_SIGNS_BEFORE}])")


def clusters(text: str) -> list[str]:
    """Each character with the marks that sit on it."""
    found: list[str] = []
    for char in text:
        if found and unicodedata.category(char) in ("Mn", "Mc", "Me"):
            found[-1] += char
        else:
            found.append(char)
    return found


def _directions(text: str) -> list[str]:
    return [each for each in map(unicodedata.bidirectional, text) if each in ("L", "R", "AL")]


def join_letters(text: str) -> str:
    """Arabic letters in the forms that connect, and a vowel sign on both sides as its parts."""
    text = _SIGN_IN_PARTS.sub(lambda sign: unicodedata.normalize("NFD", sign[0]), text)
    if "AL" not in _directions(text):
        return text
    from arabic_reshaper import ArabicReshaper

    # Vowel signs stay, and a word's letters are not traded for one sign that few fonts have.
    reshaper = ArabicReshaper({"delete_harakat": False, "ARABIC LIGATURE ALLAH": False})
    return str(reshaper.reshape(text))


def is_right_to_left(text: str) -> bool:
    return _directions(text)[:1] in (["R"], ["AL"])


def visual(line: str, right_to_left: bool) -> str:
    """The line from left to right, in a paragraph of the given direction."""
    line = _GOES_FIRST.sub(r"\2\1", line)
    if not right_to_left and set(_directions(line)) <= {"L"}:
        return line
    from bidi import get_display

    whole = line.encode(errors="replace").decode()  # it takes no lone surrogate
    return str(get_display(whole, base_dir="R" if right_to_left else "L"))
