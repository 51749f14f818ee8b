"""Try a provider and its key."""

import asyncio
import os
from contextlib import aclosing

import httpx
from msgspec import Struct
from msgspec.structs import replace

from runtime.config.schema import Config, Position
from runtime.conversation.blocks import Message, Text
from runtime.errors import ServiceError
from runtime.providers.endpoints import resolve
from runtime.providers.registry import Registry
from runtime.providers.types import Model, Request

PATIENCE = 45.0


class Trial(Struct):
    models: list[str] = []
    model: str | None = None  # the one that was asked
    error: ServiceError | None = None


async def probe(config: Config, provider: str, model: str | None, http: httpx.AsyncClient) -> Trial:
    """Some providers show their list to anyone, so only a reply proves the key."""
    endpoint = replace(resolve(config, os.environ)[provider], retries=0)
    alone = Config(positions={"primary": Position(provider=provider, model=model)})
    registry, trial = Registry(alone, {provider: endpoint}, http), Trial()

    def greeting(chosen: Model) -> Request:
        trial.model = chosen.name
        message = Message("user", (Text("Are you there?"),))
        return Request("Answer in one word.", (message,), max_output=chosen.max_output)

    try:
        async with asyncio.timeout(PATIENCE):
            (catalogue,) = await registry.catalogues()
            trial.models = [each.id for each in catalogue.models]
            async with aclosing(registry.stream("primary", greeting)) as items:
                async for item in items:
                    if not isinstance(item, Model):
                        break
    except ServiceError as error:
        trial.error = error
    except TimeoutError:
        trial.error = ServiceError("timeout", f"no reply in {PATIENCE:.0f} s")
    return trial
