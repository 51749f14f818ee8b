"""The log's form, for the journal or a terminal, and what is kept out of it."""

import logging
import os
import sys
import traceback
from collections import deque
from collections.abc import Iterable, Iterator

from runtime.base.errors import InroError
from runtime.base.redaction import without_secrets, without_words

CHATTY_LIBRARIES = ("httpx", "httpcore", "PIL", "asyncio", "uvicorn", "websockets")
SAID = "Said in "  # begins each line that log.conversations adds
OF_A_NOTE = "Of a note: "  # begins each line that names a file in memory
LONGEST_LINE = 4000  # far below where the journal would split one, and read a new priority
PRIORITIES = ((logging.CRITICAL, 2), (logging.ERROR, 3), (logging.WARNING, 4), (logging.INFO, 6))
DEBUG_PRIORITY = 7
# Other errors, such as a KeyError, quote the data that they met.
_TELLING = (InroError, OSError, ImportError, AttributeError, NameError, TypeError)

_secrets: set[str] = set()
_said: deque[str] = deque(maxlen=12)


def set_up(verbose: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(journal=under_journal()))
    logging.basicConfig(level=logging.DEBUG if verbose else logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
    sys.excepthook = lambda *fault: logging.critical("Inro crashed", exc_info=fault)
    for name in CHATTY_LIBRARIES:  # their lines hold addresses, and so may hold keys
        logging.getLogger(name).setLevel(logging.WARNING)


def under_journal() -> bool:
    """The variable alone proves nothing: a shell that a service started inherits it."""
    try:
        stream = os.fstat(sys.stderr.fileno())
    except (OSError, ValueError):
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def hide(secrets: Iterable[str]) -> None:
    _secrets.update(secrets)


def hide_words(text: str) -> None:
    """For the next few turns, a warning that quotes this does so in vain."""
    if text:
        _said.append(" ".join(text[:LONGEST_LINE].split()))


def one_line(text: str) -> str:
    text = without_secrets(text[: 2 * LONGEST_LINE], tuple(_secrets))
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)[:LONGEST_LINE]


class Lines(logging.Formatter):
    """A record is one line, whatever it quotes. Only a traceback's frames follow it."""

    def __init__(self, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage().strip()
        error = record.exc_info[1] if record.exc_info else None
        if error and str(error) and not isinstance(error, _TELLING):
            message = message.replace(f": {error}", "")
        lines = [one_line(line) for line in (message, *_trace(error))]
        if record.levelno >= logging.WARNING:
            said = tuple(_said)
            lines = [line if line[:4] == " " * 4 else without_words(line, said) for line in lines]
        if self._journal:
            levels = (number for level, number in PRIORITIES if record.levelno >= level)
            prefix = f"<{next(levels, DEBUG_PRIORITY)}>"
        else:
            prefix = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname:<7} "
        return "\n".join(prefix + line for line in lines)


def _trace(error: BaseException | None, depth: int = 4) -> Iterator[str]:
    if error is None or not depth:
        return
    hidden = error.__suppress_context__
    yield from _trace(error.__cause__ or (None if hidden else error.__context__), depth - 1)
    for inner in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _trace(inner, depth - 1)
    yield "  Traceback (most recent call last):"
    for frame in traceback.format_tb(error.__traceback__):
        yield from (f"  {line}" for line in frame.splitlines())
    yield f"  {type(error).__name__}" + (f": {error}" if isinstance(error, _TELLING) else "")
