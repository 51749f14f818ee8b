"""The package's layout under a folder, and releases for it."""

import sys

from images import release
from runtime.update.system import System

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)


def environment(folder, version, script="exit 0", site=SITE):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/inro").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin/inro").chmod(0o755)
    (info := folder / site / "inro-0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: inro\nVersion: {version}\n")
    return folder


class Installed(System):
    def __init__(self, root, script="exit 0"):
        super().__init__(root)
        environment(self.library / "packaged", "1.0", script)
        self.link.symlink_to("packaged")
        for folder in ("var/lib/inro", "var/lib/inro-agents/kit", "etc/inro", "etc/inro-update"):
            (root / folder).mkdir(parents=True)
        self.key = root / "maker.key"
        release.make_key(self.key).rename(root / "etc/inro-update/maker.pub")

    def release(self, version, script="exit 0", site=SITE, key=None, **options):
        folder = environment(self.root / f"made-{version}", "0", script, site)
        output = self.root / f"{version}.inro"
        return release.pack(folder, key or self.key, output, version, **options)
