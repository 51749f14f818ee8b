"""Backups, updates and the memory's remote."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Keeping:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
