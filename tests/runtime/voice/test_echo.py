import pytest

pytest.importorskip("numpy")  # of the wake extra

import numpy as np

from device.audio import Sound
from runtime.voice.echo import FRAME, Canceller
from tests.support import voices


def through(canceller, played, heard):
    """What is left, and for each frame whether that counts as somebody else."""
    canceller.played(Sound(voices.pcm(played), voices.RATE))
    frames = [canceller.clean(each) for each in heard.reshape(-1, FRAME)]
    foreign = [np.mean(each.near**2) > max(each.doubt, 100**2) for each in frames]
    return np.concatenate([each.near for each in frames]), foreign


def echo_of(played, delay):
    return np.convolve(played, [0] * delay + [1] + [0] * 130 + [0.3])[: len(played)]


def test_a_new_delay_is_followed_at_once_and_another_voice_is_left_whole():
    canceller = Canceller()
    for seed, delay in enumerate((900, 2100, 0)):
        played = np.pad(voices.noise(60 * FRAME, 2000, seed), (0, 30 * FRAME))
        left, foreign = through(canceller, played, echo_of(played, delay))
        assert not any(foreign)
        assert left[(15 if seed else 45) * FRAME : 60 * FRAME].std() < 200
    other = np.pad(voices.noise(30 * FRAME, 2000, 9), (30 * FRAME, 30 * FRAME))
    left, foreign = through(canceller, played, echo_of(played, 1500) + other)
    assert (left - other)[30 * FRAME : 60 * FRAME].std() < 400
    assert foreign.index(True) == 30 and all(foreign[30:38])


def test_a_stutter_that_changes_the_delay_is_nobody_else():
    canceller = Canceller()
    parts = [np.pad(voices.noise(40 * FRAME, 2000, seed), (0, FRAME)) for seed in range(3)]
    heard = np.zeros(130 * FRAME)
    for n, (part, delay) in enumerate(zip(parts, (1500, 1503, 1200), strict=True)):
        heard[n * 41 * FRAME + delay :][: len(part)] += part
    for n, part in enumerate(parts):
        assert not any(through(canceller, part[:-FRAME], heard[n * 41 * FRAME :][: len(part)])[1])


def test_with_no_echo_the_microphone_is_left_alone():
    heard = voices.noise(40 * FRAME, 500, 1)
    assert (through(Canceller(), voices.noise(40 * FRAME, 2000), heard)[0] == heard).all()


@pytest.mark.parametrize("unread", [0, 5, 10, 40])
def test_frames_that_were_heard_before_a_reply_do_not_use_it_up(unread):
    """They come late after a stall. The speaker gets each slice four frames before it is due."""
    canceller, played = Canceller(), voices.noise(96 * FRAME, 2000)
    heard = echo_of(played, 900)
    heard[70 * FRAME :] += voices.noise(26 * FRAME, 2000, 9)

    def hand(first, count, late=0):
        part = played[first * FRAME :][: count * FRAME]
        canceller.played(Sound(voices.pcm(part), voices.RATE), late * FRAME / voices.RATE)

    hand(0, 12, unread)
    for _ in range(unread):
        canceller.clean(np.zeros(FRAME))
    foreign = []
    for number, frame in enumerate(heard.reshape(-1, FRAME)[:80]):
        if number and number % 8 == 0:
            hand(number + 4, 8)
        near, _, doubt = canceller.clean(frame)
        foreign.append(np.mean(near**2) > max(doubt, 100**2))
    assert foreign == [False] * 70 + [True] * 10
