"""Notices, prompts and the menu."""

import math
from functools import lru_cache
from typing import NamedTuple

from PIL import Image

from body.felt.atmosphere import Colour
from display.art.inks import ONE_BIT, Inks
from display.art.pen import Pen
from display.art.shapes import slab
from display.clock import Clock
from display.layout import Box, Layout
from display.scene import Menu, MenuItem, Notice, Prompt
from display.text.glyphs import Font
from display.text.lines import Line, measure, wrap
from display.words import height, middle, paginate, shorten, turn, write


def _brief(notice: Notice, layout: Layout) -> tuple[tuple[Line, ...], tuple[Line, ...]]:
    width = layout.caption.width
    title, text = shorten(notice.title), shorten(notice.text)
    return wrap(title, layout.font, width), wrap(text, layout.small, width)


def is_brief(notice: Notice, layout: Layout) -> bool:
    """Whether it fits in the caption's place."""
    return sum(map(height, _brief(notice, layout))) <= layout.caption.height


def draw_brief(image: Image.Image, layout: Layout, notice: Notice, inks: Inks) -> None:
    title, text = _brief(notice, layout)
    box = middle(layout.caption, height(title + text))
    write(image, box, title, inks.fault if notice.fault else inks.accent, centred=True)
    write(image, box._replace(top=box.top + height(title)), text, inks.text, centred=True)


def draw_name(image: Image.Image, layout: Layout, inks: Inks) -> None:
    lines = wrap("inro", layout.font._replace(size=layout.font.size * 2), layout.caption.width)
    write(image, middle(layout.caption, height(lines) + 6), lines, inks.accent, centred=True)


def _paged(text: str, box: Box, layout: Layout, verbatim: bool) -> list[list[Line]]:
    """In the larger type if that fits one page."""

    def paged(font: Font) -> list[list[Line]]:
        return paginate(wrap(text, font, box.width - 3 * layout.unit, verbatim), box.height)

    return large if len(large := paged(layout.font)) == 1 else paged(layout.small)


@lru_cache(maxsize=1)
def prompt_pages(prompt: Prompt, layout: Layout) -> list[list[Line]]:
    """The same whichever hint is shown."""
    trial = Card(Image.new("RGB", layout.size), layout, ONE_BIT, Clock(0), 0)
    hints = prompt.hint, prompt.hint_for_more
    boxes = (trial.frame(prompt.title, hint, ONE_BIT.accent, "00s") for hint in hints)
    return _paged(prompt.text, min(boxes, key=lambda box: box.height), layout, verbatim=True)


class Card(NamedTuple):
    """The whole screen, given to a title, a body and a hint. A question's text is never cut."""

    image: Image.Image
    layout: Layout
    inks: Inks
    clock: Clock
    since: float

    def notice(self, notice: Notice) -> None:
        ink = self.inks.fault if notice.fault else self.inks.accent
        body = self.frame(notice.title, "", ink)
        pages = _paged(shorten(notice.text), body, self.layout, verbatim=False)
        self._body(body, pages, turn(pages, self.clock, self.since))

    def prompt(self, prompt: Prompt, deadline: float) -> None:
        left = 0 if self.clock.reached(deadline) else -self.clock.count(1, deadline)
        seconds = deadline - self.since
        share = min(left / seconds, 1) if seconds > 0 else 0
        pages = prompt_pages(prompt, self.layout)
        if prompt.page is None:
            page, hint = turn(pages, self.clock, self.since, seconds), prompt.hint
        else:
            page = min(prompt.page, len(pages) - 1)
            hint = prompt.hint if page == len(pages) - 1 else prompt.hint_for_more
        body = self.frame(prompt.title, hint, self.inks.accent, f"{left}s" * prompt.counted, share)
        self._body(body, pages, page)

    def menu(self, menu: Menu) -> None:
        box = self.frame(menu.title, menu.hint, self.inks.accent)
        if not menu.items:
            return
        font, unit = self.layout.font, self.layout.unit
        padding = 0 if self.layout.aside is None else 2 * unit
        texts = (wrap(f"{item.label} {item.value}", font, 9999) for item in menu.items)
        pitch = max((line.height for lines in texts for line in lines), default=font.size) + padding
        rows = max(box.height // pitch, 1)
        selected = min(max(menu.selected, 0), len(menu.items) - 1)
        first = max(min(selected - (rows - 1) // 2, len(menu.items) - rows), 0)
        if len(menu.items) > rows:
            box = self._scrollbar(box, first, rows, len(menu.items))
        for index, item in enumerate(menu.items[first : first + rows]):
            top = box.top + index * pitch
            self._row(box._replace(top=top, bottom=top + pitch), item, first + index == selected)

    def _row(self, row: Box, item: MenuItem, selected: bool) -> None:
        inks, font, unit = self.inks, self.layout.font, self.layout.unit
        if selected:
            corner = Pen(self.image, row.left - unit, row.top)
            corner.draw(inks.accent, slab, row.width + unit, row.height, 3 * unit)
        ink, value_ink = (inks.plate, inks.plate) if selected else (inks.text, inks.quiet)
        row = row._replace(left=row.left + 2 * unit, right=row.right - 3 * unit)
        label, value = wrap(item.label, font, row.width), wrap(item.value, font, row.width)
        needed = sum(line.width for line in label + value) + 4 * unit * len(value)
        if len(label) <= 1 and len(value) <= 1 and needed <= row.width:
            for line in value:
                place = middle(row, line.height)._replace(left=row.right - line.width)
                write(self.image, place, value, value_ink)
                row = row._replace(right=place.left - 4 * unit)
            write(self.image, middle(row, height(label)), label, ink)
        elif selected:  # too long for the row: its parts take turns
            self._turning(row, label + value, ink, room=0)
        else:
            opening = wrap(item.label, font, row.width - measure("…", font))[:1]
            lines = wrap("".join(line.text for line in opening) + "…", font, row.width)[:1]
            write(self.image, middle(row, height(lines)), lines, ink)

    def _turning(
        self, box: Box, lines: tuple[Line, ...], ink: Colour, room: int, centred: bool = False
    ) -> None:
        pages = paginate(lines, room)
        page = pages[turn(pages, self.clock, self.since)]
        write(self.image, middle(box, height(page)), page, ink, centred)

    def frame(self, title: str, hint: str, ink: Colour, tag: str = "", share: float = 1) -> Box:
        """Draws all but the body, and returns the body's box. The rule runs `share` across."""
        layout, inks, image = self.layout, self.inks, self.image
        head, box, unit = layout.title, layout.card, layout.unit
        if len(wrap(shorten(title), layout.small, head.width - self._tag_width(tag))) > 1:
            tag = ""  # the title matters more, and the rule shows the time too
        width = head.width - self._tag_width(tag)
        if len(lines := wrap(shorten(title), layout.font, width)) > 1:
            lines = wrap(shorten(title), layout.small, width)
        taller = max([0, *(line.height - head.height for line in lines)])
        head, box = head._replace(bottom=head.bottom + taller), box._replace(top=box.top + taller)
        if tag:
            counter = wrap(tag, layout.small, head.width)
            place = middle(head, height(counter))._replace(left=head.right - counter[0].width)
            write(image, place, counter, inks.quiet)
        head = head._replace(right=head.right - self._tag_width(tag))
        self._turning(head, lines, ink, head.height)
        rule = Box(box.left, box.top - 2 * unit, box.right, box.top - unit)
        image.paste(inks.track, rule)
        image.paste(ink, rule._replace(right=rule.left + round(rule.width * share)))
        if hints := wrap(shorten(hint), layout.small, box.width):
            room = height(hints[:2]) if layout.aside else 0
            foot = box._replace(top=box.bottom - max(map(height, paginate(hints, room))))
            self._turning(foot, hints, inks.quiet, room, centred=True)
            box = box._replace(bottom=foot.top - unit)
            for x in range(box.left, box.right, 3 * unit):
                image.paste(inks.quiet, (x, box.bottom, x + unit, box.bottom + 1))
        return box

    def _tag_width(self, tag: str) -> int:
        return measure("0" * max(len(tag), 3), self.layout.small) if tag else 0

    def _body(self, box: Box, pages: list[list[Line]], page: int) -> None:
        if len(pages) > 1:
            box = self._scrollbar(box, page, 1, len(pages))
        write(self.image, box, pages[page], self.inks.text)

    def _scrollbar(self, box: Box, first: int, shown: int, total: int) -> Box:
        """Returns what is left of the box."""
        unit = self.layout.unit
        bar = Box(box.right - unit, box.top + unit, box.right + unit, box.bottom - 3 * unit)
        self.image.paste(self.inks.track, bar)
        top = bar.top + bar.height * first // total
        thumb = bar._replace(top=top, bottom=top + math.ceil(bar.height * shown / total))
        self.image.paste(self.inks.accent, thumb)
        return box._replace(right=box.right - 3 * unit)
