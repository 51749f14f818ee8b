"""One direction of a sound card: whether it is there, and the program that holds it open."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress

from msgspec import Struct

from device.alsa.cards import Part, find_pcm
from device.boards.schema import Audio
from device.buses import PartMissingError
from device.senses.kernel import watch_udev

PROGRAMS = {"microphone": "arecord", "speaker": "aplay"}
STALL_SECONDS = 3.0  # a program that moves no sound for this long is given up
CHECK = 'Check that no other program holds the card, and that this account is in the group "audio".'


class Stream(Struct, frozen=True):
    """16-bit mono through a pipe. `period` and `buffer` are ALSA's, in seconds."""

    rate: int
    period: float
    buffer: float
    stdin: int = DEVNULL
    stdout: int = DEVNULL


class Link:
    """`report` gets the part's name and its fault, or None when it works."""

    def __init__(
        self,
        part: Part,
        wanted: str | None,
        own: Audio | None,
        report: Callable[[str, str | None], None],
    ) -> None:
        self.part, self._wanted, self._own, self._report = part, wanted, own, report
        self.gain = 0.0  # a microphone's, in decibels over the board's own, from its next opening
        self.plugged = asyncio.Event()  # a card has come since the last `run` began
        self._pcm: str | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._one_at_a_time = asyncio.Lock()  # a card is busy until its last holder has gone

    def look(self) -> str | None:
        """The PCM, if its card is there. A card that has come back is taken to work."""
        before = self._pcm
        try:
            self._pcm = find_pcm(self.part, self._wanted, self._own, self.gain)
        except PartMissingError as error:
            self._pcm = None
            self._report(self.part, str(error))
        if self._pcm and self._pcm != before:
            self.works()
            self.plugged.set()
        return self._pcm

    def works(self) -> None:
        self._report(self.part, None)

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """A task that `close` ends."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def watch(self) -> None:
        """Look again whenever the kernel adds or removes a card."""
        with suppress(OSError):  # without udev, each use and each status still looks
            await watch_udev(("sound",), self._look_again)

    def _look_again(self) -> None:
        self.look()

    async def run(self, stream: Stream, use: Callable[[Process], Awaitable[None]]) -> None:
        """Hold the card open until cancelled. Returns when that fails, having reported why.

        `use` ends when the program does, or raises TimeoutError when it stalls. The program
        cannot outlive the daemon, as it ends when the other end of its pipe closes.
        """
        program = PROGRAMS[self.part]
        async with self._one_at_a_time:
            pcm = self.look()
            self.plugged.clear()
            if pcm is None:
                return
            try:
                process = await asyncio.create_subprocess_exec(
                    *(program, "-q", "-D", pcm, "-t", "raw", "-f", "S16_LE", "-c", "1"),
                    f"--rate={stream.rate}",
                    f"--period-time={stream.period * 1e6:.0f}",
                    f"--buffer-time={stream.buffer * 1e6:.0f}",
                    stdin=stream.stdin,
                    stdout=stream.stdout,
                    stderr=PIPE,
                    start_new_session=True,  # Ctrl-C is for the daemon, which ends it in order
                )
            except OSError as error:
                fault = f"{program} cannot be run: {error.strerror}. Install alsa-utils."
            else:
                fault = f"{program} stopped: {await _attend(process, use)}. {CHECK}"
            if self.look() and not self.plugged.is_set():  # else the fault is the old card's
                self._report(self.part, fault)


async def _attend(process: Process, use: Callable[[Process], Awaitable[None]]) -> str:
    """Why it stopped."""
    complaint = asyncio.create_task(_last_line(process))
    try:
        await use(process)
    except TimeoutError:
        return "the card moves no sound"
    finally:
        # Not process.kill(), which may reap the child behind asyncio's back.
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        await process.wait()
    return await complaint or "it gave no reason"


async def _last_line(process: Process) -> str:
    """Read all along, since a full pipe of overrun warnings would block the program."""
    assert process.stderr is not None
    said = b""
    while more := await process.stderr.read(4096):
        said = (said + more)[-300:]
    return said.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
