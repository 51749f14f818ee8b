"""Wake word, voice activity and echo cancellation. All of it blocks: use it from one thread."""

import os

# Before the libraries load: left alone they start a spinning thread for each core.
# Not through os.environ, which the embedded models' processes are given.
os.putenv("OMP_THREAD_LIMIT", "1")
os.putenv("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pymicro_wakeword
from pymicro_wakeword.wakeword import TfLiteWakeWord

from device.audio import SAMPLE_BYTES, Sound
from runtime.base.errors import ConfigError
from runtime.voice.activity import load_model
from runtime.voice.echo import FRAME, Canceller, Signal
from runtime.voice.wake_model import WakeModel

_SURE, _BEGINS, _GOES_ON = 0.9, 0.5, 0.35  # probabilities of speech
_FRESH_AFTER = 150  # quiet frames, after which the voice detector's state would begin to drift
_DEAF_FRAMES = 30  # one wake word scores for several frames
_OWN_CUTOFF = 0.3  # a room can make a near miss of the device's own into a hit
_OWN_FRAMES = 30
_TRAILING_FRAMES = 15  # the device's own last word is judged a little after it ends
_NASAL_BINS = 19  # up to 600 Hz, where nearly all of a hum is
_OPEN_SHARE = 0.03
_FADED, _GONE = 10**-2.5, 10**-4  # of the power of the speech before it


class Frame(NamedTuple):
    pcm: bytes
    wake: bool
    voiced: bool = False
    hummed: bool = False  # with a closed mouth


class Detector:
    """The speaker's sound gets a wake word detector of its own, which vetoes the microphone's."""

    def __init__(self, model: WakeModel, echo_cancellation: bool) -> None:
        self._cutoff = model.micro.probability_cutoff
        self._room, self._own = _Spotter(model), _Spotter(model)
        self._voice = load_model()
        self._echo, self._cancels = Canceller(), echo_cancellation
        self._rest = b""
        self._voiced = self._attending = False
        self._quiet = self._deaf = self._playing = 0
        self._loudest = 0.0

    def played(self, sound: Sound | float | None, unread: float = 0.0) -> None:
        """What was handed to the speaker, a factor for what it still holds, or None for a stop."""
        if isinstance(sound, float):
            self._echo.queue.scale(sound)
        else:
            self._echo.played(sound, unread)

    def hear(self, pcm: bytes, for_speech: bool = True) -> list[Frame]:
        """Without `for_speech` it does no more than it must to spot the wake word."""
        pcm, size = self._rest + pcm, FRAME * SAMPLE_BYTES
        whole = len(pcm) - len(pcm) % size
        self._rest = pcm[whole:]
        frames: list[Frame] = []
        for at in range(0, whole, size):
            frames.append(self._judge(pcm[at : at + size], for_speech))
            for_speech |= frames[-1].wake
        return frames

    def _judge(self, pcm: bytes, for_speech: bool) -> Frame:
        doubt, far = 0.0, None
        if self._cancels and not self._echo.idle:
            near, far, doubt = self._echo.clean(_signal(pcm))
            pcm = _pcm(near)
        elif self._echo.queue.waiting or self._playing:
            far = self._echo.queue.take(FRAME)[0]
        wake = self._spot(pcm, far)
        if for_speech and not self._attending:
            self._voice.reset()
            self._voiced, self._quiet, self._loudest = False, 0, 0.0
        self._attending = for_speech
        return self._weigh(pcm, wake, doubt) if for_speech else Frame(pcm, wake)

    def _spot(self, pcm: bytes, far: Signal | None) -> bool:
        if far is not None:
            self._playing = _TRAILING_FRAMES if far.any() else max(0, self._playing - 1)
            if self._playing and self._own.score(_pcm(far)) > _OWN_CUTOFF:
                self._deaf = _OWN_FRAMES
        wake = self._room.score(pcm) > self._cutoff and not self._deaf
        self._deaf = _DEAF_FRAMES if wake else max(0, self._deaf - 1)
        return wake

    def _weigh(self, pcm: bytes, wake: bool, doubt: float) -> Frame:
        near = _signal(pcm)
        foreign = bool(near @ near >= doubt * FRAME)
        # The voice detector finds speech in the faintest rest of an echo, so it gets none.
        chance = self._voice.process_samples((near / 32768 * foreign).tolist())
        self._voiced = chance > (_GOES_ON if self._voiced else _BEGINS)
        self._quiet = 0 if chance > 0.1 else self._quiet + 1
        if self._quiet == _FRESH_AFTER:
            self._quiet = 0
            self._voice.reset()
        powers = abs(np.fft.rfft(near * _WINDOW)[3:]) ** 2 * _TO_POWER
        power = float(powers.sum())
        self._loudest = max(0.97 * self._loudest, power * (self._voiced and foreign))
        hummed = powers[_NASAL_BINS - 3 :].sum() < _OPEN_SHARE * power + doubt / 4
        # The voice detector holds on for two frames or three after the end of a word.
        over = power < (_FADED if chance < _SURE else _GONE) * self._loudest
        return Frame(pcm, wake, self._voiced and foreign and not over, bool(hummed))


_WINDOW = np.hanning(FRAME)
_TO_POWER = 2 / FRAME / (_WINDOW @ _WINDOW)


def _signal(pcm: bytes) -> Signal:
    return np.frombuffer(pcm, np.int16).astype(float)


def _pcm(signal: Signal) -> bytes:
    return signal.clip(-32768, 32767).astype(np.int16).tobytes()


class _Spotter:
    def __init__(self, model: WakeModel) -> None:
        library = next(Path(pymicro_wakeword.__file__).parent.glob("lib/*tensorflowlite_c.*"))
        self._features = pymicro_wakeword.MicroWakeWordFeatures()
        try:
            _verify(library, model.model)
            self._model = pymicro_wakeword.MicroWakeWord(
                model.wake_word,
                wake_word=model.wake_word,
                tflite_model=model.model,
                probability_cutoff=model.micro.probability_cutoff,
                sliding_window_size=model.micro.sliding_window_size,
                trained_languages=[],
                libtensorflowlite_c_path=library,
            )
        except (RuntimeError, ValueError) as error:
            problem = f"{model.model} is not a microWakeWord model ({error}). Choose another."
            raise ConfigError(f"voice.wake_word: {problem}") from None
        for _ in range(4 * _TRAILING_FRAMES):  # a model that has just started misses words
            self.score(bytes(FRAME * SAMPLE_BYTES))

    def score(self, pcm: bytes) -> float:
        features = self._features.process_streaming(pcm)
        return max((self._model.process_streaming_prob(each) or 0 for each in features), default=0)


def _verify(library: Path, weights: str) -> None:
    """The wake word library would go on with a damaged file, and crash the process."""
    tflite = TfLiteWakeWord(library).lib
    model = tflite.TfLiteModelCreateFromFile(os.fsencode(weights))
    interpreter = model and tflite.TfLiteInterpreterCreate(model, None)
    usable = interpreter and tflite.TfLiteInterpreterAllocateTensors(interpreter) == 0
    tflite.TfLiteInterpreterDelete(interpreter)
    tflite.TfLiteModelDelete(model)
    if not usable:
        raise ValueError("it is damaged")
