"""A program in a real pty, and its screen as pyte sees it."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pyte

_SETTINGS = ("NO_COLOR", "COLORTERM", "COLUMNS", "LINES")


class _Screen(pyte.Screen):
    """Keeps what scrolls off the top. pyte's HistoryScreen does too, but slowly."""

    scrollback = ()

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback += (self.row(0),)
        super().index()

    def row(self, y):
        return "".join(self.buffer[y][x].data for x in range(self.columns)).rstrip()


class Terminal:
    def __init__(self, command, environment, **variables):
        self.screen = _Screen(80, 24)
        self._stream, self.received = pyte.ByteStream(self.screen), b""
        self._master, slave = pty.openpty()
        self.resize(80, 24)
        kept = {name: value for name, value in environment.items() if name not in _SETTINGS}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            env=kept | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | variables,
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self._text = None
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self._master, keys.encode())

    @property
    def text(self):
        """The scrollback and the screen."""
        if self._text is None:
            screen = self.screen
            self._text = "\n".join([*screen.scrollback, *map(screen.row, range(screen.lines))])
        return self._text

    def until(self, condition):
        deadline = time.monotonic() + 40
        while self._read() or not condition():
            assert time.monotonic() < deadline, self.text[-2000:]

    def shows(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def _read(self):
        with suppress(OSError):  # the program has ended
            if select.select([self._master], [], [], 0.03)[0]:
                self.received += (data := os.read(self._master, 65536))
                self._stream.feed(data)
                self._text = None
                return bool(data)
        return False
