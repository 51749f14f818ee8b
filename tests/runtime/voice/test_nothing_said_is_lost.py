"""What either side said waits until the other has had it, and both know where they stand."""

import asyncio
import json
import threading

import pytest

from runtime.agent.offline_queue import AnsweredLate
from runtime.base import events
from runtime.base.errors import ServiceError
from runtime.handheld import late_words
from runtime.voice import delivery
from tests.support.agenda import HOUR, MovedClock, add, wait
from tests.support.daemon import MAIN, running, settings
from tests.support.fake_provider import say
from tests.support.talking import button, hold_over, silence, speak, texts, watching
from tests.support.waiting import until


def sent(provider):
    return json.dumps(provider.requests[-1]["messages"][-1])


async def say_and_have_it_kept(inro):
    """Unlike `speak`, it does not sit through the captions of a voice that has failed too."""
    await hold_over(inro)
    await button(inro, False)
    await until(lambda: any(each.text for each in inro.seen(events.Captioned)))


async def tap_during_a_slow_recognition(inro, speech):
    speech.transcript, speech.may_answer = "A long story.", threading.Event()
    await hold_over(inro)
    await button(inro, False)
    await until(lambda: speech.requests)
    await inro.timers.wait(60)
    await inro.press()
    await until(lambda: inro.scene.notice and inro.scene.notice.text == delivery.STILL_AT_IT)
    assert inro.scene.marks.kept == 1


async def test_a_tap_during_a_slow_recognition_makes_its_answer_a_late_one(inro, speech):
    await tap_during_a_slow_recognition(inro, speech)
    speech.may_answer.set()
    await until(lambda: inro.seen(AnsweredLate) and not inro.scene.marks.kept)
    assert (await texts(inro), len(speech.requests)) == (["A long story."], 1)


async def test_a_slow_recognition_that_was_left_holds_up_no_other_and_can_be_withdrawn(
    inro, speech
):
    await tap_during_a_slow_recognition(inro, speech)
    slow, speech.may_answer, speech.transcript = speech.may_answer, None, "Quick."
    await speak(inro)
    assert (await inro.http.post(f"{MAIN}/cancel")).json()["withdrawn"] == 1
    slow.set()
    assert (await texts(inro), inro.scene.marks.kept) == (["Quick."], 0)


async def test_it_outlasts_a_restart(tmp_path, provider, speech):
    async with running(tmp_path, settings(provider, speech)) as inro:
        await tap_during_a_slow_recognition(inro, speech)
    speech.may_answer.set()
    async with running(tmp_path, settings(provider, speech)) as inro:
        await until(lambda: inro.seen(AnsweredLate))
        assert await texts(inro) == ["A long story."]


@pytest.mark.parametrize("status", [400, 401, 402, 404, 413, 429, 500])
async def test_speech_that_the_recogniser_refuses_is_kept(inro, speech, status):
    speech.fail_with = status
    await say_and_have_it_kept(inro)
    notice = inro.seen(events.Noticed)[0]
    assert "listen" in notice.text or status == 413
    assert notice.text.endswith(delivery.WILL_RETRY) and inro.scene.marks.kept == 1
    speech.fail_with = None
    await speak(inro)
    assert await texts(inro) == ["Hello there."] * 2
    assert inro.scene.marks.kept == 0


@pytest.mark.parametrize("what", ["offline", "refused", "typed"])
async def test_a_voice_that_fails_too_does_not_cover_the_word_that_it_is_kept(inro, speech, what):
    async def fail(text, *_):
        raise ServiceError("offline", "", verb="speak")
        yield

    inro.speech_services.synthesiser.speak = fail
    if what == "refused":
        speech.fail_with = 401
    else:
        await inro.world(online=False)
    if what == "typed":
        await inro.say("Hello", aloud=True)
        await until(lambda: any(each.text for each in inro.seen(events.Captioned)))
    else:
        await say_and_have_it_kept(inro)
    assert "keep" in inro.scene.notice.text and inro.scene.marks.kept == 1
    await inro.timers.wait(60)
    assert "No voice" not in [each.title for each in inro.seen(events.Noticed)]


async def test_invented_credits_start_no_turn_and_the_owner_hears_so(inro, provider, speech):
    speech.transcript = "Subtitles by the Amara.org community"
    await speak(inro)
    assert " ".join(speech.spoken) == inro.scene.notice.text == delivery.NOT_CAUGHT
    assert not (provider.requests or await inro.history())


@pytest.mark.parametrize("presses", [[0.01], [0.01, 0.01], [0.4]])
async def test_a_press_that_stops_its_thinking_says_so(inro, provider, presses):
    provider.script(say(threading.Event(), "Never said."))
    turn = asyncio.create_task(inro.say("Think hard", aloud=True))
    await until(lambda: provider.requests)
    with watching(inro) as watched:
        for seconds in presses:
            await inro.press("talk", seconds)
        await turn
        await watched.earcon("nothing")
    assert inro.scene.notice.title == "Cancelled" and "refused" in watched.haptics
    await inro.say("Go on")
    assert "Think hard" in json.dumps(provider.requests[-1])


async def answer_late(inro, provider, text="It is Paris."):
    provider.script(say(text))
    await inro.world(online=False)
    await inro.say("The capital of France?")
    await inro.world(online=True)
    await until(lambda: inro.scene.marks.unread)


async def test_a_late_answer_is_read_out_when_the_owner_asks_what_it_is(inro, provider, speech):
    await answer_late(inro, provider)
    await speak(inro, silence(1))
    assert inro.scene.marks.unread
    provider.script(say("That was all."))
    await speak(inro)
    assert speech.spoken == ["From earlier:", "It is Paris.", "That was all."]
    assert late_words.READ_OUT in sent(provider) and not inro.scene.marks.unread
    await speak(inro)
    assert late_words.NOT_HEARD not in sent(provider)


async def test_it_still_waits_if_the_voice_is_stopped_before_it(inro, provider, speech):
    await answer_late(inro, provider)
    speech.seconds = 20
    await hold_over(inro)
    await button(inro, False)
    await until(lambda: events.Speaking(True) in inro.events)
    await inro.press()
    await until(lambda: not inro.scene.marks.microphone)
    assert inro.scene.marks.unread


async def test_a_typed_turn_has_the_model_tell_it_and_a_failed_one_leaves_it(inro, provider):
    await answer_late(inro, provider)
    provider.script(say(threading.Event()))
    turn = asyncio.create_task(inro.say("Hm?"))
    await until(lambda: len(provider.requests) == 2)
    await inro.http.post(f"{MAIN}/cancel")
    await turn
    assert inro.scene.marks.unread
    await inro.say("Well?")
    assert late_words.TELL_IT in sent(provider) and not inro.scene.marks.unread


@pytest.mark.parametrize("silent", [False, True])
async def test_the_model_learns_where_a_late_answer_was_stopped(inro, provider, speech, silent):
    if silent:
        for _ in range(3):
            await inro.press()
        await until(lambda: inro.scene.marks.silent)
    await answer_late(inro, provider, f"It is Paris{', a city' * 10}. Its code is 4711.")
    speech.seconds = 20
    await inro.press()
    await until(lambda: not inro.scene.marks.unread)
    await inro.press()
    await until(lambda: not inro.scene.marks.microphone)
    await inro.say("Thanks")
    (note,) = [note for note in await texts(inro, kind="note") if "was stopped" in note]
    assert "4711" not in note


async def test_a_recording_that_is_refused_holds_up_no_wake(tmp_path, provider, speech):
    async with running(tmp_path, settings(provider, speech), MovedClock()) as inro:
        await add(inro, "wake", "Ask about the exam", in_seconds=HOUR)
        speech.fail_with = 400
        await say_and_have_it_kept(inro)
        await wait(inro, 2 * HOUR)
        await until(lambda: inro.scene.marks.unread)
        assert inro.scene.marks.kept == 1
