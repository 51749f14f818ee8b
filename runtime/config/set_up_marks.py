"""The marks of a device that has been set up. Any one is enough, and nothing removes them.

One is in the state folder and one beside the config. Root keeps a third on its own partition,
which outlasts the loss of all the data.
"""

import logging
from pathlib import Path

from runtime.config.machine import Machine, put
from runtime.config.places import Places

log = logging.getLogger(__name__)

NAME = "was-set-up"


def exist(places: Places, machine: Machine) -> bool:
    return any(map(_may_exist, (*_daemons(places), machine.kept / NAME)))


def leave(places: Places) -> None:
    for mark in _daemons(places):
        try:
            put(mark, b"")
        except OSError as error:  # the other may still be written
            log.info("%s could not be written: %s", mark, error.strerror)


def copy_to_root(machine: Machine) -> None:
    if any(map(_may_exist, _daemons(machine.places))):
        put(machine.kept / NAME, b"")


def _daemons(places: Places) -> tuple[Path, ...]:
    return places.state / NAME, places.config.with_name(NAME)


def _may_exist(mark: Path) -> bool:
    """A folder that cannot be read may hold one."""
    try:
        mark.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True
