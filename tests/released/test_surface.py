import re
from pathlib import Path

import pytest

from tests.released.surface import recorded, surface

INTERFACE = Path(__file__).parents[3] / "shared/interface.md"


async def test_nothing_released_has_gone_or_changed_and_all_that_is_new_is_recorded(tmp_path):
    now, released = await surface(tmp_path), recorded()
    gone, new = ("\n".join(sorted(each)) for each in (released - now, now - released))
    assert not gone, f"Released, and now gone or changed. Put it back:\n{gone}"
    assert not new, f"New. If it is to stay for good, run: python -m tests.released.surface\n{new}"


def section(title):
    return INTERFACE.read_text().split(f"## {title}\n")[1].split("\n## ")[0]


def table(title):
    return [row.split(" | ") for row in section(title).splitlines() if row.startswith("| `")]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def promised_commands():
    for names, _ in table("Commands"):
        for usage in quoted(names):
            words = re.match(r"[a-z ]*", usage)[0].split()
            if words[0] == "inro":
                group = words[:2]
            else:
                words = group + words
            name = f"command {' '.join(words)}"
            yield from (f"{name} {it}" for it in (*re.findall(r"--\w+", usage), "--config"))
            yield from (
                f"{name} --state",
                *[f"{name} argument 1"] * bool(re.search("[A-Z]", usage)),
            )


def promised_keys():
    for line in section("Config").splitlines():
        if header := re.match(r"\[(.+?)\]", line):
            prefix = re.sub(r"^(providers|positions)\..*", r"\1.NAME", header[1])
        elif key := re.match(r"(\w+) =", line):
            yield f"config {prefix}.{key[1]}"


def promised_routes():
    for names, _ in table("HTTP"):
        for route, query in re.findall(r"`([A-Z]+ /[^`?]*)([^`]*)`", names):
            yield f"route {route}"
            yield from (f"route {route} ?{name}" for name in re.findall(r"\w+", query))
            yield from (
                f"route {route} takes .{name}"
                for name in re.findall(r'[{ ]"(\w+)"[:,}]', names)
                if name != "talk"
            )


def promised_tools():
    for names, arguments in table("Tools"):
        plain = re.sub(r" \(.*?\)", "", arguments)
        for tool in quoted(names):
            yield from (f"tool {tool} .{name}" for name in quoted(plain))
            for name, choices in re.findall(r"`(\w+)`: ([\w, ]+)", plain):
                yield from (
                    f"tool {tool} .{name} may be {it}" for it in choices.strip().split(", ")
                )
    yield from (f"refusal {it}" for it in re.findall(r"`(\w+)`", section("Tools").split("|")[0]))


@pytest.mark.shared
@pytest.mark.parametrize(
    "promised", [promised_commands, promised_keys, promised_routes, promised_tools]
)
def test_the_record_has_all_that_the_specification_names(promised):
    known = {re.split(": | may be ", item)[0] for item in recorded()} | recorded()
    items = set(promised())
    assert len(items) > 15
    assert sorted(items - known) == []
