"""Decode Ogg Opus for a recogniser that takes only samples, with a program that is installed."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from body.language import mark
from device.audio import MICROPHONE_RATE, SAMPLE_BYTES, Sound
from runtime.errors import ConfigError, InroError
from runtime.voice.wav import stream_wav

NO_DECODER = mark("To hear voice notes I need a decoder. Run: sudo apt install opus-tools")
BROKEN = mark("I can't decode that voice note. Please record it again.")
_DECODERS = (
    f"opusdec --quiet --rate {MICROPHONE_RATE} --force-wav - -",
    f"ffmpeg -f ogg -i pipe:0 -ac 1 -ar {MICROPHONE_RATE} -f wav pipe:1",
)


async def decode(ogg: bytes, most_seconds: int) -> Sound:
    """It stops just past `most_seconds`, whatever length the file claims."""
    commands = (line.split() for line in _DECODERS)
    if not (command := next((each for each in commands if shutil.which(each[0])), None)):
        raise ConfigError(NO_DECODER)
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    assert process.stdin and process.stdout
    process.stdin.write(ogg)  # buffered: it flows as the decoder reads
    process.stdin.close()
    pcm = bytearray()
    try:
        with suppress(InroError):  # no WAV came
            async for sound in stream_wav(_chunks(process.stdout)):
                pcm += sound.pcm
                if len(pcm) > most_seconds * MICROPHONE_RATE * SAMPLE_BYTES:
                    break
    finally:
        if not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                process.kill()
        await process.stdout.read()
        await process.wait()
    if not pcm:
        raise InroError(BROKEN)
    return Sound(bytes(pcm), MICROPHONE_RATE)


async def _chunks(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while data := await reader.read(65536):
        yield data
