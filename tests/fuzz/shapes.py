"""What the fuzzers share. FUZZ_CASES sets the cases a test, and lifts the fixed seed."""

import copy
import os
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

CASES = int(os.environ.get("FUZZ_CASES", 0))

cuts = st.lists(st.integers(0, 10_000), max_size=12)
scalars = st.sampled_from([None, True, 0, 1, -1, 0.5, 1e308, 2**64, "", "x", "error", "é\0"])
values = scalars | st.sampled_from([[], {}, [None], ["x"], [[]], [{}], {"x": 1}, {"text": 1}])


def fuzz(*strategies, **named):
    profile = settings(max_examples=CASES or 60, derandomize=not CASES)
    return lambda test: profile(given(*strategies, **named)(test))


def pieces(whole, at):
    edges = [0, *sorted(cut % (len(whole) + 1) for cut in at), None]
    return [whole[start:end] for start, end in pairwise(edges)]


def spelled_from(words, most=30):
    """Mostly the words that the parser looks for, and now and then any character."""
    word = st.sampled_from(words)
    anything = st.characters(codec="utf-8")
    return st.lists(
        st.one_of(word, word.map(str), word.map(str.upper), anything), max_size=most
    ).map("".join)


def _places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from _places(node[key])


@st.composite
def misshapen(draw, document, others=values):
    """A right document with a few values dropped, or swapped for ones of any type."""
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(0, 3))):
        if places := list(_places(document)):
            node, key = places[draw(st.integers(0, 9999)) % len(places)]
            if draw(st.integers(0, 4)):
                node[key] = copy.deepcopy(draw(others))
            else:
                del node[key]
    return document


@st.composite
def damaged(draw, whole, inserts=st.binary(max_size=4)):  # noqa: B008
    """Bytes or text with a few stretches replaced, and perhaps the end lost."""
    for at, lost, new in draw(
        st.lists(st.tuples(st.integers(0, len(whole)), st.integers(0, 4), inserts), max_size=3)
    ):
        whole = whole[:at] + new + whole[at + lost :]
    return whole[: draw(st.none() | st.integers(0, len(whole)))]
