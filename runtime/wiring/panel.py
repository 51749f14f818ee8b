"""The routes that only the panel needs."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Panel:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
