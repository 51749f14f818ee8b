"""The daemon on an owner's board file, with sound through ALSA's programs."""

import asyncio
from contextlib import AsyncExitStack

import msgspec
import pytest

from device.alsa.speaker import AlsaSpeaker
from device.audio import loudness
from device.boards import load_board
from device.sim.i2c import RegisterChip
from runtime.base import events
from runtime.config.schema import Config
from runtime.handheld.parts import open_parts
from tests.support.boards import put_on_the_bus
from tests.support.fake_speech import speech_like
from tests.support.sound_cards import Cards, room
from tests.support.waiting import until


@pytest.fixture
def cards(tmp_path, monkeypatch):
    return Cards(tmp_path, monkeypatch)


async def missing(inro):
    return (await inro.get("/api/body"))["device"]["missing"]


async def test_r11_a_usb_microphone_comes_back_under_another_number(cards, provider, speech):
    cards.plug(1)
    cards.use_stand_ins(speech_like(1).pcm)
    async with cards.board("", provider, speech) as (inro, button):
        assert not {"microphone", "speaker"} & set(await missing(inro))
        button.drive_low()
        await until(lambda: cards.alive("arecord"))
        await asyncio.sleep(0.4)  # a hold
        cards.pull(1)
        await until(lambda: not cards.alive("arecord"))
        button.drive_high()
        assert "Plug in a USB microphone" in (await missing(inro))["microphone"]
        assert (await inro.say("Are you there?")).status_code == 200

        cards.plug(2)
        assert "microphone" not in await missing(inro)
        speech.transcript = "I am back."
        button.drive_low()
        await until(lambda: [run["card"] for run in cards.alive("arecord")] == [2])
        await asyncio.sleep(0.4)  # a hold
        await until(lambda: inro.talk.holds_speech)
        button.drive_high()
        await until(lambda: "I am back." in [heard.text for heard in inro.seen(events.Heard)])
        await until(lambda: speech.spoken and any(cards.played()))
    assert not cards.alive("arecord") + cards.alive("aplay")


async def test_a_slow_codec_is_clocked_while_the_screen_is_lit_and_cues_once_it_hears(
    cards, provider, speech, monkeypatch
):
    monkeypatch.setitem(AlsaSpeaker.__init__.__kwdefaults__, "linger", 0)
    put_on_the_bus(monkeypatch, 0x3C, RegisterChip())
    cards.plug(1)
    cards.use_stand_ins(speech_like(1).pcm)
    slow = """
        [display]
        chip = "ssd1306"
        width = 128
        height = 64
        i2c = {}
        [audio]
        card = "Device"
        slow_start = true
    """
    async with cards.board(slow, provider, speech) as (inro, _):
        await until(lambda: len(cards.played()) > 24_000)
        assert len(cards.runs("aplay")) == len(cards.alive("aplay")) == 1
        screen, rests = inro.board.screen, []
        screen.on_rest = lambda follow=screen.on_rest: rests.append(follow())
        screen.sleep()
        await until(lambda: rests and not cards.alive("aplay"))  # its thread has seen it too
        screen.touch()
        await until(lambda: cards.alive("aplay"))

        cues = []
        monkeypatch.setattr(inro.talk.speech, "cue", cues.append)
        inro.talk.press()
        assert cues == []
        await until(lambda: inro.talk.utterance.seconds)
        assert cues == ["listening"]
        inro.talk.discard()


async def test_with_no_board_only_a_named_card_is_taken(cards, tmp_path, monkeypatch):
    monkeypatch.setattr("device.power.cutoff.arm_cutoff", lambda _: None)
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    cards.plug(1)
    config = msgspec.convert({"voice": {"speaker": "Device"}}, Config)
    async with AsyncExitStack() as stack:
        parts = await open_parts(load_board("none", tmp_path), config, tmp_path, stack)
        assert {"microphone", "speaker"} & set(parts.missing()) == {"microphone"}


@pytest.mark.linux
async def test_a_spoken_turn_through_the_real_programs(cards, tmp_path, provider, speech):
    cards.plug(0)
    said, speech.seconds = speech_like(1), 1
    with room(tmp_path) as air:
        cards.use_alsa(air.pcm)
        audio = '[audio]\ncard = "Device"\nformat = "S32_LE"\nmicrophone_slot = "left"'
        async with cards.board(audio, provider, speech) as (inro, button):
            button.drive_low()
            await asyncio.sleep(1)
            await asyncio.to_thread(air.say, said)
            await asyncio.sleep(0.3)
            button.drive_high()
            await until(lambda: events.Speaking(False) in inro.events)
            [heard] = speech.heard
            energy = [loudness(sound.pcm) ** 2 * sound.seconds for sound in (heard, said)]
            assert energy[0] == pytest.approx(energy[1], rel=0.1)
            loud = sum(abs(sample) > 5657 for sample in air.heard())
            assert loud == pytest.approx(24_000 * len(speech.spoken), rel=0.2)
            assert not {"microphone", "speaker"} & set(await missing(inro))
