"""The log of turns, the watch on the card, and the doctor's tests."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Upkeep:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
