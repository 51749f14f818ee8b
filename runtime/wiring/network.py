"""Wi-Fi networks and the setup hotspot."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Network:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
