"""A spell in which something that the device relies on does not work."""

import logging

from device.backoff import Backoff

log = logging.getLogger(__name__)

FIRST_RETRY, LAST_RETRY = 1.0, 60.0


class Outage:
    """Logs a failure when it begins and when it ends, and spaces the retries between."""

    def __init__(self, what: str, level: int = logging.WARNING) -> None:
        self._what, self._level = what, level
        self._backoff = Backoff(FIRST_RETRY, LAST_RETRY)

    def failed(self, cause: str) -> float:
        if not self._backoff.begun:
            log.log(self._level, "%s is unavailable. %s", self._what, cause)
        return self._backoff.next_pause()

    def over(self) -> None:
        if self._backoff.begun:
            log.info("%s is back", self._what)
        self._backoff.reset()
