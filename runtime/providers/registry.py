"""The one way to a chat model: by position, with retries and fallback models."""

import asyncio
import copy
import logging
import random
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing

import httpx

from runtime.config.schema import Config, PositionName
from runtime.errors import ConfigError, ServiceError
from runtime.providers.attempt import Attempt
from runtime.providers.discovery import Discovery
from runtime.providers.endpoints import Endpoint
from runtime.providers.positions import Choice, assign
from runtime.providers.sse import OversizeError
from runtime.providers.types import Catalogue, Health, Model, Reply, Request, StreamItem, TextDelta

log = logging.getLogger(__name__)

BACKOFF = 0.4  # seconds before the first retry; doubled for each one after
PATIENCE = 12.0  # someone is waiting: no retry starts later than this after a model's first try
_PASSING = {"overloaded", "rate_limited", "offline", "timeout", "bad_reply"}

Build = Callable[[Model], Request]


class Registry:
    def __init__(
        self,
        config: Config,
        endpoints: Mapping[str, Endpoint],
        http: httpx.AsyncClient,
        report: Callable[[Health], None] | None = None,
    ) -> None:
        self._chains = assign(config, endpoints)
        self._endpoints, self._http, self.report = endpoints, http, report
        self._discovery = Discovery(endpoints, http)
        self._failing: dict[str, str] = {}

    def unreported(self) -> "Registry":
        """The same models, with nobody told how its requests go."""
        quiet = copy.copy(self)
        quiet.report = None
        return quiet

    def has_model(self, position: PositionName) -> bool:
        return position in self._chains

    def provider_of(self, position: str) -> str:
        """Its own, not a fallback's. One with no model of its own goes by the primary."""
        own = {str(name): chain[0].provider for name, chain in self._chains.items()}
        return own.get(position) or own.get("primary", "")

    async def model(self, position: PositionName) -> Model:
        """The position's own model or, while that cannot be found out, its first fallback."""
        errors = []
        for choice in self._chain(position):
            try:
                return (await self._discovery.target(choice)).model
            except ServiceError as error:
                errors.append(error)
        raise errors[0]

    async def stream(
        self, position: PositionName, build: Build
    ) -> AsyncGenerator[Model | StreamItem]:
        """The Model as each attempt starts, then its deltas, and a Reply last.

        Once any text has been given, a failure is final: nothing is ever said twice.
        """
        errors = []
        for choice in self._chain(position):
            began, retries = time.monotonic(), self._endpoints[choice.provider].retries
            for tries in range(retries + 1):
                spoken = False
                try:
                    async with aclosing(self._attempt(choice, build)) as items:
                        async for item in items:
                            spoken = spoken or isinstance(item, TextDelta)
                            yield item
                    return
                except ServiceError as error:
                    if spoken or error.kind == "stale_reasoning":
                        raise
                    wait = _retry_wait(error, tries)
                    if tries == retries or time.monotonic() - began + wait > PATIENCE:
                        errors.append(error)
                        break
                await asyncio.sleep(wait)
        raise errors[0]

    async def catalogues(self) -> list[Catalogue]:
        """Every provider's chat models, asked for afresh."""
        lists = await asyncio.gather(*map(self._discovery.fetch, self._endpoints))
        return [
            Catalogue(name, error=str(found))
            if isinstance(found, ServiceError)
            else Catalogue(name, found)
            for name, found in zip(self._endpoints, lists, strict=True)
        ]

    def _chain(self, position: PositionName) -> tuple[Choice, ...]:
        if position not in self._chains:
            fix = "Run `inro setup`, or set a provider's key, such as ANTHROPIC_API_KEY."
            raise ConfigError(f"No model is set up for the {position} position. {fix}")
        return self._chains[position]

    async def _attempt(self, choice: Choice, build: Build) -> AsyncGenerator[Model | StreamItem]:
        try:
            target = await self._discovery.target(choice)
        except ServiceError as error:
            self._record(Health(choice.provider, error.kind), choice.provider, error)
            raise
        self._failing.pop(choice.provider, None)
        yield target.model
        attempt = Attempt(self._http, target, build(target.model))
        try:
            async with aclosing(attempt.stream()) as items:
                async for item in items:
                    if isinstance(item, Reply):
                        self._record(attempt.health(None), target.model.label, None)
                        self._discovery.answered(choice, target.model)
                    yield item
        except ServiceError as error:
            self._record(attempt.health(error), target.model.label, error)
            if error.kind == "unknown_model":
                self._discovery.gone(choice)
            raise

    def _record(self, health: Health, source: str, error: ServiceError | None) -> None:
        if error is None:
            if self._failing.pop(source, None):
                log.info("%s answers again", source)
        elif self._failing.get(source) != error.kind:
            self._failing[source] = error.kind
            log.warning("A request failed (%s): %s", error.kind, error.detail)
        if self.report:
            self.report(health)


def _retry_wait(error: ServiceError, tries: int) -> float:
    """Infinite where the same request cannot succeed."""
    if error.kind not in _PASSING or isinstance(error, OversizeError):
        return float("inf")
    backoff = BACKOFF * 2.0**tries
    if error.retry_after is None:
        return backoff * random.uniform(0.5, 1)
    return error.retry_after + random.uniform(0, BACKOFF / 2)
