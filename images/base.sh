#!/usr/bin/env bash
# Debian trixie for arm64 with images/packages, as a tar file. Prints that file's path.
# It is the slow part of an image, so it is kept until the package list or the mirror changes.
set -euo pipefail
cd "$(dirname "$0")/.."

mirror=${MIRROR:-http://deb.debian.org/debian}
packages=$(grep -v '^#' images/packages | xargs | tr ' ' ,)
base=build/base-$(printf '%s %s' "$packages" "$mirror" | sha256sum | cut -c1-12).tar

if [ ! -f "$base" ]; then
    mkdir -p build
    # QEMU's default processor has pointer authentication, which is five times slower to emulate.
    QEMU_CPU=cortex-a53 mmdebstrap --mode=root --arch=arm64 --variant=apt --format=tar \
        --components=main,non-free-firmware --include="$packages" \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
        --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/info/*' \
        --dpkgopt='path-exclude=/usr/share/locale/*' \
        trixie "$base.part" "$mirror" >&2
    mv "$base.part" "$base"
fi
echo "$base"
