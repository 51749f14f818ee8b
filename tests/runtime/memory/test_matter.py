import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.errors import InvalidInputError
from runtime.memory.matter import Matter


@pytest.mark.parametrize(
    ("matter", "text", "rest"),
    [
        ("Ana", "A banana. Ana's here! Good.", "A banana. (forgotten) Good."),
        ("ines", "- INÊS sings\n- Tea\n", "- (forgotten)\n- Tea\n"),
        ("Dr Voss", "One. I saw Dr. Voss. Two.", "One. (forgotten) Two."),
        ("Voss", "One. I saw Dr. Voss. Two.", "One. (forgotten) Two."),
        ("Rua Nova", "I live in rua\nnova now.", "(forgotten)\n(forgotten)"),
        ("vossberg", "title: myVossberg2\nnature: desire", "title: (forgotten)\nnature: desire"),
        ("4711", "PIN 4711. Order 147112.", "(forgotten) Order 147112."),
        ("小白", "你好。我的猫叫小白。再见。", "你好。(forgotten)再见。"),
        ("Ana", "我叫Ana。", "(forgotten)"),
        ("forgotten", "Long forgotten.", "(…)"),
    ],
)
def test_the_sentences_that_name_it_go(matter, text, rest):
    assert Matter(matter).out_of(text) == rest


@given(st.lists(st.sampled_from(["Dr", "voss", "VÓSS", ".", " ", "\n", "- ", "x", "。", "a: "])))
def test_nothing_of_it_is_left_and_other_text_is_untouched(pieces):
    matter, text = Matter("dr voss"), "".join(pieces)
    assert not matter.is_in(rest := matter.out_of(text))
    assert (rest == text) != matter.is_in(text)


def test_other_encodings_are_searched_and_noise_is_not_taken_for_a_short_name():
    for encoding in ("utf-16", "utf-8-sig", "latin-1"):
        assert Matter("Conceição").is_in_bytes("É a Conceição\r\n".encode(encoding))
    assert not Matter("Al").is_in_bytes(random.Random(1).randbytes(200_000))


@pytest.mark.parametrize("matter", ["", " * ", "a", "x" * 201])
def test_a_matter_that_names_nothing_is_refused(matter):
    with pytest.raises(InvalidInputError, match="2 to 200"):
        Matter(matter)


def test_a_long_run_of_dots_is_passed_over():
    dots = "." * 300_000  # minutes of work, if each dot began a new search
    assert Matter("Ana").out_of(f"Ana. {dots}x") == f"(forgotten) {dots}x"
