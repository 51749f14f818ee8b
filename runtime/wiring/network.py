"""Wi-Fi networks and the setup hotspot."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App
    from runtime.network.hotspot import Hotspot


class Network:
    """`on_change` is called whenever one of these changes."""

    def __init__(self) -> None:
        self.on_change: list[Callable[[], None]] = []
        self.available = False  # there is a radio, and NetworkManager has answered
        self.has_known = True
        self.online = True
        self.trouble: str | None = None
        self.joining: str | None = None  # a join closes the hotspot; reopen it once this is None
        self.hotspot: Hotspot | None = None

    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()

    async def open_hotspot(self) -> "Hotspot | None":
        return self.hotspot

    async def close_hotspot(self) -> None:
        self.hotspot = None
