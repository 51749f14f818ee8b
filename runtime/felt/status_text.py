"""The felt state as one screen of plain text, within 80 by 24."""

from itertools import zip_longest
from textwrap import wrap
from typing import Any

WIDTH = 79
_COLUMN = 41
_BAR = 12


def status_text(felt: dict[str, Any]) -> str:
    """From the JSON of GET /api/felt."""
    mood, atmosphere = felt["mood"], felt["atmosphere"]
    surroundings = atmosphere["name"] + (" (chosen)" if atmosphere["explicit"] else " atmosphere")
    last = felt["last_contact"]
    contact = "no contact yet" if last is None else f"contact {_ago(last)}"
    left = [
        "MOOD",
        _signed("valence", mood["valence"]),
        _row("arousal", mood["arousal"]),
        _row("confidence", mood["confidence"]),
        "EMOTIONS",
        *(_row(name, level) for name, level in felt["emotions"].items()),
        "NEEDS",
        *(_row(name, level) for name, level in felt["needs"].items()),
    ]
    right = [
        "PRESSURE",
        *(_row(name, level, f"{level:4.0%}") for name, level in felt["pressure"].items()),
        "",
        "ENERGY",
        *(_tally(name, count) for name, count in felt["energy"].items()),
        "",
        f"{'THE OWNER MAY NEED':<37}sure",
        *(
            f"{_row(need, level)} {felt['user_need_grounds'][need]['confidence']:4.0%}"
            for need, level in felt["user_needs"].items()
        ),
        *_broken(felt["broken_tasks"]),
    ]
    lines = [
        " · ".join([mood["name"].capitalize(), felt["posture"], surroundings, contact]),
        *[*wrap(f"Why: {mood['why']}", WIDTH), "─" * WIDTH][:2],  # a long why takes the rule's line
        *(f"{a:<{WIDTH - _COLUMN}}{b}" for a, b in zip_longest(left, right, fillvalue="")),
    ]
    return "\n".join(_fit(line.rstrip()) for line in lines)


def _label(name: str) -> str:
    return f"  {name.replace('_', ' '):<17}"


def _row(name: str, level: float, figure: str = "") -> str:
    return f"{_label(name)}{'█' * round(level * _BAR):·<{_BAR}} {figure or f'{level:.2f}'}"


def _signed(name: str, level: float) -> str:
    """Grows either way from the middle."""
    half = _BAR // 2
    below, above = ("█" * round(max(side, 0) * half) for side in (-level, level))
    return f"{_label(name)}{below:·>{half}}{above:·<{half}} {level:+.2f}"


def _tally(name: str, count: int) -> str:
    return f"{_label(name)}{'■' * min(count, _BAR):<{_BAR}} {count:4}"


def _ago(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def _broken(files: dict[str, str]) -> list[str]:
    # A file's name may hold anything, and its width on a terminal is known only if it is ASCII.
    return [f"BROKEN TASK FILES: {len(files)}", f"  {ascii(min(files))[1:-1]}"] if files else []


def _fit(line: str) -> str:
    return line if len(line) <= WIDTH else f"{line[: WIDTH - 1]}…"
