"""A microphone that runs arecord while it is open, and at no other time."""

import asyncio
import os
from asyncio.subprocess import Process
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from device.alsa.link import STALL_SECONDS, Link, Stream
from device.alsa.shaping import byte_count, faded
from device.audio import MICROPHONE_RATE, SAMPLE_BYTES
from device.backoff import Backoff

# A period is one frame of the voice detector, which a shorter one would not fill any sooner.
# The buffer adds no delay: it is room for a busy moment.
PERIOD, BUFFER = 0.032, 0.5
FADE_BYTES = byte_count(0.06, MICROPHONE_RATE)  # over the thump of a microphone that starts
LOOK_SECONDS = 0.1  # at a program that gives nothing, to see if it has ended
RETRY_SECONDS = (0.5, 30.0)  # first and longest; a card that is plugged in ends the wait


class AlsaMicrophone:
    def __init__(self, link: Link, *, stall: float = STALL_SECONDS) -> None:
        self._link, self._stall = link, stall
        self.starting = False
        self._on_samples: Callable[[bytes], None] | None = None
        self._task: asyncio.Task[None] | None = None
        self._backoff = Backoff(*RETRY_SECONDS)
        self._gather, self._due = 0.0, asyncio.Event()

    def open(self, on_samples: Callable[[bytes], None]) -> None:
        self._on_samples = on_samples
        if self._task is None:
            self.starting = True
            self._backoff.reset()
            self._task = self._link.spawn(self._capture())

    def gather(self, seconds: float) -> None:
        if seconds < self._gather:
            self._due.set()
        self._gather = seconds

    def close(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._on_samples = None
        self._gather = 0.0

    async def _capture(self) -> None:
        while True:
            ours, theirs = os.pipe()
            try:
                os.set_blocking(ours, False)
                stream = Stream(MICROPHONE_RATE, PERIOD, BUFFER, stdout=theirs)
                await self._link.run(stream, partial(self._read, ours))
            finally:
                os.close(ours)
                os.close(theirs)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._backoff.next_pause()):
                    await self._link.plugged.wait()

    async def _read(self, pipe: int, process: Process) -> None:
        count, odd = 0, b""
        while more := await self._next(pipe, process):
            pcm = odd + more
            whole = len(pcm) - len(pcm) % SAMPLE_BYTES
            pcm, odd = pcm[:whole], pcm[whole:]
            if count < FADE_BYTES:
                self._link.works()
                self._backoff.reset()
                head = pcm[: FADE_BYTES - count]
                levels = count / FADE_BYTES, (count + len(head)) / FADE_BYTES
                pcm = faded(head, *levels) + pcm[len(head) :]
            count += whole
            if pcm:
                # Outside this task, so that a listener's failure does not end the capture.
                asyncio.get_running_loop().call_soon(self._deliver, pcm, asyncio.current_task())

    async def _next(self, pipe: int, process: Process) -> bytes:
        """While it gathers, the pipe is not watched, so that each period does not wake the loop."""
        loop = asyncio.get_running_loop()
        deadline, watch = loop.time() + self._stall, not self._gather
        while process.returncode is None:
            self._due.clear()
            timer = loop.call_later(LOOK_SECONDS if watch else self._gather, self._due.set)
            if watch:
                loop.add_reader(pipe, self._due.set)
            try:
                await self._due.wait()
            finally:
                timer.cancel()
                loop.remove_reader(pipe)
            with suppress(BlockingIOError):
                return os.read(pipe, 65536)
            if loop.time() > deadline:
                raise TimeoutError
            watch = True
        return b""

    def _deliver(self, pcm: bytes, opening: object) -> None:
        if self._on_samples and opening is self._task:
            self.starting = False
            self._on_samples(pcm)
