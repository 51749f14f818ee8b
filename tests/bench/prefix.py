"""The least share of a request's body, in percent, with which the next begins byte for byte."""

import itertools
import tempfile
from os.path import commonprefix
from pathlib import Path

from tests.bench.daemon import LINE
from tests.support.daemon import Daemon, settings
from tests.support.fake_provider import FakeProvider, call, say

PROTOCOLS = ("openai-chat", "openai-responses", "anthropic")
TURNS = 12


def script(provider, turns):
    """Every third turn thinks and calls a tool. Returns the list that gathers the bodies."""
    bodies = []

    def noting(step):
        return lambda _: bodies.append(provider.last_bytes) or step

    for number in range(turns):
        if number % 3 == 1:
            provider.script(noting(call(("memory", {"op": "list"}), reasoning="Look first.")))
        provider.script(noting(say("The tide turns at noon.")))
    return bodies


def least_share(bodies):
    pairs = itertools.pairwise(bodies)
    return min(100 * len(commonprefix(pair)) / len(pair[0]) for pair in pairs)  # noqa: RUF071


def _measure(protocol):
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as provider:
        bodies = script(provider, TURNS)
        with Daemon(Path(folder), settings(provider, protocol=protocol)) as daemon:
            for number in range(TURNS):
                daemon.say(LINE.format(number)).raise_for_status()
    return least_share(bodies)


def measure():
    return {protocol: _measure(protocol) for protocol in PROTOCOLS}
