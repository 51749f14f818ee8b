#!/usr/bin/env bash
# The default tests on the device's Python, trixie's 3.13. Arguments go to pytest. Needs root.
set -euo pipefail
cd "$(dirname "$0")/.."

# Only /usr is trixie's, and only for these processes, so pip keeps this machine's settings.
if [ -z "${ON_TRIXIE:-}" ]; then
    root=$(images/trixie.sh)
    exec unshare --mount sh -c 'mount --bind -o ro "$0/usr" /usr && exec "$@"' "$root" \
        env ON_TRIXIE=1 PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 images/test-trixie.sh "$@"
fi

venv=build/venv-trixie
if [ pyproject.toml -nt $venv/.dev ] || [ requirements.lock -nt $venv/.dev ]; then
    python3.13 -m venv $venv
    $venv/bin/pip install -qq --disable-pip-version-check -c requirements.lock -e '.[wake,dev]'
    touch $venv/.dev
fi
$venv/bin/python --version
exec $venv/bin/python -m pytest -q -n 4 "$@"
