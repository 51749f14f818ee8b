import pytest

from body.actions import MODE_QUESTIONS
from body.keyboard import TITLES
from body.language import _, speaking
from display.renderer import Renderer
from display.text.lines import wrap

ASKED = (
    *MODE_QUESTIONS.values(),
    *(question for question, _preview in TITLES.values()),
    *("Power off?", "Restart?", "Dictate?", "May I?", "Budget used up", "Open console?"),
)


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "zh"])
def test_what_is_asked_stands_whole_on_the_reference_screen(language):
    layout = Renderer((128, 128), "RGB", 0).layout
    with speaking(language):
        titles = [_(title) for title in ASKED]
    assert [each for each in titles if wrap(each, layout.small, layout.title.width)[1:]] == []
