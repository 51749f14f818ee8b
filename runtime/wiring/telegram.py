"""Telegram, where it is set up."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Telegram:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
