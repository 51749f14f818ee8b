"""Say a reply while it streams: a sentence at a time, with its caption, one ahead in synthesis."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from body.felt.expression import Expression
from device import audio
from device.audio import Sound, Speaker
from device.timers import Timer, Timers
from runtime.agent.holder import Holder
from runtime.base import events
from runtime.base.callbacks import Callbacks
from runtime.base.errors import InroError
from runtime.base.events import Bus, Feed
from runtime.voice.earcons import HAPTICS, Cue
from runtime.voice.pace import paced
from runtime.voice.player import Player
from runtime.voice.progress import CHARACTERS_A_SECOND, Piece, cut_off_note
from runtime.voice.sentences import Paragraphs, Sentences
from runtime.voice.services import SpeechServices, Synthesiser

log = logging.getLogger(__name__)

SLICE_SECONDS = 0.06  # how often the mouth moves
STALL_SECONDS = 0.04  # how long a first sentence that looks whole waits for the next token
HEARD_AFTER = 0.02  # a reply that begins sooner needs no earcon before it
WORKING_AFTER, SLOW_AFTER = 1.0, 2.0  # of silence: in a tool call, and in any other wait
WORKING_EVERY = 5.0
CAPTION_AFTER = 1.0  # a caption waits no longer for its sound
READING_SECONDS = 2.0  # more for a caption with no voice, before the next takes its place

_Queued = tuple[Piece, Feed[Sound]]


@dataclass(kw_only=True)
class Speech:
    """Every reply in the holder's conversation is captioned. Those asked for aloud are heard too.

    Other words are the owner's, and a guest gets none of them but through `say_to_anyone`.
    """

    bus: Bus
    services: SpeechServices
    speaker: Speaker | None
    on_level: Callable[[float], None]
    tap: Callable[[str], None]
    after_notice: Callable[[Callable[[], None]], None]
    expression: Callable[[], Expression]
    timers: Timers
    holder: Holder

    def __post_init__(self) -> None:
        self.player = Player(self.speaker)
        self.recording = False  # the owner is speaking, so a cue is only felt
        self.speed = 1.0
        self.on_cut_off: Callbacks[[str]] = Callbacks()
        self._loop = asyncio.get_running_loop()  # whose time the sound keeps
        self._sentences = Sentences()
        self._unsaid: Feed[Piece] = Feed()
        self._pieces: list[Piece] = []
        self._task: asyncio.Task[None] | None = None
        self._shows: deque[Timer] = deque(maxlen=64)
        self._due: dict[str, Timer] = {}
        self._playing = self._following = False
        self._captions_go_on = False  # once what was interjected in a typed turn is over
        self._reply_aloud = self._aloud = self._recognising = False
        self._next_working = self._working_at = self._read_by = 0.0
        self.bus.listen(self._follow)

    @property
    def busy(self) -> bool:
        """Something is being said or captioned, or is about to be."""
        return bool(self._task and not self._task.done())

    @property
    def voicing(self) -> bool:
        """And that aloud."""
        return self._aloud and self.player.audible and self.busy

    def cue(self, name: Cue) -> None:
        """An earcon and its haptic. In silent mode, only the haptic."""
        if name in HAPTICS:
            self.tap(HAPTICS[name])
        self._sound(name)

    def say(self, text: str, the_models: bool = False) -> None:
        """Words outside any turn. If they are the model's, it is told where they are stopped."""
        if not self.holder.guest:
            self.say_to_anyone(text, the_models)

    def say_to_anyone(self, text: str, the_models: bool = False) -> None:
        self._begin(aloud=True)
        self._reply_aloud = the_models
        self._add_whole(text)
        self._unsaid.close()

    def interject(self, text: str) -> None:
        """Aloud, in the middle of a turn, whose reply goes on as it was."""
        if self.holder.guest:
            return
        if self._following and self._aloud:
            self.lead_with(text)
        else:
            captioning = self._following
            self.say(text)
            self._captions_go_on = captioning

    def lead_with(self, *texts: str) -> None:
        """Whole texts, ahead of the reply that has just begun."""
        for text in () if self.holder.guest else texts:
            self._add_whole(text)

    def stop(self) -> None:
        self._leave_off()
        self.player.stop()

    def hush(self, for_now: bool) -> None:
        """Stops the voice but not its turn, whose rest is captioned, and said if `for_now`."""
        if not (self.voicing and self._pieces):
            return
        if self._captions_go_on:
            self._begin_reply(aloud=False)
            return
        following, sentences = self._following, self._sentences
        (self.drop if for_now else self.stop)()
        if following:
            self._begin_reply(aloud=for_now)
            self._sentences = sentences

    def drop(self) -> None:
        """Stop, where there is no history to tell."""
        self._reply_aloud = False
        self.stop()

    async def finished(self) -> None:
        """Until the last sound has really been played."""
        while self._task and not self._task.done():
            await asyncio.wait([self._task])
        await self.player.drain()

    def lately_said(self, seconds: float) -> str:
        since = self._loop.time() - seconds
        return " ".join(piece.text for piece in self._pieces if piece.ends > since)

    def _follow(self, event: events.Event) -> None:
        """The stage gives the haptics of these events."""
        if isinstance(event, events.Listening):
            self._recognising = event.phase == "recognising"
        match event:
            case events.Listening(phase="recognising"):
                self._forget("working", "heard")
                self._expect_wait(SLOW_AFTER)
                heard = partial(self._sound, "heard")
                self._due["heard"] = self.timers.call_later(HEARD_AFTER, heard)
            case events.Heard(text=""):
                self._forget("heard")
                self._sound("nothing")
            case events.TurnEvent() if event.conversation == self.holder.conversation:
                self._follow_turn(event)

    def _follow_turn(self, event: events.TurnEvent) -> None:
        match event:
            case events.TurnStarted(via="unasked"):
                self._following = False  # whoever began it announces what came of it
            case events.TurnStarted():
                self._begin_reply(event.aloud)
            case events.Said() if self._captions_go_on and not self.busy:
                self._begin_reply(aloud=False)
                self._follow_turn(event)
            case events.TurnEnded() if self._captions_go_on:
                self._captions_go_on = False
            case _ if not self._following:
                pass
            case events.Said():
                self._add(self._sentences.feed(event.text))
                if not self._pieces:
                    self._forget("stall")
                    self._due["stall"] = self._loop.call_later(STALL_SECONDS, self._settle)
            case events.ReplyEnded():
                self._add(self._sentences.flush())
            case events.ToolCalled():
                self._expect_wait(WORKING_AFTER)
            case events.TurnEnded(outcome="cancelled"):
                self.stop()
            case events.TurnEnded():
                self._end(event.error)

    def _settle(self) -> None:
        self._add(self._sentences.settle())

    def _end(self, error: events.Failure | None) -> None:
        self._following = False
        self._forget("stall")
        if error and self._reply_aloud and not self.player.speaking:
            self._sound("failure")
        # The end of a broken reply is not said: the reason takes its place.
        self._add([error.spoken] if error else self._sentences.flush())
        self._unsaid.close()
        self._reply_aloud &= not error
        if self._aloud and not self._pieces:  # such as an emoji, an address or code
            self.cue("done")

    def _sound(self, name: Cue) -> None:
        if name in ("failure", "done"):
            self._forget("heard")
        if name == "listening" or not self.recording:
            self.player.sound(name)

    def _working(self) -> None:
        self._forget("working")
        if not (self._recognising or self.voicing):
            return
        if self.player.quiet_for >= WORKING_AFTER / 2:  # else it is only a gap between sentences
            self._sound("working")
            self._next_working = self.timers.time() + WORKING_EVERY
        self._expect_wait(SLOW_AFTER)

    def _expect_wait(self, seconds: float) -> None:
        at = max(self.timers.time() + seconds, self._next_working)
        if "working" not in self._due or at < self._working_at:
            self._forget("working")
            self._working_at, self._due["working"] = at, self.timers.call_at(at, self._working)

    def _forget(self, *names: str) -> None:
        for name in names:
            if timer := self._due.pop(name, None):
                timer.cancel()

    def _leave_off(self) -> None:
        """An earcon may play on into what is said next."""
        note = cut_off_note(self._pieces, self._loop.time(), self._following)
        self._following = self._captions_go_on = False
        self._unsaid.close()
        self._forget(*self._due)
        if self._task and not self._task.done():
            if note and self._reply_aloud:
                self.on_cut_off(note)
            self._task.cancel()
            self.player.stop()
            self._fall_quiet()
        self._task, self._reply_aloud = None, False

    def _begin(self, aloud: bool) -> None:
        cues = {name: self._due.pop(name) for name in self._due.keys() & {"heard", "working"}}
        self._leave_off()
        self._due, self._aloud, self._read_by = cues, aloud, 0.0
        self._expect_wait(SLOW_AFTER)
        self._sentences, self._unsaid, self._pieces = self._new_sentences(), Feed(), []
        self._task = asyncio.create_task(self._perform(self._unsaid, self._voice))

    @property
    def _voice(self) -> Synthesiser | None:
        return self.services.synthesiser if self._aloud and self.player.audible else None

    def _new_sentences(self) -> Sentences:
        characters = self._voice.fills_requests_to if self._voice else None
        return Paragraphs(characters=characters) if characters else Sentences()

    def _begin_reply(self, aloud: bool) -> None:
        self._begin(aloud)
        self._following, self._reply_aloud = True, aloud

    def _add_whole(self, text: str) -> None:
        sentences = self._new_sentences()
        self._add(sentences.feed(text) + sentences.flush())

    def _add(self, texts: list[str]) -> None:
        for text in texts:
            self._forget("stall")
            style = self.expression() if self._reply_aloud else "calm"
            self._pieces.append(Piece(text, style=style))
            self._unsaid.put(self._pieces[-1])

    async def _perform(self, unsaid: Feed[Piece], voice: Synthesiser | None) -> None:
        queue: asyncio.Queue[_Queued | None] = asyncio.Queue(1)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._synthesise(unsaid, voice, queue))
                while queued := await self._next(queue):
                    await self._play(*queued)
        except Exception:
            log.exception("Speech failed")
        self._fall_quiet()

    async def _synthesise(
        self, unsaid: Feed[Piece], voice: Synthesiser | None, queue: asyncio.Queue[_Queued | None]
    ) -> None:
        async for piece in unsaid:
            sounds: Feed[Sound] = Feed()
            await queue.put((piece, sounds))
            try:
                if voice and self.player.audible:
                    async with aclosing(
                        paced(voice.speak(piece.text, piece.style), self.speed)
                    ) as stream:
                        async for sound in stream:
                            piece.seconds += sound.seconds
                            sounds.put(sound)
                    piece.whole = True
                    for refusal in voice.untold_refusals():
                        self._tell(replace(events.Noticed.of(refusal), text=refusal.shown))
            except InroError as error:
                voice, self._aloud = None, False  # the rest is captioned
                log.warning("The voice failed: %s", error)
                # After our own word that we are offline, it would be no news, and soon untrue.
                if self._reply_aloud or error.kind != "offline":
                    self._tell(events.Noticed("No voice", error.shown, fault=True))
            sounds.close()
        await queue.put(None)

    def _tell(self, trouble: events.Noticed) -> None:
        """What was being said may be a notice, which the owner must now be able to read."""
        self.after_notice(partial(self.bus.publish, trouble))

    async def _next(self, queue: asyncio.Queue[_Queued | None]) -> _Queued | None:
        """While it waits for the model or a tool, it is not speaking."""
        pause = self._show(self.player.voice_until + 0.2, partial(self._set_playing, False))
        queued = await queue.get()
        if queued is None:
            await self.player.drain()
        pause.cancel()
        return queued

    async def _play(self, piece: Piece, sounds: Feed[Sound]) -> None:
        if self._read_by:
            await asyncio.sleep(self._read_by - self._loop.time())
        seconds = len(piece.text) / CHARACTERS_A_SECOND / (self.speed if self._voice else 1)
        caption = events.Captioned(piece.text, max(1.2, seconds))
        wait = max(0.0, self.player.voice_until - self._loop.time()) + CAPTION_AFTER
        late = self.timers.call_later(wait, partial(self.bus.publish, caption))
        self._shows.append(late)
        async for sound in sounds:
            late.cancel()
            step = int(sound.rate * SLICE_SECONDS) * audio.SAMPLE_BYTES
            for start in range(0, len(sound.pcm), step):
                part = Sound(sound.pcm[start : start + step], sound.rate)
                await self.player.unpaused.wait()
                begins = self.player.schedule(part)
                if not piece.played:
                    self._show(begins, partial(self.bus.publish, caption))
                    self._show(0, partial(self._set_playing, True))  # once the sound is on its way
                piece.played, piece.ends = piece.played + part.seconds, begins + part.seconds
                self._show(begins, partial(self.on_level, audio.level(part.pcm)))
                await self.player.play(part)
        if not piece.played:
            late.cancel()
            self._set_playing(False)
            piece.captioned = True
            self.bus.publish(caption)
            await asyncio.sleep(caption.seconds)
            self._read_by = self._loop.time() + READING_SECONDS

    def _show(self, at: float, act: Callable[[], None]) -> Timer:
        """The speaker takes sound early. Captions and the mouth wait until it is heard."""
        self._shows.append(self._loop.call_at(at, act))
        return self._shows[-1]

    def _set_playing(self, playing: bool) -> None:
        if playing != self._playing:
            self._playing = playing
            self.on_level(0.0)
            self.bus.publish(events.Speaking(playing))

    def _fall_quiet(self) -> None:
        while self._shows:
            self._shows.pop().cancel()
        self._set_playing(False)
        self.bus.publish(events.Captioned(""))
