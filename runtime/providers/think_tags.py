"""Some servers leave a model's reasoning in the text, between tags. It must not be spoken."""

from collections.abc import Iterator
from typing import Literal

from runtime.providers.types import ReasoningDelta, TextDelta

_OPEN, _CLOSE = "<think>", "</think>"
LEADING_SPACE = 256  # characters kept before a reply. It is read again with each piece.


class ThinkTags:
    """Only a tag that opens the reply counts, so that a reply may talk about tags."""

    def __init__(self) -> None:
        self._state: Literal["start", "thinking", "after", "text"] = "start"
        self._held = ""

    def feed(self, text: str) -> Iterator[TextDelta | ReasoningDelta]:
        text, self._held = self._held + text, ""
        while text:
            if self._state == "text":
                yield TextDelta(text)
                return
            if self._state == "thinking":
                thought, closed, text = text.partition(_CLOSE)
                if closed:
                    self._state = "after"
                elif (at := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[at:]):
                    thought, self._held = thought[:at], thought[at:]
                if thought:
                    yield ReasoningDelta(thought)
            else:
                text = self._begin(text)

    def flush(self) -> Iterator[TextDelta | ReasoningDelta]:
        """What was held back as the possible start of a tag, and was not."""
        held, self._held = self._held, ""
        if held.strip():
            yield ReasoningDelta(held) if self._state == "thinking" else TextDelta(held)

    def _begin(self, text: str) -> str:
        bare = text.lstrip()
        if bare.startswith(_OPEN):
            self._state = "thinking"
            return bare.removeprefix(_OPEN)
        space = text[: len(text) - len(bare)] if self._state == "start" else ""
        kept = space[:LEADING_SPACE] + bare
        if _OPEN.startswith(bare):
            self._held = kept
            return ""
        self._state = "text"
        return kept
