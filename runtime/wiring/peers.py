"""SeedID, peers and their mail."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Peers:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
