"""Sound from a program that reads its standard input and writes a WAV file to its output."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from device.audio import Sound
from runtime.voice.wav import stream_wav


async def sound_from(command: Sequence[str], given: bytes) -> AsyncGenerator[Sound, None]:
    """Closing it ends the program. Raises InvalidInputError if no WAV comes."""
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(given)  # buffered: it flows as the program reads
        process.stdin.close()
        async for sound in stream_wav(_chunks(process.stdout)):
            yield sound
    finally:
        if not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                process.kill()
            await process.stdout.read()  # a full pipe would keep wait() from returning
        await process.wait()


async def _chunks(pipe: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while data := await pipe.read(16 * 1024):
        yield data
