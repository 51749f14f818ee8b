"""Put Inro beside pipecat and nanobot: how soon each answers, and what it costs. Linux only."""

import argparse
import asyncio
import itertools
import math
import os
import platform
import tempfile
from functools import partial
from operator import ge, le, lt
from pathlib import Path

from tests.bench import prefix
from tests.bench.peers import contenders, footprint, installs, speech
from tests.bench.peers.race import race
from tests.bench.peers.services import Delays, Services
from tests.bench.process import clear_environment

SETTINGS = {"instant": Delays(), "delayed": Delays(0.3, 0.4, 0.2)}
HANDS_FREE, PIPECAT, BUTTON = "Inro, hands-free", "pipecat", "Inro, push to talk"
INRO, NANOBOT = "Inro", "nanobot"

METHOD = f"""
Each runs alone, as a process of its own, and hears the same Piper speech in 20 ms frames in real
time. Both use the same loopback services, which answer whole: at once, or after 300 ms
(recognition), 400 ms (first token) and 200 ms (synthesis). A wait runs from the last sample of
speech, or the button's release, to the first sound of the reply that is handed to the speaker;
earcons do not count, and no sound card is included. The first turn is not counted. Added is the
median less the services' delays, so work done during the closing silence lowers it. A cut-off is a
reply that begins before a speaker who paused for 500 ms has finished, or that answers only a part.
Half of those pauses are inside a sentence. Memory is resident, children included, after the trials.

pipecat {installs.PIPECAT.version} has its template's pipeline and defaults (Silero, Smart Turn),
with its OpenAI services and quiet logs. Its quickstart uses streaming recognition and voice
services instead, which neither side gets here. It is fed through a pipe, with no WebRTC, wake word
or stored history. Inro is the whole daemon on its defaults, on the simulated board: it is fed over
HTTP, draws and sends its screen, writes each turn to disk, and runs its wake word throughout. It is
woken once and then asked in its follow-up window. The push to talk daemon has no wake word.
"""


async def run_races(voices, trials):
    questions = speech.phrases(speech.QUESTIONS)
    halting = [speech.phrases(parts) for parts in speech.HALTING]
    known = [*questions, *itertools.chain(*halting)]
    print(f"\n{trials} questions with delays, and a third as many without. Times are in ms.")
    _row("Services", "", "Median", "p95", "Added", "Cut off", "MB")
    results = {}
    for (setting, delays), (name, start) in itertools.product(SETTINGS.items(), voices.items()):
        count = trials if any(delays) else math.ceil(trials / 3)
        pauses = [] if name == BUTTON else _take(halting, math.ceil(count / 2))
        with tempfile.TemporaryDirectory() as folder:
            async with (
                Services(delays, known).running() as services,
                start(services, Path(folder)) as contender,
            ):
                result = await race(contender, services, _take(questions, count), pauses)
        results[setting, name] = result
        times = (f"{ms:.0f}" for ms in (result.median, result.p95, result.added))
        cut = f"{sum(result.cut_offs)} of {len(pauses)}" if pauses else "-"
        _row(setting, name, *times, cut, f"{result.resident_mb:.0f}")
    return results


def show_gaps(results):
    print("\nWhere the added time goes: the median wait before each step")
    _row("Services", "", "Hearing", "Model", "Voice", "Sound")
    for (setting, name), result in results.items():
        _row(setting, name, *(f"{ms:.0f}" for ms in result.gaps))


def weigh(voices, races, sizes, effort):
    prints = {INRO: footprint.of_inro(effort), NANOBOT: footprint.of_nanobot(effort)}
    for name in (HANDS_FREE, PIPECAT):
        delayed = races["delayed", name]
        ready, idle = asyncio.run(footprint.of_listener(voices[name], effort))
        prints[name] = footprint.Footprint(ready, delayed.resident_mb, idle, delayed.added)
    print("\nSide by side")
    _row(
        "Turns", "", "Install", "Ready s", "Resident", "Idle CPU", "Wakes/s", "Written", "Added ms"
    )
    for name, each in prints.items():
        figures = (f"{sizes[name]:.0f} MB", f"{each.ready_s:.2f}", f"{each.resident_mb:.1f} MB")
        idle = (f"{each.idle.cpu_percent:.2f}%", f"{each.idle.wake_ups:.1f}", each.idle.written)
        _row("spoken" if name in voices else "typed", name, *figures, *idle, f"{each.added_ms:.1f}")
    return prints


def judge(races, prints, prefixes, turns):
    ours, theirs = races["delayed", HANDS_FREE], races["delayed", PIPECAT]
    button = max(races[setting, BUTTON].added for setting in SETTINGS)
    inro, ready = prints[INRO], {name: each.ready_s for name, each in prints.items()}
    print("\nTargets")
    for target, figure, holds, limit in (
        (f"At most 60 MB after {turns} turns", inro.resident_mb, le, 60),
        (
            "Wake word on, at most 60% of pipecat's MB",
            ours.resident_mb,
            le,
            0.6 * theirs.resident_mb,
        ),
        ("Ready sooner than nanobot, in s", ready[INRO], lt, ready[NANOBOT]),
        ("Wake word on, ready sooner than pipecat, in s", ready[HANDS_FREE], lt, ready[PIPECAT]),
        ("Idle, under 1% of a core", inro.idle.cpu_percent, lt, 1),
        ("Idle, no file written", inro.idle.written, le, 0),
        *((f"At least 95% a prefix, {name}", share, ge, 95) for name, share in prefixes.items()),
        ("With delays, adds at most half of pipecat's ms", ours.added, le, theirs.added / 2),
        ("With delays, no more cut-offs", sum(ours.cut_offs), le, sum(theirs.cut_offs)),
        ("Push to talk adds at most 25 ms, in both settings", button, le, 25),
    ):
        verdict = "met" if holds(figure, limit) and limit < math.inf else "MISSED"
        print(f"  {verdict:<8}{target}: {figure:.4g} against {limit:.4g}")


def _take(items, count):
    return list(itertools.islice(itertools.cycle(items), count))


def _row(setting, name, *figures):
    print(f"{setting:<10}{name:<20}", *(f"{figure:>8}" for figure in figures), flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.bench.peers", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="to try it: too little to judge by")
    parser.add_argument("--trials", type=int, help="questions in each race with delays (12)")
    options = parser.parse_args()
    effort = footprint.QUICK if options.quick else footprint.FULL
    if (trials := effort.trials if options.trials is None else options.trials) < 1:
        parser.error("--trials must be at least 1")
    clear_environment()
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    print(f"{machine}, load {os.getloadavg()[0]:.1f} at the start", flush=True)
    sizes = {
        INRO: installs.inro_mb("board"),
        HANDS_FREE: installs.inro_mb("board", "wake"),
        PIPECAT: installs.PIPECAT.size_mb(),
        NANOBOT: installs.NANOBOT.size_mb(),
    }
    [wake] = speech.phrases(["Hey Jarvis."])
    voices = {
        HANDS_FREE: partial(contenders.inro, wake=wake),
        PIPECAT: partial(contenders.pipecat, python=installs.PIPECAT.python()),
        BUTTON: contenders.inro,
    }
    races = asyncio.run(run_races(voices, trials))
    show_gaps(races)
    judge(races, weigh(voices, races, sizes, effort), prefix.measure(), effort.turns)
    print(METHOD, footprint.METHOD, sep="", end="")


if __name__ == "__main__":
    main()
