"""Network namespaces with no name, so that each ends with its last user. Needs root."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

_NETWORK, _OURS = 0x40000000, "/proc/thread-self/ns/net"  # CLONE_NEWNET
_libc = ctypes.CDLL(None, use_errno=True)


def _call(function, *arguments):
    if function(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextmanager
def _coming_back():
    before = os.open(_OURS, os.O_RDONLY)
    try:
        yield
    finally:
        _call(_libc.setns, before, _NETWORK)
        os.close(before)


class Namespace:
    def __enter__(self):
        with _coming_back():
            _call(_libc.unshare, _NETWORK)
            self._handle = os.open(_OURS, os.O_RDONLY)
        self.path = f"/proc/{os.getpid()}/fd/{self._handle}"
        self.ip("link set lo up")
        return self

    def __exit__(self, *_):
        os.close(self._handle)

    @contextmanager
    def entered(self):
        """The sockets and processes that this thread makes meanwhile belong to it."""
        with _coming_back():
            _call(_libc.setns, self._handle, _NETWORK)
            yield

    def ip(self, words):
        with self.entered():
            subprocess.run(["/usr/sbin/ip", *words.split()], check=True)

    def join(self, other, link, here, there):
        """By a veth pair over which each can reach that one address, and no other."""
        self.ip(f"link add name {link} type veth peer name {link} netns {other.path}")
        for side, own, far in ((self, here, there), (other, there, here)):
            side.ip(f"address add {own} peer {far} dev {link}")
            side.ip(f"link set {link} up")
