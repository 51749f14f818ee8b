"""A provider that stalls, drips or never ends. Each turn ends, and the next one works."""

import itertools
import json
import select
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.soak.rig import PATIENCE, PROTOCOLS, Agent, Model, check_flat
from tests.support.fake_provider import _PROTOCOLS, _encode, _Handler, call, say

WAITS = 2  # seconds that the daemon is told to wait for a token
WHOLE_REPLY = 10  # and for a whole reply. The floods must meet their own limits sooner
HEAD = b"HTTP/1.1 %d X\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
OK, AGAIN = HEAD % 200, "again"
PAGE = AGAIN + " and so on" * 3000
REPLY_MB = 8  # its limit, so a single one that was still held would show


def whole(events, step):
    calls = [("call_endless", *each) for each in step.calls]
    return map(_encode, events(step, calls))


def without_end(events, step):
    """Up to the event that has AGAIN, and that one for ever."""
    yield OK
    for event in whole(events, step):
        yield from itertools.repeat(event) if AGAIN.encode() in event else [event]


def paced(parts, seconds):
    return (time.sleep(seconds) or part for part in parts)


def endless(start, rest):
    return itertools.chain([start], itertools.repeat(rest))


def in_threes(events):
    data = OK + b"".join(whole(events, say("Drip, ", "drip.")))
    return paced((data[at : at + 3] for at in range(0, len(data), 3)), 0.0005)


def arguments(text):
    return call(("memory", f'{{"op": "{text}'))


# What each sends, and how its turn must end. After the last byte the connection stays open.
FAULTS = {
    "no headers": (lambda events: [], "timeout"),
    "stalls halfway": (
        lambda events: itertools.islice(without_end(events, say(AGAIN)), 5),
        "timeout",
    ),
    "comments": (lambda events: endless(OK, b": waiting\n\n" * 100), "timeout"),
    "a dripping line": (lambda events: paced(endless(OK + b"data: ", b"x"), 0.05), "timeout"),
    "drips to its end": (in_threes, "completed"),
    "drips for ever": (lambda events: paced(without_end(events, say(AGAIN)), 0.05), "timeout"),
    "is cancelled": (lambda events: paced(without_end(events, say(AGAIN)), 0.05), "cancelled"),
    "text": (lambda events: without_end(events, say(AGAIN)), "bad_reply"),
    "pages of text": (lambda events: without_end(events, say(PAGE)), "bad_reply"),
    "reasoning": (lambda events: without_end(events, say(reasoning=PAGE)), "bad_reply"),
    "tool arguments": (lambda events: without_end(events, arguments(PAGE)), "bad_reply"),
    "one line": (lambda events: endless(OK + b"data: ", b"x" * 65536), "bad_reply"),
    "plain JSON": (lambda events: endless(OK + b'{"a": "', b"x" * 65536), "bad_reply"),
    "an error page": (lambda events: endless(HEAD % 503, b"x" * 65536), "overloaded"),
}


class Faulty(_Handler):
    def do_POST(self):  # noqa: N802
        if not (fault := self.provider.fault):
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events, self.close_connection = _PROTOCOLS[self.path][1], True
        with suppress(ConnectionError):
            for number, part in enumerate(fault(lambda step, calls: events(step, calls, 9, body))):
                self.wfile.write(part)
                if number == 10:
                    self.provider.under_way.set()
            select.select([self.connection], [], [])
        return self.provider.hung_up.set()


def ending_of(agent, name):
    model, (fault, expected) = agent.model, FAULTS[name]
    model.fault, model.under_way = fault, threading.Event()
    model.hung_up.clear()
    with ThreadPoolExecutor(1) as pool:
        turn = pool.submit(agent.post, "Go on")
        if expected == "cancelled":
            assert model.under_way.wait(PATIENCE)
            agent.http.post("/api/conversations/main/cancel").raise_for_status()
        answer = turn.result().json()
    ending = answer.get("outcome") or answer["error"]["kind"]
    assert ending == expected, f"{name}: {str(answer)[:500]}"
    assert model.hung_up.wait(PATIENCE), f"{name}: the connection was left open"
    model.fault = None
    assert agent.tell("Are you there?") == "Very well."
    return ending


def run(folder, random, sizes):
    endings, rows = Counter(), {}
    waits = {"main": {"first_token_timeout": WAITS, "stall_timeout": WAITS}}
    waits["main"]["reply_timeout"] = WHOLE_REPLY
    for protocol in random.sample(PROTOCOLS, sizes["protocols"]):
        with Model() as model:
            model._server.RequestHandlerClass, model.fault = Faulty, None
            with Agent(folder / protocol, model, protocol=protocol, providers=waits) as agent:
                agent.tell("Hello")
                before = agent.at_rest()
                endings.update(ending_of(agent, it) for it in random.sample([*FAULTS], len(FAULTS)))
                after = agent.at_rest()
                agent.check_stores()
        check_flat(before, after, ("descriptors", "tasks"))
        first, last, peak = before["resident MB"], after["resident MB"], after["peak MB"]
        rows[f"{protocol}: resident MB"] = f"{first} -> {last}, peak {peak}"
        assert last < first + REPLY_MB and peak < first + 8 * REPLY_MB, rows
    return {
        "faulty replies": endings.total(),
        **{f"ended: {k}": n for k, n in endings.items()},
    } | rows
