"""Synthesised speech, in real time, through the real wake word and voice detector."""

import asyncio
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from device.audio import Sound
from runtime.base import events
from runtime.config.schema import Config, Voice
from runtime.voice.earcons import earcon
from runtime.voice.wake_model import check
from runtime.voice.wav import resample
from tests.support.daemon import running, settings
from tests.support.fake_provider import call, say
from tests.support.talking import speak, texts, watching
from tests.support.waiting import until

pytestmark = [pytest.mark.models, pytest.mark.timeout(600)]
WAKE, QUESTION = "Hey Jarvis.", "What time is it in Lisbon?"
STORY = "The river runs past the old mill, and on down to the sea. " * 4


@pytest.fixture(scope="module")
def voices():
    from tests.support import voices

    return voices


@pytest.fixture
def room(tmp_path, provider, speech):
    from tests.support.room import Room

    @asynccontextmanager
    async def opened(echo=0.5, noise=30, **keys):
        config = settings(provider, speech, voice={"hands_free": True, "follow_up": 0, **keys})
        async with running(tmp_path, config) as inro, Room(inro, echo, noise) as room:
            await room.wait(1.5)
            yield inro, room

    return opened


def reply_with(inro, voices, samples, delay=0, stall=0):
    sound = resample(Sound(voices.pcm(samples), 16000), 22050)

    async def voice(text, style):
        await asyncio.sleep(delay)
        time.sleep(stall)
        yield sound

    inro.speech_services.synthesiser.speak = voice


def opened(inro):
    return inro.events.count(events.Listening("open"))


@pytest.mark.parametrize(("voice", "noise"), [("ljspeech", 30), ("john", 30), ("ljspeech", 300)])
async def test_a_request_in_one_breath_arrives_whole_and_nothing_before_it(
    room, voices, speech, provider, voice, noise
):
    import numpy as np

    wake, question, secret = voices.clips(voice, [WAKE, QUESTION, "The code is four two nine."])
    async with room(noise=noise) as (inro, air):
        assert inro.scene.marks.microphone
        await air.say(secret, voices.quiet(1))
        assert not (speech.requests or provider.requests or opened(inro))
        inro.prefer(locked=True)
        await air.say(wake, question)
        await until(lambda: speech.spoken)
    sent = np.frombuffer(speech.heard[-1].pcm, np.int16).astype(float)
    begins = np.correlate(sent, question[:12000], "full").argmax() - 11999
    assert 0 <= begins < 8000
    assert begins + len(question) <= len(sent)
    assert np.corrcoef(sent[begins:][:4000], question[:4000])[0, 1] > 0.85


@pytest.mark.parametrize("voice", ["john", "en-us+f3"])
async def test_a_pause_in_mid_phrase_cuts_nobody_off(room, voices, speech, voice):
    wake = voices.clip("ljspeech", WAKE)
    first, second = voices.clips(voice, ["Remind me to call", "my sister at six."])
    speech.transcript = "Remind me to call."
    async with room() as (inro, air):
        await air.say(wake, voices.quiet(1), first, voices.quiet(1.1))
        speech.transcript = "My sister."
        await air.say(second)
        assert not await inro.history()
        await until(lambda: speech.spoken)
        assert await texts(inro) == ["Remind me to call my sister."]
    assert len(second) / 16000 - 0.1 < speech.heard[-1].seconds < len(second) / 16000 + 0.5


async def test_r9_noise_and_earcons_after_the_wake_word_start_no_turn(room, voices, speech):
    async with room(echo=1) as (inro, air):
        with watching(inro) as watched:
            await air.say(voices.clip("ljspeech", WAKE), voices.quiet(0.5))
            alarm = voices.at_microphone_rate(earcon("alarm"))
            await air.say(voices.noise(12000, 3000), voices.quiet(0.3), alarm)
            await watched.earcon("nothing")
        assert (watched.earcons[0], watched.haptics[0]) == ("listening", "listening")
        assert not (speech.requests or await inro.history())


@pytest.mark.parametrize("cancelling", [False, True])
async def test_r10_its_own_voice_starts_nothing_and_the_window_follows_playback(
    room, voices, speech, provider, cancelling
):
    wake, question, yes = voices.clips("ljspeech", [WAKE, QUESTION, "Yes."])
    own = voices.joined(question, voices.quiet(0.3), wake, voices.quiet(0.3), question, wake)
    provider.script(say("Shall I?"))  # the text gives no warning of the wake word in the sound
    keys = {"follow_up": 1.5, "speculate": False}  # a guess at a pause would be one more request
    async with room(echo=1, echo_cancellation=cancelling, **keys) as (inro, air):
        reply_with(inro, voices, own, delay=3)
        await air.say(wake, question)
        await until(lambda: opened(inro) == 2)
        assert air.played_seconds == pytest.approx(len(own) / 16000, abs=0.01)
        assert air.seconds_to_play < 0.1
        assert not any(event["type"] == "hush" for event in air.after_first_voice)
        await air.wait(0.8)
        assert len(provider.requests) == len(await texts(inro)) == 1

        reply_with(inro, voices, question)
        await air.say(yes)
        await until(lambda: opened(inro) == 3)
        await until(lambda: inro.seen(events.Listening)[-1].phase == "closed")
        asked = len(speech.heard)
        await air.say(question, voices.quiet(1))
        assert (len(await texts(inro)), len(speech.heard)) == (2, asked)


async def test_where_the_echo_is_not_cancelled_only_the_wake_word_interrupts(room, voices, speech):
    """Over a soft echo. Over a loud one it often fails: the benchmark says how often."""
    wake, question = voices.clips("ljspeech", [WAKE, QUESTION])
    async with room(echo=0.15, echo_cancellation=False) as (inro, air):
        reply_with(inro, voices, voices.clip("john", STORY))
        await inro.say("Tell me", aloud=True)
        await air.say(voices.quiet(1), question, voices.quiet(1.5))
        assert not opened(inro)
        await air.say(wake, question)
        assert air.seconds_to_play < 0
        await until(lambda: len(inro.seen(events.TurnStarted)) == 2)
        assert any("voice was stopped" in note for note in await texts(inro, kind="note"))


@pytest.mark.parametrize("stall", [0, 0.3])
async def test_speech_stops_a_reply_and_a_listener_does_not(room, voices, speech, stall):
    agrees, question = voices.clips("ljspeech", ["I see.", QUESTION])
    async with room(echo=1) as (inro, air):
        reply_with(inro, voices, voices.clip("john", STORY), stall=stall)
        await inro.say("Tell me", aloud=True)
        await air.say(voices.quiet(2), voices.cough(0), voices.quiet(0.4), voices.hum(0))
        assert not (opened(inro) or speech.heard)
        speech.transcript = "I see."
        await air.say(voices.quiet(0.6), agrees, voices.quiet(1.5))
        assert opened(inro) == 1 and air.seconds_to_play > 0
        speech.transcript = QUESTION
        await air.say(question[:6400])
        assert air.seconds_to_play < 0
        await air.say(question[6400:])
        await until(lambda: len(inro.seen(events.TurnStarted)) == 2)
        assert await texts(inro) == ["Tell me", QUESTION]
        assert any("voice was stopped" in note for note in await texts(inro, kind="note"))


@pytest.mark.parametrize("acted", [False, True])
async def test_going_on_as_the_reply_begins_makes_one_message(
    room, voices, speech, provider, acted
):
    wake, first, rest = voices.clips("ljspeech", [WAKE, QUESTION, "And in Madrid?"])
    provider.script(*[call(("todo", {"op": "list"}))] * acted, say("Noon."), say("Noon and one."))
    speech.transcript = QUESTION
    async with room(speculate=False) as (inro, air):
        reply_with(inro, voices, voices.clip("john", STORY))
        await air.say(wake, first)
        await until(lambda: air.played_seconds)
        speech.transcript = "And in Madrid?"
        await air.say(voices.quiet(0.7), rest)
        await until(lambda: len(inro.seen(events.TurnEnded)) == 2)
        assert (await texts(inro))[-1] == f"{QUESTION} And in Madrid?"
    sent = provider.last_bytes.decode()
    assert (sent.count(QUESTION), "Noon." in sent, "do not repeat them" in sent) == (
        (2, True, True) if acted else (1, False, False)
    )
    assert "voice was stopped" not in sent


async def test_mute_closes_the_microphone_and_tells_the_page(room, voices, speech):
    wake, question = voices.clips("ljspeech", [WAKE, QUESTION])
    async with room() as (inro, air):
        with watching(inro) as watched:
            inro.prefer(muted=True)
            assert not inro.scene.marks.microphone
            await air.say(wake, question, voices.quiet(1))
            assert not (opened(inro) or speech.requests)
            inro.prefer(muted=False)
            await air.say(voices.quiet(1), wake, question)
            await until(lambda: speech.spoken)
    assert [event["on"] for event in watched if event["type"] == "hands_free"] == [1, 0, 1]


async def test_a_damaged_model_is_reported_and_the_button_still_works(tmp_path, provider, speech):
    whole = Path(check(Config(voice=Voice(hands_free=True)), tmp_path).model).read_bytes()
    (tmp_path / "own.tflite").write_bytes(whole[: len(whole) // 2])
    config = settings(provider, speech, voice={"hands_free": True, "wake_word": "own.tflite"})
    async with running(tmp_path, config) as inro:
        assert "damaged" in (await until(lambda: inro.seen(events.Noticed)))[0].text
        assert not inro.scene.marks.microphone
        assert (await speak(inro)).seconds


async def test_talk_that_never_stops_is_cut_short(room, voices, speech, monkeypatch):
    monkeypatch.setattr("runtime.voice.hands_free.LONGEST_SECONDS", 2)
    wake, question = voices.clips("ljspeech", [WAKE, QUESTION])
    async with room() as (inro, air):
        await air.say(wake, question, question)
        await until(lambda: speech.spoken)
        assert speech.heard[-1].seconds < 2.1
        assert "Too long" in [notice.title for notice in inro.seen(events.Noticed)]


async def test_under_the_pin_the_wake_word_serves_a_guest(room, voices, speech):
    wake, question = voices.clips("ljspeech", [WAKE, QUESTION])
    async with room() as (inro, air):
        await inro.http.put("/api/pin", json={"pin": "2013"})
        inro.pin.lock()
        await air.say(wake, question)
        await until(lambda: speech.spoken)
        assert await inro.history(inro.holder.conversation) and not await inro.history()
