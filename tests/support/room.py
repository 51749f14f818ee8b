"""Feeds the simulated microphone in real time: the owner, steady noise, and the speaker's echo."""

import asyncio
from contextlib import ExitStack

import numpy as np

from device.audio import Sound
from tests.support import voices
from tests.support.voices import RATE

CHUNK = 320
DELAY = 640  # 40 ms from the speaker to the microphone
REFLECTIONS = ((0, 1.0), (130, 0.25), (410, -0.1))


class Room:
    def __init__(self, inro, echo, noise):
        self.played_seconds = 0.0  # of the device's voice
        self.after_first_voice = []
        self._inro, self._echo = inro, echo
        self._air = voices.noise(120 * RATE, noise)
        self._speaker = np.zeros(len(self._air))
        self._now = self._speaker_free = 0

    async def __aenter__(self):
        self._stack, self._began = ExitStack(), asyncio.get_running_loop().time()
        self._stack.enter_context(self._inro.sim.watching(self._watch))
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_):
        self._task.cancel()
        self._stack.close()

    @property
    def seconds_to_play(self):
        return (self._speaker_free - DELAY - self._now) / RATE

    async def say(self, *parts):
        said = np.concatenate(parts)
        self._air[self._now : self._now + len(said)] += said
        await self.wait(len(said) / RATE)

    async def wait(self, seconds):
        end = self._now + seconds * RATE
        while self._now < end:
            await asyncio.sleep(0.005)

    def _watch(self, event):
        if self.played_seconds:
            self.after_first_voice.append(event)
        # After a stall the microphone's samples are behind, but the speaker is not.
        passed = round((asyncio.get_running_loop().time() - self._began) * RATE)
        heard_at = max(self._now, DELAY + passed) + DELAY
        if event["type"] == "hush":
            self._speaker[heard_at:] = self._speaker_free = 0
        elif event["type"] == "sound":
            sound = Sound(event["pcm"], event["rate"])
            samples = voices.at_microphone_rate(sound)
            at = max(self._speaker_free, heard_at)
            self._speaker[at : at + len(samples)] = samples
            self._speaker_free = at + len(samples)
            self.played_seconds += 0 if event["earcon"] else sound.seconds

    async def _run(self):
        loop = asyncio.get_running_loop()
        self._now = DELAY
        while True:
            at = self._now
            echo = sum(share * self._speaker[at - lag :][:CHUNK] for lag, share in REFLECTIONS)
            self._now += CHUNK
            self._inro.timers.run_until(self._inro.timers.now + CHUNK / RATE)
            self._inro.sim.microphone.hear(voices.pcm(self._air[at:][:CHUNK] + self._echo * echo))
            # What is overdue comes in one go, as it does from a pipe.
            if (wait := self._began + (self._now - DELAY) / RATE - loop.time()) > 0:
                await asyncio.sleep(wait)
