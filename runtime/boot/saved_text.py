"""The text of a file, as Notepad or TextEdit saved it."""

import re

from device.ownerfile import decode

_RTF = re.compile(r"\\'([0-9a-f]{2})|\\([a-zA-Z]+)(-?\d{1,10})? ?|\\(.)|(.)", re.DOTALL)
_NOT_TEXT = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "*"}
_SIGNS = {
    "par": "\n",
    "line": "\n",
    "\n": "\n",
    "tab": "\t",
    "~": "\u00a0",
    "\\": "\\",
    "{": "{",
    "}": "}",
    "endash": "–",
    "emdash": "—",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
}


def text_of(data: bytes) -> str:
    """Raises UnicodeError."""
    try:
        text = decode(data)
    except UnicodeDecodeError:
        if b"\0" in data:
            raise
        text = decode(data.decode("cp1252").encode())
    return _plain(text) if text.startswith("{\\rtf") else text


def _plain(rtf: str) -> str:
    out: list[str] = []
    groups: list[tuple[bool, int]] = []
    hidden, stand_ins, skip = False, 1, 0
    for code, word, number, sign, letter in _RTF.findall(rtf):
        piece = ""
        if letter == "{":
            groups.append((hidden, stand_ins))
        elif letter == "}":
            hidden, stand_ins = groups.pop() if groups else (True, 1)
        elif (word or sign) in _NOT_TEXT:
            hidden = True
        elif word == "uc":  # how many characters follow each \u, for old readers
            stand_ins = int(number or 1)
        elif word == "u":
            piece, skip = chr(int(number or 0) % 0x10000), stand_ins
        elif word or sign:
            piece = _SIGNS.get(word or sign, "")
        elif skip:
            skip -= 1
        else:
            piece = bytes.fromhex(code).decode("cp1252") if code else letter.strip("\n")
        out.append("" if hidden else piece)
    return "".join(out).encode("utf-16", "surrogatepass").decode("utf-16").replace("\u2028", "\n")
