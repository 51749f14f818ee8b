import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.voice.sentences import LONGEST_PIECE, MOST_CHARACTERS, Sentences


def pieces(chunks):
    sentences = Sentences()
    return [piece for chunk in chunks for piece in sentences.feed(chunk)] + sentences.flush()


def test_a_runaway_reply_is_cut_no_further_than_anyone_could_listen():
    said = pieces(["and so on " * 3000] * 270)
    assert 0.99 * MOST_CHARACTERS < len(" ".join(said)) <= MOST_CHARACTERS


def test_r6_markdown_is_said_as_words_with_a_pause_a_line():
    reply = "## Plan\n1. **Pack** a coat 🧥\n- see [the map](map.html)"
    assert pieces([reply]) == ["Plan", "1. Pack a coat", "see the map"]


def test_r7_abbreviations_do_not_cut_and_the_first_sentence_goes_early():
    sentences = Sentences()
    reply = "Dr. Oak opens at 9 a.m. on weekdays. Bring ID, e.g. a passport."
    sent = {word: ready for word in reply.split() if (ready := sentences.feed(word + " "))}
    assert sent == {
        "weekdays.": ["Dr. Oak opens at 9 a.m. on weekdays."],
        "passport.": ["Bring ID, e.g. a passport."],
    }


def test_r8_numbers_split_across_chunks_stay_whole():
    chunks = ["It weighs 1,204.", "75 kg at -3", ".5 °C."]
    assert pieces(chunks) == ["It weighs 1,204.75 kg at -3.5 °C."]


@pytest.mark.parametrize(
    "marked",
    [
        "Hello! |How are you? |Fine.",
        "It opens at 9 a.m. |Come early.",
        "J. K. Rowling met Mrs. Smith on Jan. 5 at No. 10.",
        "No. |It is 42. |So am I. |Good.",
        "Er kommt am 3. Oktober, z. B. mit Prof. Weiß. |Gut.",
        "Es ist Montag, 5. Mai. |Es sind 5. |Mach mit.",
        "He joined the U.S. Army. |Good.",
        "Это г. Москва. |Да.",
        "La Sra. García llegó. |¿Vienes?",
        '"Really?" she asked. |"Yes." |Then he left.',
        "Well... maybe not. |Wait… |Yes.",
        "你好。|今天3.5度！|好吗？",
        "नमस्ते। |आप कैसे हैं?",
        "كيف حالك؟ |بخير.",
        "Use node.js v1.2.3 or so. |Done.",
    ],
)
def test_cuts_fall_at_the_marks(marked):
    assert pieces(marked.replace("|", "")) == [piece.strip() for piece in marked.split("|")]


@pytest.mark.parametrize(
    "code",
    [
        "\n```python\nprint('a. B')\n```\n",
        "\r\n  ~~~\r\nx = 1\r\n  ~~~\r\n",
        "\n````md\n```\ninner\n```\n````\n",
        "\n\n    x = f(1). Y\n\n\treturn x\n",
        " ```sh\nls\n```\n",
        "\n```f(x)```\n",
        "\n```\n" + "long " * 200 + "\n```\n",
        "\n---\n|---|:-:|\n🎉\n",
    ],
)
def test_code_and_decoration_are_not_spoken(code):
    assert pieces(f"Try this:{code}Done.") == ["Try this:", "Done."]


def test_an_unclosed_fence_ends_with_its_reply():
    sentences = Sentences()
    assert sentences.feed("```\ncode") + sentences.flush() == []
    assert sentences.feed("Next. ") == ["Next."]


def test_a_full_stop_that_needs_no_space_goes_at_once():
    sentences = Sentences()
    assert sentences.feed("「好。") == ["「好。"]
    assert sentences.feed("」走吧。") == ["走吧。"]


@pytest.mark.parametrize(
    "marked",
    [
        "If you leave within the hour, |you will make it, with time to spare. |Then rest, and eat.",
        "Well, yes, that works.",
        "It was signed in Lisbon on May 25, 2026, by both.",
        "Take the tram (the old yellow one, not the new) today.",
        "如果你现在就从家里出发，|应该来得及，别担心。",
    ],
)
def test_only_a_first_clause_that_is_long_enough_goes_early(marked):
    assert pieces(marked.replace("|", "")) == [piece.strip() for piece in marked.split("|")]


@pytest.mark.parametrize(
    ("so_far", "whole"),
    [
        ("Hello there.", True),
        ("Is it raining?", True),
        ("It weighs 1,204.", False),
        ("Ask Dr.", False),
        ("It opens at 9 a.", False),
        ("See https://example.", False),
        ("Run `ls.", False),
        ("No stop yet", False),
    ],
)
def test_r7_r8_a_stalled_stream_gives_up_only_a_sentence_that_is_surely_whole(so_far, whole):
    sentences = Sentences()
    assert sentences.feed(so_far) + sentences.settle() == [so_far] * whole
    if not whole:
        assert sentences.feed("5 More") + sentences.flush() == pieces([so_far, "5 More"])


def test_a_run_on_is_cut_at_a_clause_and_loses_nothing():
    reply = "and then we carried 1,204.75 kg up the hill, " * 20
    said = pieces([reply])
    assert all(piece.endswith("hill,") and len(piece) <= LONGEST_PIECE for piece in said)
    assert " ".join(said) == reply.strip()


@pytest.mark.parametrize(
    "link", ["[the map](https://a.example/{})", "the map https://a.example/{}"]
)
def test_no_part_of_a_long_address_is_spoken(link):
    assert " ".join(pieces([f"See {link.format('x1/' * 300)} today."])) == "See the map today."


@pytest.mark.parametrize(
    "unit", ["a", "1", "[a", "](", "*a", "_", "`", "Dr. ", "1. ", " ", "<a b="]
)
def test_hostile_text_never_piles_up(unit):
    assert all(len(piece) <= LONGEST_PIECE for piece in pieces([unit * 5000]))


TOKENS = ["Dr", "a.m", "One", "two " * 30, "3", "```", "](", "https://a", *". \n*`[。!🧥"]


@given(st.lists(st.sampled_from(TOKENS) | st.text(max_size=3), max_size=80))
def test_the_split_of_the_stream_makes_no_difference(chunks):
    whole = "".join(chunks)
    assert pieces(chunks) == pieces([whole]) == pieces(whole)


def test_what_a_list_indents_is_not_code():
    reply = "1. Pack\n    - a coat\n\n    It is cold.\n\n        pack(coat)\nGo."
    assert pieces([reply]) == ["1. Pack", "a coat", "It is cold.", "Go."]
