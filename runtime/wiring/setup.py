"""Settings, and the way back to setup."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Setup:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
