import re
from functools import partial

import pytest
from rich.color import Color

from body.felt.atmosphere import PRESETS
from runtime.cli.chat.look import Look, legible, luminance
from runtime.cli.chat.prose import Flow

REPLY = """# Plan

Some **bold words that run on past the end of a line** and *a slanted run of them too*, 2 * 3.
See [the map](https://example.org/map) and `a_call(x)`.

1. One

2. Two
   - inside

```python
def f():

    return {
    }
```

| Train | Leaves |
|---|---|
| a | 9:11 |
| a much longer name | 10:41 |

> 明日は雨です。傘を持って行ってください。明日は雨です。

<b>The end</b>"""


def written(pieces, widths=(40,)):
    look, lines = Look(), []
    flow = Flow(lambda content: look.lines(content, width))
    for index, piece in enumerate(pieces):
        width = widths[index * len(widths) // len(pieces)]
        flow.add(piece)
        lines += flow.advance()[0]
    return [line.plain for line in lines + flow.finish()]


@pytest.mark.parametrize("size", [1, 7, 60])
def test_a_reply_in_pieces_reads_as_it_does_whole(size):
    whole = written([REPLY])
    assert written([REPLY[at : at + size] for at in range(0, len(REPLY), size)]) == whole
    assert whole[0] == "Plan" and whole[-1] == "<b>The end</b>"
    assert "https://example.org/map" in "".join(whole)


@pytest.mark.parametrize("widths", [(70, 25), (25, 70)])
def test_a_resize_inside_a_paragraph_loses_no_word(widths):
    words = [f"w{number}" for number in range(80)]
    assert list(dict.fromkeys(" ".join(written([f"{w} " for w in words], widths)).split())) == words


def test_a_narrow_table_loses_no_letter():
    assert "".join(written([f"| a | b |\n|-|-|\n| {'x' * 90} | y |"])).count("x") == 90


def test_settled_lines_do_not_wait_for_the_end_of_their_block():
    flow = Flow(partial(Look().lines, width=40))
    flow.add("```\n" + "code\n" * 50)
    assert len(flow.advance()[0]) == 49


def test_entities_cannot_become_control_characters():
    assert not re.search("[\x1b\r\x0c\x9b]", "".join(written(["a&#27;[2J&#13;&#12;&#155;b"])))


@pytest.mark.parametrize("air", PRESETS.values(), ids=PRESETS)
def test_colours_stand_out_on_white_and_on_black(air):
    for colour in map(legible, (air.primary, air.secondary)):
        nearest_of_256 = Color.from_rgb(*colour).downgrade(2).get_truecolor()
        for shown, least in ((colour, 3.8), (nearest_of_256, 2.7)):
            light = luminance(shown) + 0.05
            assert min(1.05 / light, light / 0.05) >= least
