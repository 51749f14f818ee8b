"""What the system can tell of the daemon: why it is down, and its last lines."""

import pwd
from pathlib import Path

from runtime.base import programs
from runtime.base.errors import InroError
from runtime.base.logs import OF_A_NOTE, SAID
from runtime.config.places import Places
from runtime.host import Finding


def why_down(places: Places, config_fault: bool) -> Finding:
    service = (places.unit or "").removesuffix(".service")
    start = f"`sudo systemctl restart {service}`" if service else "`inro run`"
    if config_fault:
        return Finding("service", "failed", "Inro is not running.", f"Mend the config; {start}.")
    if service and (stray := _not_its_own(places)):
        fix = f"Run `sudo chown -R {places.account}: {places.state}`, then {start}."
        return Finding("service", "failed", f"Inro is not running. {stray} is not its own.", fix)
    shown = ("systemctl", "show", "--value", "--property=ActiveState,Result", service)
    states = f" systemd says: {', '.join(said)}." if (said := _ask(places, *shown)) else ""
    return Finding("service", "failed", f"Inro is not running.{states}", f"Start it: {start}.")


def journal(places: Places, count: int) -> list[str]:
    """Without the lines that log.conversations adds."""
    options = (
        f"--unit={places.unit}",
        f"--lines={count}",
        "--output=short-iso",
        "--no-hostname",
        "--quiet",
    )
    lines = _ask(places, "journalctl", *options)
    return [line for line in lines if SAID not in line and OF_A_NOTE not in line]


def saved_networks(places: Places) -> list[str]:
    names = _ask(places, "nmcli", "--escape", "no", "--get-values", "NAME", "connection", "show")
    return [name for name in names if name != "lo"]


def _ask(places: Places, *command: str) -> list[str]:
    """The system knows only of the daemon that is its service."""
    if not places.unit:
        return []
    try:
        return programs.run(*command, check=False, timeout=20).splitlines()
    except InroError:
        return []


def _not_its_own(places: Places) -> Path | None:
    """A command that was run with sudo leaves such files."""
    try:
        account = pwd.getpwnam(places.account).pw_uid
        paths = (places.state, *places.state.iterdir())
        return next((each for each in paths if each.lstat().st_uid != account), None)
    except (KeyError, OSError):
        return None
