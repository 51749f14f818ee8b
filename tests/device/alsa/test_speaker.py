import asyncio
import subprocess
import sys
import time

import pytest

from device.audio import Sound
from tests.support.sound_cards import VOICEHAT, largest_step, slices, steady
from tests.support.waiting import until, wait_until

FADE = 240  # samples


@pytest.fixture(autouse=True)
def plugged(cards):
    cards.plug(0, VOICEHAT)
    cards.use_stand_ins()


async def fallen_silent(cards):
    await until(lambda: any(played := cards.played()) and not any(played[-2000:]))
    return cards.played()


async def test_slices_join_after_a_silence_that_wakes_the_amplifier(cards, speaker):
    speaker.prepare()
    speaker.stop()
    for part in [Sound(b"", 48_000), *slices(steady(0.18))]:
        await speaker.play(part)
    await speaker.drain()
    played = await fallen_silent(cards)
    assert not any(played[:2880])
    assert played.count(10_000) == 8640 - 2 * FADE + 1
    assert largest_step(played) < 100


async def test_a_late_slice_or_another_rate_neither_pops_nor_restarts_the_card(cards, speaker):
    await speaker.play(steady(0.05, 16_000))
    await speaker.play(steady(0.05, 22_050, -10_000))
    await speaker.drain()
    await speaker.play(steady(0.05, 22_050))
    await speaker.drain()
    played = await fallen_silent(cards)
    assert sum(abs(sample) > 2500 for sample in played) == pytest.approx(7200 - 3 * FADE, abs=60)
    assert largest_step(played) < 100
    assert len(cards.runs("aplay")) == 1


async def test_what_is_queued_is_softened_at_once_and_without_a_pop(cards, speaker):
    await speaker.play(steady(0.2))
    assert speaker.soften(0.3)
    await speaker.play(steady(0.1, value=3000))
    await speaker.drain()
    played = await fallen_silent(cards)
    assert played.count(3000) > 12_000 and largest_step(played) < 100


async def test_stop_takes_back_what_aplay_has_not_read_and_fades(cards, speaker):
    playing = asyncio.create_task(speaker.play(steady(60)))
    await until(lambda: 10_000 in cards.played())
    speaker.stop()
    before = len(cards.played())
    await playing
    played = await fallen_silent(cards)
    assert not any(played[before + 720 + FADE :])
    assert largest_step(played) < 100


@pytest.mark.parametrize("waits", [{"linger": 0.1}])
async def test_an_idle_speaker_runs_no_program(cards, speaker):
    for count in (1, 2):
        await speaker.play(steady(0.05))
        await speaker.drain()
        await until(lambda: not cards.alive("aplay"))
        assert len(cards.runs("aplay")) == count
    assert cards.played().count(10_000) == 2 * (2400 - 2 * FADE + 1)
    assert cards.faults["speaker"] is None


async def test_sound_takes_its_time_while_the_card_is_away_and_is_heard_after(cards, speaker):
    speaker.prepare()
    await until(cards.played)
    cards.pull(0)
    await until(lambda: cards.faults["speaker"])
    began = time.monotonic()
    await speaker.play(steady(0.2, value=-5000))
    await speaker.drain()
    assert time.monotonic() - began >= 0.2
    cards.plug(1, VOICEHAT)
    await speaker.play(steady(0.05))
    played = await fallen_silent(cards)
    assert (min(played), max(played), cards.faults["speaker"]) == (0, 10_000, None)


@pytest.mark.parametrize("waits", [{"retry": 600}])
async def test_a_new_card_neither_bears_the_old_ones_fault_nor_waits_for_it(cards, speaker):
    speaker.prepare()
    await until(cards.played)
    cards.plug(1, VOICEHAT)
    cards.pull(0)
    await until(lambda: speaker.prepare() or cards.faults["speaker"] or cards.runs("aplay")[1:])
    assert (cards.faults["speaker"], cards.runs("aplay")[-1]["card"]) == (None, 1)
    await speaker.play(steady(0.05))
    await until(lambda: max(cards.played()) == 10_000)


@pytest.mark.parametrize(
    ("trouble", "said", "waits"),
    [
        ("busy", "resource busy", {"stall": 60, "retry": 60}),
        ("stuck", "no sound", {"stall": 0.5, "retry": 60}),
    ],
)
async def test_a_card_in_trouble_holds_up_no_reply(cards, speaker, trouble, said):
    (cards.folder / trouble).touch()
    for part in slices(steady(0.4)):
        await speaker.play(part)
    await speaker.drain()
    assert said in cards.faults["speaker"]
    assert len(cards.runs("aplay")) <= 1


KILLED = """
import asyncio, pathlib, sys
from device.alsa import cards, link, microphone, speaker
async def main():
    cards.PROC = pathlib.Path(sys.argv[1])
    microphone.AlsaMicrophone(link.Link("microphone", "voicehat", None, print)).open(len)
    speaker.AlsaSpeaker(link.Link("speaker", "voicehat", None, print)).prepare()
    await asyncio.sleep(60)
asyncio.run(main())
"""


def test_both_programs_end_when_the_daemon_is_killed(cards):
    with subprocess.Popen([sys.executable, "-c", KILLED, cards.folder]) as daemon:
        try:
            wait_until(lambda: cards.alive("arecord") and cards.alive("aplay"))
        finally:
            daemon.kill()
    wait_until(lambda: not cards.alive("arecord") and not cards.alive("aplay"))
