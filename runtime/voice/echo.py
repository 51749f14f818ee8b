"""Takes the speaker's sound out of the microphone's, and says whether what is left is the room's.

It only subtracts. WebRTC's canceller also suppresses, which mutes the first half second of an owner
who talks over the voice, and it is slow to follow a delay that differs from one reply to the next.
"""

import math
from collections import deque
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.fft import irfft, rfft
from numpy.typing import NDArray

from device.audio import MICROPHONE_RATE, Sound

FRAME = 512
_PARTS = 6  # frames of the room's ringing that are modelled
_DIRECT = 96  # the tap at which the direct sound is kept
_SPAN, _WINDOW = 16384, 4096  # of the two sounds that are compared. The rest is the longest delay
_LONGEST_QUEUE = 3 * MICROPHONE_RATE
_SHARP = 14.0  # a peak of correlation, in standard deviations, that chance does not give
_MEMORY = 0.997  # of the filter, a frame
_YOUNG = 30  # frames
_LOST_AFTER = 25  # frames in which the filter explains nothing
_MARGIN = 5.0  # in power, over the echo that usually gets through
_DISTORTION = 0.04  # of the echo's power, which a small speaker adds and no filter predicts
_AUDIBLE = 30.0**2

Signal = NDArray[np.float64]


class Cleaned(NamedTuple):
    near: Signal  # the microphone's own samples, while nothing plays
    far: Signal
    doubt: float  # the power that what is left of the echo may have


class Canceller:
    def __init__(self) -> None:
        self.queue = _Queue()
        self._far, self._heard = np.zeros(_SPAN), np.zeros(_WINDOW)
        self._silent = _SPAN  # samples since anything was played
        self._after_gap, self._quietest = True, math.inf
        self._forget()

    @property
    def idle(self) -> bool:
        return self._silent >= _SPAN and not self.queue.waiting

    def played(self, sound: Sound | None, unread: float = 0.0) -> None:
        """None: it was cut off. A sound that follows a gap comes back with a delay of its own.

        `unread` is the seconds that the microphone heard before it, and has yet to hand in.
        """
        late = round(unread * MICROPHONE_RATE)
        self._after_gap |= self.queue.waiting <= late
        self.queue.pad_to(late)
        if sound and self._after_gap and sound.pcm.strip(b"\0"):
            self._placed = self._after_gap = False
            # The echo of the sound before it would confirm the old delay.
            stale = self._delay is not None and self._silent < _WINDOW
            due = (self._delay or 0) + late
            self._unsure = int(due // FRAME) + _WINDOW // FRAME - 2 if stale else 0
        self.queue.add(sound)

    def clean(self, heard: Signal) -> Cleaned:
        """One frame."""
        now, ahead = self.queue.take(FRAME)
        self._far = np.concatenate([self._far[FRAME:-FRAME], now, ahead])
        self._heard = np.concatenate([self._heard[FRAME:], heard])
        self._silent = 0 if now.any() else self._silent + FRAME
        self._quietest = min(1.02 * self._quietest + 1, _power(heard))
        self._unsure = max(0, self._unsure - 1)
        far = self._recent_power()
        if far < _AUDIBLE:
            self._unexplained = 0
            return Cleaned(heard, now, 0.0)
        near, fits = heard, True
        if self._delay is not None:
            near, fits = self._subtract(heard)
        cancelled = _power(near) < _power(heard) / 30
        doubt = self._doubt(_power(near), far) if fits else math.inf
        if not cancelled and _power(heard) > _AUDIBLE:
            self._place()
        self._placed = (self._placed or cancelled) and not self._unsure
        return Cleaned(near, now, doubt)

    def _forget(self) -> None:
        self._filter = _Filter()
        self._delay: float | None = None  # None: no echo has been found
        self._placed = False  # the delay is known to hold for what is playing
        self._misfits = self._unexplained = self._over_it = self._unsure = 0
        self._match, self._loudest, self._candidate = np.zeros(2), 0.0, -math.inf
        self._left: deque[tuple[float, float]] = deque(maxlen=20)  # and what was played for it

    def _recent_power(self) -> float:
        """Of the loudest frame whose echo may be arriving, less as it has had time to die."""
        frames = np.mean(self._far.reshape(-1, FRAME)[::-1] ** 2, axis=1)
        due = int(self._delay // FRAME) if self._delay is not None else 12
        age = np.arange(len(frames)) - due
        early = 0.0 if self._placed else 1.0
        return float(np.max(frames * np.where(age < 0, early, 0.5 ** np.maximum(0, age - 1))))

    def _subtract(self, heard: Signal) -> tuple[Signal, bool]:
        """The expected echo is there under another voice, but not if the device has moved."""
        assert self._delay is not None
        echo = self._filter.predict(self._far, self._delay)
        self._loudest = max(0.6 * self._loudest, _power(echo))
        self._match = self._match / 2 + (heard @ echo, echo @ echo)
        fits = self._match[0] >= 0.6 * self._match[1] or _power(echo) < _power(heard) / 10
        self._misfits = max(0, self._misfits - 1) if fits else self._misfits + 1
        near = heard - echo
        if self._placed and fits:
            self._filter.learn(heard)
        if self._misfits > _LOST_AFTER:
            self._forget()
        return (near if fits or _power(near) < _power(heard) else heard), bool(fits)

    def _place(self) -> None:
        """Finds the delay, to a part of a sample, by the phase of the two sounds' correlation."""
        heard = rfft(np.concatenate([np.zeros(_SPAN - _WINDOW), self._heard * _taper(_WINDOW)]))
        cross = heard * np.conj(rfft(self._far * _taper(_SPAN)) * rfft(self._filter.taps(), _SPAN))
        likeness = irfft(cross * _BAND / (abs(cross) + 1e-9))[: _SPAN - _WINDOW]
        at = int(likeness[1:-1].argmax()) + 1
        before, peak, after = likeness[at - 1 : at + 2]
        if peak <= _SHARP * likeness.std():
            self._unexplained += 1
            return
        found = at + (before - after) / (before - 2 * peak + after) / 2
        twice, self._candidate, self._unexplained = abs(found - self._candidate) < 1, found, 0
        if twice:
            if self._delay is None:
                self._left.clear()
            self._delay, self._placed = found, True

    def _doubt(self, near: float, far: float) -> float:
        """By what was lately left of the echo, less the first moments of another voice."""
        if self._delay is None and self._unexplained > 3:  # no echo, so the quietest is noise
            doubt = _MARGIN * self._quietest
        elif len(self._left) < 8 or (self._delay is not None and not self._placed):
            doubt = math.inf
        else:
            usual, played = np.sort(self._left, axis=0)[len(self._left) * 3 // 5]
            doubt = max(_MARGIN * float(usual * far / played), _DISTORTION * self._loudest)
        self._over_it = self._over_it + 1 if near > doubt else 0
        if not 0 < self._over_it < _LOST_AFTER:
            self._left.append((near, far))
        return doubt


@cache
def _taper(size: int) -> Signal:
    """A hard edge would correlate with any other."""
    edge = np.minimum(np.arange(size), np.arange(size)[::-1])
    return np.sin(np.minimum(1, edge / 256) * np.pi / 2) ** 2


_BAND = abs(np.fft.rfftfreq(_SPAN, 1 / MICROPHONE_RATE) - 2600) < 2400


class _Filter:
    """The way from the speaker to the microphone: a Kalman filter for each pitch and each frame.

    It learns less from a frame the more is left in it, so another voice does not upset it.
    """

    def __init__(self) -> None:
        shape = _PARTS, FRAME + 1
        self._weights, self._played = np.zeros(shape, complex), np.zeros(shape, complex)
        self._doubt = np.ones(shape) * 4 * 0.1 ** np.arange(_PARTS)[:, None]
        self._left, self._lessons = np.zeros(FRAME + 1), 0

    def taps(self) -> Signal:
        taps = irfft(self._weights)[:, :FRAME].flatten()
        taps[_DIRECT] += 1e-3  # all there is to go by, until something has been learnt
        return taps

    def predict(self, far: Signal, delay: float) -> Signal:
        end = len(far) - round(delay)
        frames = far[end - (_PARTS + 1) * FRAME : end].reshape(-1, FRAME)
        turn = np.exp(-1j * np.pi * np.arange(FRAME + 1) / FRAME * (delay - round(delay)))
        self._played = rfft(np.hstack([frames[:-1], frames[1:]]))[::-1] * turn
        return self._echo()

    def learn(self, heard: Signal) -> None:
        """From the frame that was last predicted. At first it goes over each several times."""
        self._lessons += 1
        power, error = abs(self._played) ** 2, self._error(heard)
        self._left = (self._left + abs(error) ** 2) / 2
        expected = np.convolve((self._doubt * power).sum(axis=0), (0.25, 0.5, 0.25), "same")
        gain = self._doubt / (expected + 2 * self._left + 1e4)
        for again in range(4 if self._lessons < _YOUNG else 1):
            step = irfft(gain * self._played.conj() * (self._error(heard) if again else error))
            self._weights += rfft(step[:, :FRAME], 2 * FRAME)
        self._doubt *= _MEMORY * (1 - np.minimum(1, gain * power) / 2)
        self._doubt += (1 - _MEMORY) * abs(self._weights) ** 2

    def _echo(self) -> Signal:
        return irfft((self._weights * self._played).sum(axis=0))[FRAME:]

    def _error(self, heard: Signal) -> NDArray[np.complex128]:
        return rfft(np.concatenate([np.zeros(FRAME), heard - self._echo()]))


class _Queue:
    """The speaker's sound at the microphone's rate, used up at the microphone's pace.

    The speaker gets sound before it plays it, so this runs a little ahead of the echo.
    """

    _TAPS = 31

    def __init__(self) -> None:
        self._samples = np.zeros(0)
        self._tail = np.zeros(self._TAPS)
        self._position = 0.0

    @property
    def waiting(self) -> int:
        return len(self._samples)

    def pad_to(self, count: int) -> None:
        if count > self.waiting:
            self._samples = np.pad(self._samples, (0, count - self.waiting))

    def add(self, sound: Sound | None) -> None:
        if sound is None:
            self._samples = self._samples[:0]
            return
        step = sound.rate / MICROPHONE_RATE
        taps = np.sinc((np.arange(self._TAPS) - self._TAPS // 2) / step) * np.hanning(self._TAPS)
        source = np.concatenate([self._tail, np.frombuffer(sound.pcm, np.int16)])
        smooth = np.convolve(source, taps / taps.sum(), "valid")  # begins where the last one ended
        places = np.arange(self._position, len(smooth) - 1, step)
        self._tail = source[-self._TAPS :]
        self._position += len(places) * step - (len(smooth) - 1)
        fresh = np.interp(places, np.arange(len(smooth)), smooth)
        self._samples = np.concatenate([self._samples, fresh])[-_LONGEST_QUEUE:]

    def scale(self, factor: float) -> None:
        self._samples *= factor

    def take(self, count: int) -> tuple[Signal, Signal]:
        """The next samples, and a look at as many after them."""
        taken = np.zeros(2 * count)
        taken[: len(self._samples)] = self._samples[: 2 * count]
        self._samples = self._samples[count:]
        return taken[:count], taken[count:]


def _power(samples: Signal) -> float:
    return float(samples @ samples) / len(samples)
