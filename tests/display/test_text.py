import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from display.layout import layout_for
from display.text import glyphs
from display.text.glyphs import Font, find, glyph
from display.text.lines import JOINER, exact, measure, picture, plain, wrap
from display.text.order import is_right_to_left, join_letters, visual
from tests.display.gallery import PANELS

FONT = Font(13)
RAIN = "明日は雨です。傘を持って行ってください。 Grüße"


def rows(text, width=112, verbatim=False):
    return [line.text for line in wrap(text, FONT, width, verbatim)]


@pytest.mark.parametrize("panel", PANELS)
def test_r26_real_glyphs_wrap_by_width_and_none_is_clipped(panel):
    layout = layout_for(*PANELS[panel])
    letters = set(RAIN) - {" "}
    assert all(find(char, layout.font) for char in letters)
    assert len({glyph(char, layout.font).mask.tobytes() for char in letters}) == len(letters)
    lines = wrap(RAIN, layout.font, layout.caption.width)
    assert len(lines) > 1
    assert "".join(line.text for line in lines).replace(" ", "") == RAIN.replace(" ", "")
    for line in lines:
        left, _, right, _ = picture(line).getbbox()
        assert right - left <= layout.caption.width
        assert not line.text.startswith("。")


@pytest.mark.parametrize("font", [FONT, Font(11, crisp=True), Font(22)])
@pytest.mark.parametrize("char", ["\ue000", "\u0378", "\U00013000", "\ud800"])
def test_r26_a_glyph_that_no_font_has_gets_one_visible_placeholder(char, font):
    assert find(char, font) is None
    assert glyph(char, font) == glyph("\U0010fffd", font)
    (line,) = wrap(char, font, 100)
    assert line.text == char
    assert picture(line).getbbox()


@pytest.mark.parametrize("text", ["Γειά", "Привет", "Việt", "안녕", "שלום", "สวัสดี", "नमस्ते", "🎉"])
def test_other_scripts_have_glyphs(text):
    assert all(find(char, FONT) for char in text)


def test_latin_text_opens_only_the_small_font():
    glyphs._open.cache_clear()
    wrap("Grüße, “friend” – café…", Font(14), 100)
    assert glyphs._open.cache_info().currsize == 1


@given(st.text(max_size=60), st.integers(60, 200))
def test_any_text_fits_and_loses_nothing(text, width):
    lines = wrap(text, FONT, width)
    assert all(line.width <= width for line in lines)
    kept = "".join(line.text for line in lines)
    assert "".join(kept.split()) == "".join(join_letters(plain(text)).split())


def test_words_break_at_spaces_and_paths_at_slashes():
    assert rows("Rain at four, so take the umbrella.") == ["Rain at four, so", "take the umbrella."]
    assert rows("/var/lib/inro/memory/primary")[0].endswith("/")


def test_a_caption_drops_what_cannot_be_seen():
    assert plain(" a\x1b\u202e  b\r\n\r\ne\u0301 ❤\ufe0f") == "a b\né ❤"


@pytest.mark.parametrize(
    "char", "\x00\x1b\t\r\x7f\xa0\u200b\u202e\u2028\u3164\ufe0f\ue000\U000e0041"
)
def test_a_prompt_spells_out_what_cannot_be_seen(char):
    assert exact(f"a{char}b", FONT) == f"a‹U+{ord(char):04X}›b"


def test_a_prompt_shows_line_ends_and_runs_of_space():
    assert rows("a  b\n\nc\n", verbatim=True) == ["a  b↵", "↵", "c↵"]


def test_a_prompt_tells_a_split_word_from_two_words():
    whole, apart = (rows(f"/var/lib/inro/{gap}memory", 100, True) for gap in ("", " "))
    assert whole == [f"/var/lib/inro/{JOINER}", "memory"]
    assert apart == ["/var/lib/inro/", "memory"]


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("אבג דה", "הד גבא"),
        ("אב 12.5% גד!", "!דג 12.5% בא"),
        ("say אב גד now", "say דג בא now"),
        ("אב Inro 2 (גד)", "(דג) Inro 2 בא"),
        ("אָב", "באָ"),
        ("say אָבּ now", "say בּאָ now"),
        ("אב \u0378\ud800", "?\u0378 בא"),
    ],
)
def test_right_to_left_text_is_drawn_in_order(text, drawn):
    assert visual(text, is_right_to_left(text)) == drawn


def test_the_libraries_for_it_are_imported_only_when_it_is_met():
    program = (
        "import sys; from display.text.lines import Font, picture, wrap\n"
        "picture(*wrap('Grüße 雨', Font(13), 99)); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"bidi", "arabic_reshaper"} & set(loaded)


def test_arabic_letters_join():
    assert join_letters("سلام") == "\ufeb3\ufefc\ufee1"
    assert join_letters("بَيت") == "\ufe91\u064e\ufef4\ufe96"


@pytest.mark.parametrize("host", ["10.73.78.1", "10.73.78.17", "127.0.0.1:8484"])
def test_an_address_breaks_at_a_slash_and_not_among_its_numbers(host):
    assert any(host in row for row in rows(f"Open http://{host}/setup or choose Set up."))


@pytest.mark.parametrize(
    ("text", "drawn"),
    [("கொ", "\u0bc6க\u0bbe"), ("കേര", "\u0d47കര"), ("किस", "किस")],
)
def test_a_vowel_sign_stands_beside_its_consonant_where_the_font_has_no_room_over_it(text, drawn):
    assert visual(join_letters(text), False) == drawn


def test_a_vowel_sign_has_a_width_of_its_own_and_stays_on_its_consonants_line():
    font = Font(16)
    width = measure("கை", font)
    assert width > measure("க", font)
    assert [line.text for line in wrap("கைகை", font, 2 * width - 1)] == ["கை", "கை"]
