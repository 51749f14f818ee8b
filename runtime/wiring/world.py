"""Skills, and the tools for the world that the owner has set up."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class World:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
