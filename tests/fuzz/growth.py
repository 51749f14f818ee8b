"""Looks for input on which a parser's time grows faster than its length.

python -m tests.fuzz.growth [TRIES]
"""

import io
import logging
import random
import sys
import time
from contextlib import suppress

from body.refusal import RefusalError
from device.ownerfile import FileError, NotTextError, as_saved, parse_toml
from runtime.agenda.asked_timing import parse_timing
from runtime.agent.replies.written_calls import WrittenCalls
from runtime.base.blocks import Text
from runtime.base.clock import Clock
from runtime.base.errors import InroError
from runtime.boot.form import read_form
from runtime.config.schema import Config
from runtime.features.importer.reading import Reading
from runtime.features.skills.listing import description
from runtime.features.web.page_text import Document, text_of
from runtime.felt import taskfile
from runtime.memory.forget_pattern import ForgetPattern
from runtime.models import faults
from runtime.models.think_tags import ThinkTags
from runtime.voice.sentences import Sentences
from tests.fuzz.words import CALLS, HTML, ICALENDAR, JSON, MARKDOWN, TIMES, TOML, YAML
from tests.support.calendars import ZONE, found_in, ics
from tests.support.written_calls import TOOLBOX

SHORT, FACTOR = 600, 10
NOTICED_SECONDS = 0.02


def think_tags(text):
    tags = ThinkTags()
    return [list(tags.feed(character * 8)) for character in text]


def written_calls(text):
    gate = WrittenCalls(TOOLBOX)
    for at in range(0, len(text), 8):
        gate.feed(text[at : at + 8])
    return gate.resolve((Text(text),), ())


def page(text):
    return text_of(Document("https://a.example/", "text/html", None, text.encode()))


def export(text):
    return list(Reading.of_file(io.BytesIO(f"[{text}".encode()), "a.json", 1.0).batches())


PARSERS = {
    "written calls": (CALLS, written_calls),
    "page": (HTML, page),
    "calendar": (ICALENDAR, lambda text: found_in(ics(text), "2027-03-01", "2027-03-08")),
    "export": (JSON, export),
    "time": (TIMES, lambda text: parse_timing(None, text, "", Clock(ZONE), "")),
    "repeat": (TIMES, lambda text: parse_timing(None, "09:00", text, Clock(ZONE), "")),
    "sentences": (MARKDOWN, lambda text: Sentences().feed(text)),
    "think tags": (MARKDOWN, think_tags),
    "error page": (MARKDOWN, lambda text: faults.from_response(500, {}, text.encode())),
    "forgetting": (MARKDOWN, lambda text: ForgetPattern("Ana").out_of(f"Ana. {text}")),
    "task": (YAML, lambda text: taskfile.parse(f"---\n{text}\n---\n", "name", 0, None)),
    "skill": (YAML, lambda text: description(f"---\n{text}\n---\n")),
    "config": (TOML, lambda text: parse_toml(text, Config, "config.toml")),
    "form": (TOML, lambda text: read_form(as_saved(text.encode()).text)),
}


def seconds(parse, start, unit, end, length):
    text, began = start + (unit * (length // len(unit) + 1))[:length] + end, time.process_time()
    with suppress(InroError, RefusalError, FileError, NotTextError, UnicodeError):
        parse(text)
    return time.process_time() - began


def is_steep(parse, *shape):
    for _ in range(2):  # once may be noise
        long = seconds(parse, *shape, SHORT * FACTOR)
        if long < NOTICED_SECONDS or long < 2.5 * FACTOR * seconds(parse, *shape, SHORT):
            return False
    return True


def main(tries):
    steep = False
    logging.disable()
    for name, (words, parse) in PARSERS.items():
        shapes = [("a", word, "a") for word in words] + [("", word, "") for word in words]
        for _ in range(tries):
            shapes.append(tuple("".join(random.choices(words, k=k)) for k in (1, 2, 1)))
        found = [shape for shape in shapes if is_steep(parse, *shape)]
        print(
            f"{name}: {len(shapes)} shapes, {len(found)} steep {found[:6] or ''}"[:300], flush=True
        )
        steep |= bool(found)
    return steep


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 300))
