"""The two kinds of motor. Every method blocks, and a failure is an OSError."""

import time
from threading import Event
from typing import Any, Protocol

from device.boards.schema import Motor as Wiring
from device.haptics.vocabulary import Pattern
from device.hardware import Hardware, PartMissingError, claim

STATUS, MODE, LIBRARY, SEQUENCE, GO = 0x00, 0x01, 0x03, 0x04, 0x0C
TIME_OFFSETS, RATED_VOLTAGE, OVERDRIVE_VOLTAGE, FEEDBACK, CONTROL3 = 0x0D, 0x16, 0x17, 0x1A, 0x1D
PLAY_ON_GO, CALIBRATE, STANDBY = 0x00, 0x07, 0x40
IS_LRA, ERM_OPEN_LOOP, CALIBRATION_FAILED, PAUSE = 0x80, 0x20, 0x08, 0x80
ERM_LIBRARY, LRA_LIBRARY = 1, 6
CHIP_IDS = (3, 7)
SLOTS = 8

POLL_SECONDS = 0.02
OVERRUN_SECONDS = 1.0
CALIBRATION_SECONDS = 2.0
PWM_HZ = 200


class Motor(Protocol):
    def prepare(self) -> None:
        """Get ready to play: at the start, and again after a failure."""

    def play(self, pattern: Pattern, stop: Event) -> None:
        """Returns when the pattern ends or `stop` is set. `off` must follow."""

    def off(self) -> None: ...

    def close(self) -> None: ...


class Drv2605l:
    """Plays the chip's own sequences, which end by themselves even if this process is killed."""

    def __init__(self, wiring: Wiring, hardware: Hardware) -> None:
        self._wiring, self._hardware = wiring, hardware
        peak_mv = wiring.overdrive_mv or wiring.rated_mv
        voltages = {RATED_VOLTAGE: wiring.rated_mv, OVERDRIVE_VOLTAGE: peak_mv}
        self._voltages = {register: mv * 255 // 5600 for register, mv in voltages.items() if mv}
        self._library = LRA_LIBRARY if wiring.motor == "lra" else ERM_LIBRARY
        self._identified = False

    def prepare(self) -> None:
        wiring = self._wiring
        self._identified = self._read(STATUS) >> 5 in CHIP_IDS
        if not self._identified:
            raise PartMissingError(
                f"The chip at address {wiring.address:#04x} is not a DRV2605L. "
                "Check [haptics] in the board file."
            )
        self.off()
        self._write(TIME_OFFSETS, 0, 0, 0, 0)
        for register, value in self._voltages.items():
            self._write(register, value)
        if wiring.motor == "lra":
            self._write(FEEDBACK, self._read(FEEDBACK) | IS_LRA)
            self._calibrate()
        else:
            self._write(FEEDBACK, self._read(FEEDBACK) & ~IS_LRA)
            self._write(CONTROL3, self._read(CONTROL3) | ERM_OPEN_LOOP)
        self._write(LIBRARY, self._library)

    def play(self, pattern: Pattern, stop: Event) -> None:
        # A chip that has lost power starts with the ERM's library, but at its own 3 V.
        settings = {LIBRARY: self._library, **self._voltages}
        if any(self._read(register) != value for register, value in settings.items()):
            self.prepare()
        slots = [beat.effect or PAUSE | round(beat.seconds * 100) for beat in pattern.beats]
        self._write(MODE, PLAY_ON_GO)
        self._write(SEQUENCE, *slots, *[0] * (SLOTS - len(slots)))
        self._write(GO, 1)
        if not stop.wait(pattern.seconds):
            self._finishes(OVERRUN_SECONDS, stop)

    def off(self) -> None:
        if self._identified:  # never write to some other chip
            self._write(MODE, STANDBY)
            self._write(GO, 0)

    def close(self) -> None:
        """The bus is shared, and is not ours to close."""

    def _calibrate(self) -> None:
        self._write(MODE, CALIBRATE)
        self._write(GO, 1)
        finished = self._finishes(CALIBRATION_SECONDS, Event())
        if not finished or self._read(STATUS) & CALIBRATION_FAILED:
            raise PartMissingError(
                "The DRV2605L could not calibrate its motor. Check that the motor is an LRA, "
                "connected and fixed in place, and that rated_mv is right."
            )

    def _finishes(self, seconds: float, stop: Event) -> bool:
        deadline = time.monotonic() + seconds
        while self._read(GO) & 1:
            if stop.wait(POLL_SECONDS) or time.monotonic() > deadline:
                return False
        return True

    def _read(self, register: int) -> int:
        return self._hardware.i2c(self._wiring.port).read_byte_data(self._wiring.address, register)

    def _write(self, register: int, *values: int) -> None:
        bus = self._hardware.i2c(self._wiring.port)
        bus.write_i2c_block_data(self._wiring.address, register, list(values))


class PwmMotor:
    """An ERM behind a transistor."""

    def __init__(self, pin: int, hardware: Hardware) -> None:
        self._pin, self._hardware = pin, hardware
        self._output: Any = None

    def prepare(self) -> None:
        from gpiozero import PWMOutputDevice

        self.close()
        self._output = claim(self._hardware, "motor", PWMOutputDevice, self._pin, frequency=PWM_HZ)

    def play(self, pattern: Pattern, stop: Event) -> None:
        for beat in pattern.beats:
            self._output.value = beat.strength
            if stop.wait(beat.seconds):
                return

    def off(self) -> None:
        if self._output:
            self._output.off()

    def close(self) -> None:
        output, self._output = self._output, None
        if output:
            output.close()
