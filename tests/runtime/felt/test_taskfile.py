from datetime import UTC

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from body.felt.energy import Task
from runtime.base.errors import InvalidInputError
from runtime.felt.taskfile import EMPTY, one_line, parse, revise
from runtime.memory.files import to_text

CLEAN = (
    "---\ntitle: Café rota\nnature: desire\nenergy: generative\ntouched: 1970-01-02\n---\nBody\n"
)
TASK = Task("Café rota", "owner", "desire", "generative", "hot", 86400)


def read(text):
    return parse(text, "name", 7.0, UTC)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        *(
            CLEAN.replace(old, new).encode()
            for old, new in [
                ("\n", "\r\n"),
                ("\n", "\r"),
                ("\n", " \t\n"),
                ("\n", "\n  "),
                (": ", ":\t"),
                (": ", " :\u00a0"),
                ("---\ntitle", "\n\n---\nTitle"),
                ("nature: desire", "NATURE: “Desire”  # mine"),
                ("\nBody\n", ""),
                ("1970-01-02", "1970/01/02 01:00+01:00"),
            ]
        ),
    ],
)
def test_a_file_reads_and_is_revised_alike_however_it_was_saved(data):
    text = to_text("x", data)
    assert read(text) == TASK
    revised = read(revise(text, {"energy": "neutral", "source": "Ana"}))
    assert revised == Task("Café rota", "Ana", "desire", "neutral", "hot", 86400)


def test_the_heading_or_the_name_and_the_files_time_stand_in():
    bare = "---\nnature: desire\nenergy: neutral\n---\n"
    assert (read(bare).title, read(bare).touched) == ("name", 7)
    assert read(f"{bare}\n# Learn Morse\n").title == "Learn Morse"
    assert read("---\nstatus: Done\n---\n") is None


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("---\nBody", "Body", "no front matter"),
        ("desire", "desier", 'Did you mean "desire"'),
        ("energy", "enrgy", "energy is missing"),
        ("Café rota", "a: b", "not valid YAML at line 1"),
        ("Café rota", "[a, b]", "title is not plain text"),
        ("Café rota", "[" * 600, "brackets open"),
        ("Café rota", '"\\UFFFFFFFF"', "not valid YAML"),
        ("Café rota", "x" * 9000, "over 8 KB"),
        ("title", "Nature", "nature is set twice"),
        ("1970-01-02", "2/1/70", "touched is not a date"),
    ],
    ids=lambda text: text[:12],
)
def test_a_broken_file_is_explained(old, new, told):
    with pytest.raises(InvalidInputError, match=told):
        read(CLEAN.replace(old, new))


@given(st.text(max_size=200) | st.sampled_from(["no", "1984", "a\n---\nenergy: x", "*a", "!!x y"]))
def test_a_title_stays_text(given_title):
    title = one_line(given_title) or "x"
    text = revise(EMPTY, {"title": title, "nature": "desire", "energy": "neutral"})
    assert read(text).title == title
    assert next(yaml.safe_load_all(text))["title"] == title


def test_revising_keeps_what_the_owner_wrote():
    text = "---\n# mine\ntitle: |\n  Old\n  one\nsource:\ntags: [a, b] # keep\n---\ntitle: body\n"
    assert revise(text, {"title": "New", "source": "Ana"}) == (
        "---\n# mine\ntitle: New\nsource: Ana\ntags: [a, b] # keep\n---\ntitle: body\n"
    )
