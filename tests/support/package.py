"""The Debian package for this machine, and a throwaway trixie to install it in."""

import os
import subprocess
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
VERSION = "7.1.0"  # not the project's own, so that the override shows


def output(*command, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def _path_from(script, **settings):
    said = output(CHECKOUT / "images" / script, env=os.environ | settings)
    return CHECKOUT / said.splitlines()[-1]


@cache
def package():
    architecture = output("dpkg", "--print-architecture").strip()
    built = _path_from("deb.sh", ARCH=architecture, VERSION=VERSION)
    return built.replace(CHECKOUT / "build" / built.name)  # in dist/ it would pass as real


class Trixie:
    def __init__(self, root):
        self.root = root
        output("cp", "-a", "--reflink=auto", _path_from("trixie.sh"), root)

    def __truediv__(self, path):
        return self.root / path

    def command(self, script):
        """With its own mounts and processes, and nothing of this machine's environment."""
        private = ("unshare", "--pid", "--kill-child", f"--mount-proc={self.root}/proc")
        clean = ("env", "-i", "PATH=/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8")
        return (*private, *clean, "chroot", self.root, "sh", "-ec", script)

    def run(self, script):
        return output(*self.command(script))

    def install(self):
        output("cp", package(), self / "tmp/inro.deb")
        return self.run("dpkg --install /tmp/inro.deb")

    def discard(self):
        output("rm", "-rf", "--one-file-system", self.root)
