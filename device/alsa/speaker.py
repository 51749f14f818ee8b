"""A speaker that runs aplay while there is sound, and on silence for a while after.

The pipe to aplay always holds the next half second: what is queued, faded out, then silence. So a
busy daemon causes no gap, and a late slice no pop. When the queue changes, what aplay has not yet
read is taken back out of the pipe, so only ALSA's short buffer delays a new sound or a stop.
"""

import asyncio
import os
import time
from asyncio.subprocess import Process
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from device.alsa.link import STALL_SECONDS, Link, Stream
from device.alsa.shaping import Resampler, byte_count, faded
from device.audio import SAMPLE_BYTES, Sound, softened

RATE = 48_000  # one rate for all sounds, since a card that is set up anew pops
LEAD_SECONDS = 0.25  # play returns this long before its sound ends
LINGER_SECONDS = 10.0
RETRY_SECONDS = 1.0  # after a failure, so that each slice does not start a program
TICK_SECONDS = 0.1
WINDOW = byte_count(0.5, RATE)
FADE = byte_count(0.005, RATE)


class Pace(Struct, frozen=True):
    """In seconds. `period` and `buffer` are ALSA's."""

    period: float
    buffer: float
    wake: float  # of silence, for the amplifier, when the card is opened


WIRED = Pace(period=0.015, buffer=0.06, wake=0.06)


class _Pipe:
    """`read_end` is for aplay. The writer can read too, without making aplay's end non-blocking."""

    def __init__(self) -> None:
        self.read_end, self._in = os.pipe()
        self._out = os.open(f"/proc/self/fd/{self.read_end}", os.O_RDONLY | os.O_NONBLOCK)
        os.set_blocking(self._in, False)
        self._given = 0

    def give(self, pcm: bytes | bytearray) -> None:
        self._given = os.write(self._in, pcm)

    def take_back(self) -> int:
        """Empty it, and say how much of what was given had been read."""
        with suppress(BlockingIOError):
            self._given -= len(os.read(self._out, WINDOW))
        return self._given

    def close(self) -> None:
        for end in (self.read_end, self._in, self._out):
            os.close(end)


class AlsaSpeaker:
    def __init__(
        self,
        link: Link,
        *,
        pace: Pace = WIRED,
        stays: Callable[[], bool] = lambda: False,
        stall: float = STALL_SECONDS,
        linger: float = LINGER_SECONDS,
        retry: float = RETRY_SECONDS,
    ) -> None:
        self._link, self._stall, self._linger, self._retry = link, stall, linger, retry
        self._pace = pace
        self._stays = stays  # open, however long the silence
        self._queue = bytearray()  # what aplay has not read, ending in a fade
        self._unfaded = b""  # that end as it was, for a sound that joins on in time
        self._resampler = Resampler(RATE, RATE)
        self._pipe: _Pipe | None = None
        self._task: asyncio.Task[None] | None = None
        self._read = self._awake_after = 0  # in bytes, since the daemon began
        self._advanced_at = self._needed_at = self._heard_at = self._retry_at = 0.0

    def prepare(self) -> None:
        self._needed_at = time.monotonic()
        if self._pipe or not self._link.look():
            return
        if self._link.plugged.is_set() or self._needed_at >= self._retry_at:
            self._retry_at = 0.0
            self._advance()
            self._queue[:], self._unfaded = bytes(byte_count(self._pace.wake, RATE)), b""
            self._awake_after = self._read + len(self._queue)
            self._pipe = _Pipe()
            self._refill()
            self._task = self._link.spawn(self._hold_open(self._pipe))

    async def play(self, sound: Sound) -> None:
        if sound.rate != self._resampler.source:
            self._resampler, self._unfaded = Resampler(sound.rate, RATE), b""
        pcm = self._resampler.convert(sound)
        self.prepare()
        self._advance()
        if 0 < len(self._unfaded) <= len(self._queue):
            self._queue[-len(self._unfaded) :] = b""
            pcm = self._unfaded + pcm
        else:
            pcm = faded(pcm[:FADE], 0, 1) + pcm[FADE:]
        self._unfaded = pcm[-FADE:]
        self._queue += pcm[:-FADE] + faded(self._unfaded, 1, 0)
        self._refill()
        await self._until_left(LEAD_SECONDS)

    async def drain(self) -> None:
        await self._until_left(0)
        await asyncio.sleep(self._heard_at - time.monotonic())

    def soften(self, gain: float) -> bool:
        self._advance()
        rest = softened(Sound(bytes(self._queue[FADE:]), RATE), gain).pcm
        self._queue[:] = faded(self._queue[:FADE], 1, gain**0.5) + rest
        self._unfaded = softened(Sound(self._unfaded, RATE), gain).pcm
        self._refill()
        return True

    def stop(self) -> None:
        self._advance()
        kept = self._queue[: max(FADE, self._awake_after - self._read)]
        self._queue[:], self._unfaded = faded(kept, 1, 0), b""
        self._refill()

    async def _until_left(self, seconds: float) -> None:
        while (wait := len(self._queue) / SAMPLE_BYTES / RATE - seconds) > 0:
            await asyncio.sleep(min(max(wait, self._pace.period), TICK_SECONDS))
            self._advance()
            self._refill()

    def _advance(self) -> None:
        """Drop from the queue what aplay has read or, without one, what it would have."""
        now = time.monotonic()
        taken = self._pipe.take_back() if self._pipe else byte_count(now - self._advanced_at, RATE)
        if taken:
            self._advanced_at = now
            self._read += taken
            if self._queue:
                self._needed_at = self._heard_at = now + self._pace.period + self._pace.buffer
                del self._queue[:taken]

    def _refill(self) -> None:
        if self._pipe:
            self._pipe.give(self._queue[:WINDOW].ljust(WINDOW, b"\0"))

    async def _hold_open(self, pipe: _Pipe) -> None:
        stream = Stream(RATE, self._pace.period, self._pace.buffer, stdin=pipe.read_end)
        try:
            await self._link.run(stream, self._feed)
            self._retry_at = time.monotonic() + self._retry
        finally:
            if self._pipe is pipe:
                self._pipe = None
            pipe.close()

    async def _feed(self, process: Process) -> None:
        proven = self._read + byte_count(2 * self._pace.buffer, RATE)  # more than a dead card takes
        while process.returncode is None:
            self._advance()
            self._refill()
            now = time.monotonic()
            if self._read > proven:
                self._link.works()
            if now > self._advanced_at + self._stall:
                raise TimeoutError
            if not self._queue and now > self._needed_at + self._linger and not self._stays():
                assert self._task is not None
                self._task.cancel()
                self._pipe = None
            await asyncio.sleep(TICK_SECONDS)
