"""The rows that stay at the foot of the terminal, and writing above them."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    VSplit,
    Window,
)
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.widgets import SearchToolbar
from rich.console import RenderableType
from rich.text import Text

from runtime.cli.chat.look import Look
from runtime.cli.chat.portrait import COLUMNS, ROWS, portrait

WIDEST = 100
_DEPTHS = {"truecolor": ColorDepth.TRUE_COLOR, "256": ColorDepth.DEPTH_8_BIT}
_METER = 8


class Dock:
    def __init__(self, line: Buffer, keys: KeyBindings, hint: Callable[[], Text]) -> None:
        self.look = Look()
        self.title = ""
        self.felt: dict[str, Any] = {}
        self.growing = Text()  # the line of the transcript that is not finished
        search = SearchToolbar(backward_search_prompt="search: ", ignore_case=True)
        typing = Window(
            BufferControl(line, search_buffer_control=search.control, preview_search=True),
            height=Dimension(min=2, max=8),
            dont_extend_height=True,
            wrap_lines=True,
        )
        prompt = self._rows(lambda: [Text.assemble(("❯", "name"))], width=2)
        hints = ConditionalContainer(self._rows(lambda: [hint()], height=1), ~is_searching)
        beside = HSplit(
            [self._rows(self._status, height=3), VSplit([prompt, typing]), search, hints]
        )
        face = ConditionalContainer(
            self._rows(self._face, width=COLUMNS + 2, height=Dimension(min=ROWS)),
            Condition(self._has_room_for_the_face),
        )
        growing = self._rows(lambda: [self.growing], height=2)
        # Never asking where the cursor is saves round trips, and keeps the dock to its own rows.
        self._output = Vt100_Output.from_pty(sys.stdout)
        self._output.enable_cpr = False
        self.app: Application[None] = Application(
            Layout(HSplit([growing, VSplit([face, beside])]), typing),
            key_bindings=keys,
            output=self._output,
            color_depth=_DEPTHS.get(self.look.colours or "", ColorDepth.DEPTH_4_BIT),
            include_default_pygments_style=False,
            erase_when_done=True,
        )

    def lines(self, content: RenderableType) -> list[Text]:
        return self.look.lines(content, min(self._output.get_size().columns - 1, WIDEST))

    def write(self, lines: Sequence[Text]) -> None:
        """Rows are opened above the dock, which so moves down without being drawn again."""
        self.app.invalidate()
        if not lines:
            return
        out, screen = self._output, self.app.renderer.last_rendered_screen
        rows = [f"{self.look.ansi(line)}\r\n" for line in lines]
        if screen is None or (room := out.get_size().rows - screen.height) < 1:
            self.app.renderer.erase()
            out.write_raw("".join(rows))
        else:
            cursor = screen.get_cursor_position(self.app.layout.current_window)
            out.hide_cursor()
            out.disable_autowrap()  # a terminal may hold a character wider than we do
            out.write_raw("\r")
            out.cursor_up(cursor.y)
            for start in range(0, len(rows), room):
                some = rows[start : start + room]
                reach = screen.height - 1 + len(some)
                out.write_raw("\n" * reach + f"\x1b[{reach}A\x1b[{len(some)}L" + "".join(some))
            out.cursor_down(cursor.y)
            out.cursor_forward(cursor.x)
            out.enable_autowrap()
            out.show_cursor()
        out.flush()

    def shrink(self) -> None:
        """prompt_toolkit keeps the rows that a long message took."""
        screen = self.app.renderer.last_rendered_screen
        if screen and screen.height > ROWS + 2:
            self.app.renderer.erase()

    def _rows(self, lines: Callable[[], list[Text]], **size: Any) -> Window:
        def text() -> ANSI:
            return ANSI("\n".join(map(self.look.ansi, lines())))

        return Window(FormattedTextControl(text), **size)

    def _has_room_for_the_face(self) -> bool:
        rows, columns = self._output.get_size()
        return rows >= 16 and columns >= 64

    def _face(self) -> list[Text]:
        if not (felt := self.felt):
            return []
        mood = (round(felt["mood"][axis], 1) for axis in ("valence", "arousal"))
        coloured = self.look.colours in _DEPTHS
        return portrait(felt["posture"], felt["atmosphere"]["name"], *mood, coloured)

    def _status(self) -> list[Text]:
        title = Text.assemble((self.title, "name"))
        if not (felt := self.felt):
            return [title]
        pressure, energy = max(felt["pressure"].values()), felt["energy"]
        filled = min(round(pressure * _METER), _METER)
        figures = Text.assemble(
            ("pressure ", "quiet"),
            ("━" * filled, "fault" if pressure >= 0.8 else "accent"),
            ("─" * (_METER - filled), "quiet"),
            f" {pressure:.0%}",
            ("   energy ", "quiet"),
            f"+{energy['generative']} −{energy['consumptive']}",
        )
        mood = felt["mood"]["name"].replace("_", " ")
        return [title.append(f"  {mood}").append(f" · {felt['posture']}", "quiet"), figures]
