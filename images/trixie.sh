#!/usr/bin/env bash
# A small Debian trixie for this machine's processor, with what the package depends on.
# Prints its folder, which is kept for the next call: work on a copy. Needs root.
set -euo pipefail
cd "$(dirname "$0")/.."

mirror=${MIRROR:-http://deb.debian.org/debian}
depends=$(sed -n 's/^Depends: //p' images/debian/control | sed 's/ ([^)]*)//g; s/ //g')
packages=$depends,python3-venv,tzdata
root=$PWD/build/trixie-$(printf '%s %s' "$packages" "$mirror" | sha256sum | cut -c1-12)

mkdir -p build
exec 8>build/trixie.lock
flock 8
if [ ! -d "$root" ]; then
    rm -rf --one-file-system "$root.part"
    mmdebstrap --quiet --mode=root --variant=apt --format=directory --include="$packages" \
        --dpkgopt=force-unsafe-io trixie "$root.part" "$mirror" >&2
    mv "$root.part" "$root"
fi
echo "$root"
