"""The API's description, its metrics, and the routes for OpenAI clients."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from runtime.app import App


class Served:
    @classmethod
    async def open(cls, app: "App") -> Self:
        return cls()
