"""The wake word opens an utterance, `turn_end` ends it, and a reply leaves a window for more."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from device.audio import Sound
from device.boards.schema import Audio
from runtime.base import events
from runtime.base.errors import ConfigError
from runtime.base.supervision import Supervisor
from runtime.config.schema import Voice
from runtime.voice.earcons import Earcon
from runtime.voice.speech import Speech
from runtime.voice.talk import MAX_BYTES, Talk
from runtime.voice.talk_over import ECHO_SECONDS, TalkOver, plain
from runtime.voice.turn_end import SYLLABLE, WAKE_TAIL, TurnEnd
from runtime.voice.utterance import BYTES_A_SECOND, Utterance
from runtime.voice.wake_model import WakeModel

if TYPE_CHECKING:
    from runtime.voice.detector import Detector, Frame

log = logging.getLogger(__name__)

LATE_FRAMES = 7  # the wake word may be spotted this long after its end
LEAD_FRAMES, RECENT_FRAMES = 10, 60  # kept from before an onset, and in all
IDLE_SECONDS = 0.16  # of sound at once: waking up for it costs more than the wake word does
CUE_SECONDS = 0.5
WAIT_SECONDS = 6.0  # for a request, after the wake word
LONGEST_SECONDS = 60.0
STALLED_SECONDS = 2.0
SLOWEST_WORDS = 8.0  # for which the voice stays paused
OWN_WORD_SECONDS = 1.5
MOST_FOLLOW_UPS = 5  # in a row: a television would answer every reply


@dataclass(frozen=True)
class _Played:
    sound: Sound | float | None
    unread: float = 0.0  # seconds, which the microphone still held


@dataclass(kw_only=True)
class HandsFree:
    settings: Voice
    model: WakeModel
    audio: Audio | None  # the board's
    talk: Talk
    speech: Speech
    bus: events.Bus
    tasks: Supervisor
    on_wake: Callable[[], None]

    def __post_init__(self) -> None:
        self._cancels = cancels_echo(self.settings, self.audio)
        self._name = plain(self.model.wake_word.rpartition(" ")[2])
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[tuple[bytes, float] | _Played] = asyncio.Queue()
        self._backlog, self._referenced = 0, False
        self._closed_at = self._echo_until = self._heard_at = 0.0
        self._recent: deque[bytes] = deque(maxlen=RECENT_FRAMES)
        self._turn: TurnEnd | None = None
        self._over = TalkOver(
            trusted=self._cancels,
            talk=self.talk,
            speech=self.speech,
            bus=self.bus,
            make_way=self._make_way,
        )
        self._follow_up: asyncio.Task[object] | None = None
        self._by_voice = False
        self._follow_ups = 0
        self.talk.on_microphone.append(self._switched)
        self.talk.listen(self._hear)
        self.bus.listen(self._follow)

    async def run(self) -> None:
        with ThreadPoolExecutor(1, "detector") as thread:
            try:
                detector = await self._loop.run_in_executor(thread, self._load)
            except ConfigError as error:
                log.error("%s", error)
                self.bus.publish(events.Noticed.of(error))
                self.talk.stop_listening(self._hear)
                return
            if self._played not in self.speech.player.on_sound:  # as it is after a failure
                self.speech.player.on_sound.append(self._played)
            while True:
                item = await self._inbox.get()
                if isinstance(item, _Played):
                    thread.submit(detector.played, item.sound, item.unread)
                    continue
                pcm, arrived = item
                self._backlog -= len(pcm)
                frames = self._loop.run_in_executor(thread, detector.hear, pcm, self._attentive)
                for frame in await frames:
                    if arrived > self._closed_at and not self.talk.held:
                        self._step(frame, arrived)

    @property
    def _attentive(self) -> bool:
        return not self.talk.held and bool(self.talk.utterance or self._over.watching)

    def _switched(self, is_open: bool) -> None:
        """What the microphone heard before it closed must not open an utterance."""
        if not is_open:
            self._closed_at, self._heard_at = self._loop.time(), 0.0
            self._recent.clear()
            self.speech.player.lower(1.0)

    def _load(self) -> "Detector":
        from runtime.voice.detector import Detector

        return Detector(self.model, self._cancels)

    def _hear(self, pcm: bytes) -> None:
        self._heard_at = self._loop.time()
        if self._referenced and self.speech.player.quiet_for > 1:
            self._referenced = False
            self._inbox.put_nowait(_Played(None))  # what a stalled microphone left of it is stale
        self._set_pace()
        if self._backlog < MAX_BYTES:  # else the detector has fallen hopelessly behind
            self._backlog += len(pcm)
            arrived = 0.0 if self.talk.held else self._loop.time()  # the button's is not ours
            for at in range(0, len(pcm), BYTES_A_SECOND):
                self._inbox.put_nowait((pcm[at : at + BYTES_A_SECOND], arrived))

    def _set_pace(self) -> None:
        busy = self._referenced or self.talk.utterance or self._over.watching
        if self.talk.microphone:
            self.talk.microphone.gather(0 if busy else IDLE_SECONDS)

    def _played(self, sound: Sound | float | None) -> None:
        if isinstance(sound, Earcon) and sound.seconds < CUE_SECONDS:
            # Nothing takes it for speech, and a note is too even to tell the echo's delay by.
            sound = Sound(bytes(len(sound.pcm)), sound.rate)
        if not self.talk.muted:
            self._referenced = True
            self._set_pace()
            # What a busy loop has not read would use the sound up before its echo came.
            unread = self._loop.time() - self._heard_at
            self._inbox.put_nowait(_Played(sound, unread if unread < STALLED_SECONDS else 0.0))

    def _step(self, frame: "Frame", arrived: float) -> None:
        self._recent.append(frame.pcm)
        turn = self._turn if self._turn and self._turn.utterance is self.talk.utterance else None
        if frame.wake and self._may_wake(turn):
            self._wake()
        elif turn:
            own_voice = not self._cancels and arrived < max(
                self.speech.player.voice_until + ECHO_SECONDS, self._echo_until
            )
            self.talk.record(frame.pcm)
            turn.hear(frame.voiced and not own_voice, len(frame.pcm) / BYTES_A_SECOND)
            self._weigh(turn)
        elif not self.talk.utterance:
            onset = self._over.onset
            if utterance := self._over.hear(frame, arrived):
                self._weigh(self._begin(utterance, onset.frames + LEAD_FRAMES, SYLLABLE))

    def _may_wake(self, turn: TurnEnd | None) -> bool:
        if turn and turn.spoken > OWN_WORD_SECONDS:
            return False  # in the middle of a request it is only a word
        return not self._name or self._name not in plain(self.speech.lately_said(OWN_WORD_SECONDS))

    def _wake(self) -> None:
        self._make_way()
        self._follow_ups = self._over.in_a_row = 0
        self._begin(self.talk.open(cue=True), LATE_FRAMES, -WAKE_TAIL)
        self.talk.end_after(WAIT_SECONDS, self.talk.finish)

    def _make_way(self) -> None:
        if self._follow_up:
            self._follow_up.cancel()
        self._over.expect_more(False)
        self.on_wake()

    def _begin(self, utterance: Utterance, frames: int, spoken: float) -> TurnEnd:
        utterance.add(b"".join([*self._recent][-frames:]) if frames else b"")
        self._turn = TurnEnd(utterance, self.settings.end_silence, spoken)
        return self._turn

    def _weigh(self, turn: TurnEnd) -> None:
        if not turn.begun:
            return
        self.speech.recording = True
        self.talk.end_after(STALLED_SECONDS, self._finish)
        if self._over.undecided and turn.pause < SLOWEST_WORDS:
            self._over.weigh(turn.utterance, turn.spoken, turn.pause)
        elif turn.reached:
            self._finish()
        elif turn.utterance.seconds >= LONGEST_SECONDS:
            self.talk.cut_short()

    def _finish(self) -> None:
        self._over.accept()
        utterance = self.talk.utterance
        self._over.expect_more(bool(utterance and not utterance.dictated and utterance.words != ""))
        self.talk.finish()

    def _follow(self, event: events.Event) -> None:
        if isinstance(event, events.Listening):
            self._set_pace()
        here = self.speech.holder.conversation
        if isinstance(event, events.TurnEvent) and event.conversation != here:
            return
        match event:
            case events.TurnStarted(via="unasked"):
                self._by_voice = False
            case events.TurnStarted():
                self._by_voice = event.via == "spoken"
                if not self._by_voice:
                    self._over.in_a_row = 0
                    self._over.expect_more(False)
                self._close_window()
            case events.TurnEnded(outcome="completed") if self._by_voice:
                self._follow_up = self.tasks.spawn(self._open_window())
            case events.Listening(phase="open") if self.talk.held:
                self._follow_ups = self._over.in_a_row = 0
                self._over.expect_more(False)
                if self._follow_up:
                    self._follow_up.cancel()

    async def _open_window(self) -> None:
        await self.speech.finished()
        self._follow_up, self._echo_until = None, self._loop.time() + ECHO_SECONDS
        self._over.expect_more(False)
        wanted = self.settings.follow_up and self._follow_ups < MOST_FOLLOW_UPS
        if wanted and not (self.talk.muted or self.talk.utterance or self.talk.taping):
            self._follow_ups += 1
            begun = self._over.onset.frames  # over the reply's last word
            self._begin(self.talk.open(cue=False), begun and begun + LEAD_FRAMES, 0.0)
            self.talk.end_after(self.settings.follow_up, self.talk.discard)

    def _close_window(self) -> None:
        if self._follow_up:
            self._follow_up.cancel()
        if (utterance := self.talk.utterance) and not (self.talk.held or utterance.has_speech):
            self.talk.discard()


def cancels_echo(settings: Voice, audio: Audio | None) -> bool:
    """A board vouches only for its own microphone and speaker."""
    if settings.echo_cancellation is not None:
        return settings.echo_cancellation
    return bool(audio and audio.echo_cancellation and not (settings.microphone or settings.speaker))
