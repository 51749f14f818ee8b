#!/usr/bin/env bash
# Compiles images/overlays/*.dts, Inro's overlays for Debian's kernel, into the folder given.
set -euo pipefail

out=${1:?Usage: images/overlays.sh OUTDIR}
mkdir -p "$out"
for source in "$(dirname "$0")"/overlays/*.dts; do
    dtc -@ -I dts -O dtb -o "$out/$(basename "$source" .dts).dtbo" "$source"
done
