"""A task as Markdown with YAML front matter. Blocking, since the first call imports the parser."""

import re
import sys
from collections.abc import Mapping
from datetime import datetime, tzinfo
from itertools import accumulate
from typing import TYPE_CHECKING, Any, get_args
from unicodedata import normalize

from body.felt.energy import Energy, Momentum, Nature, Task
from device.ownerfile import suggest
from runtime.base.errors import InvalidInputError

if TYPE_CHECKING:
    from yaml import Node

MAX_FRONT_MATTER = 8192  # characters
MAX_TITLE = 200
MAX_NESTING = MAX_TITLE  # the parser's time grows as its square
EMPTY = "---\n---\n"

_FRONT = re.compile(r"\s*---[^\S\n]*\n(.*?)^[^\S\n]*(?:---|\.\.\.)[^\S\n]*$", re.DOTALL | re.M)
_STATUSES = ("open", "done", "dropped")


def one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def parse(text: str, name: str, modified: float, zone: tzinfo | None) -> Task | None:
    """None for a task that is closed. The file's name and time stand in for missing fields."""
    front = _front(text)
    fields = {key: value.value for key, (_, value) in _entries(front[1]).items()}

    def field(key: str) -> str:
        if not isinstance(value := fields.get(key, ""), str):
            raise InvalidInputError(f"{key} is not plain text. Put it in quotes.")
        return one_line(value)

    def choice(key: str, choices: tuple[str, ...], default: str = "") -> Any:
        word = normalize("NFKC", field(key)).strip("“”‘’. ").lower() or default
        if word not in choices:
            problem = f'{key} "{word[:40]}" is not a choice' if word else f"{key} is missing"
            raise InvalidInputError(f"{problem}. {suggest(word, choices)}")
        return word

    if choice("status", _STATUSES, "open") != "open":
        return None
    heading = re.search(r"^#+ +(.+)", text[front.end() :], re.MULTILINE)
    return Task(
        (field("title") or one_line(heading[1] if heading else name))[:MAX_TITLE],
        field("source")[:MAX_TITLE] or "owner",
        choice("nature", get_args(Nature)),
        choice("energy", get_args(Energy)),
        choice("momentum", get_args(Momentum), "hot"),
        _time(field("touched"), zone) if field("touched") else modified,
    )


def revise(text: str, changes: Mapping[str, str]) -> str:
    """Set these fields. The body, other fields and comments stay as the owner wrote them."""
    import yaml

    front = _front(text)
    matter = front[1]
    for key, value in changes.items():
        line = yaml.safe_dump({key: value}, allow_unicode=True, width=sys.maxsize).rstrip("\n")
        entries = _entries(matter)
        if key in entries:
            start, end = entries[key][0].start_mark.index, entries[key][1].end_mark.index
            end = start + len(matter[start:end].rstrip())
            matter = matter[:start] + line + matter[end:]
        else:
            indent = min((name.start_mark.column for name, _ in entries.values()), default=0)
            matter += f"{' ' * indent}{line}\n"
    _entries(matter)  # never write what could not be read back
    return text[: front.start(1)] + matter + text[front.end(1) :]


def _front(text: str) -> re.Match[str]:
    if not (front := _FRONT.match(text[:MAX_FRONT_MATTER])):
        raise InvalidInputError(
            "it has no front matter, or over 8 KB of it. "
            "Begin with nature: and energy: between two lines of ---."
        )
    return front


def _entries(matter: str) -> "dict[str, tuple[Node, Node]]":
    """Only composed, so that every value stays text and no tag or alias is acted on."""
    import yaml

    steps = (1 if it in "[{" else -1 for it in re.findall(r"[][{}]", matter))
    if max(accumulate(steps), default=0) > MAX_NESTING:
        raise InvalidInputError(f"the front matter has over {MAX_NESTING} brackets open at once.")
    try:
        root = yaml.compose(re.sub(r"[^\S\n]", " ", matter), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1} of it" if mark else ""
        raise InvalidInputError(
            f"the front matter is not valid YAML{where}. "
            "Write key: value, with quotes around a value that has a colon or a bracket."
        ) from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InvalidInputError("the front matter has no fields. Write one key: value a line.")
    entries: dict[str, tuple[Node, Node]] = {}
    for name, value in root.value:
        if isinstance(name, yaml.ScalarNode):
            if (key := one_line(name.value).lower()) in entries:
                raise InvalidInputError(f"{key[:40]} is set twice. Keep one.")
            entries[key] = name, value
    return entries


def _time(text: str, zone: tzinfo | None) -> float:
    try:
        time = datetime.fromisoformat(text.upper().replace("/", "-"))
        return time.replace(tzinfo=time.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        raise InvalidInputError(
            "touched is not a date. Write it as 2027-03-28 or 2027-03-28 14:00."
        ) from None
