"""The caller's end of pairing: small JSON posts to another device."""

import asyncio
import re
from typing import TypeVar

import httpx
import msgspec

from runtime.errors import InvalidInputError
from runtime.peers.cards import is_address
from runtime.peers.pairing_exchange import MESSAGE_BYTES

T = TypeVar("T")

USUAL_PORT = 8485
POST_SECONDS = 5.0


def peer_route(address: str) -> str:
    """From a host, a host and port, or a URL, as an owner would type it."""
    scheme, found, rest = address.strip().rpartition("://")
    url = f"{scheme.lower() or 'http'}://{rest}".rstrip("/").removesuffix("/peer")
    try:
        parsed = httpx.URL(url)
        if is_address(url) and 0 <= (parsed.port or 0) < 2**16:
            has_port = found or rest.rpartition("]")[2].count(":")
            return f"{url if has_port else parsed.copy_with(port=USUAL_PORT)}/peer"
    except httpx.InvalidURL:
        pass
    raise InvalidInputError(
        f'"{address[:80]}" is not an address. Write it like juno.local or 192.168.1.20:8485.'
    )


def as_typed(route: str) -> str:
    """The shortest address that leads to it."""
    short = route.removeprefix("http://").removesuffix("/peer")
    return short if re.fullmatch(r"[^/]+:\d+", short) else route


async def post(route: str, step: str, message: object, shape: type[T]) -> T | None:
    """None for a refusal, for silence and for nonsense."""
    url, body, reply = f"{route}/pair/{step}", msgspec.json.encode(message), b""
    try:
        async with (
            asyncio.timeout(POST_SECONDS),
            # The digits vouch for the other side, so a certificate would add nothing.
            httpx.AsyncClient(trust_env=False, verify=False) as http,
            http.stream("POST", url, content=body, headers=_HEADERS) as response,
        ):
            async for chunk in response.aiter_raw():
                if len(reply := reply + chunk) > MESSAGE_BYTES:
                    return None
        return msgspec.json.decode(reply, type=shape) if response.status_code == 200 else None
    except (httpx.HTTPError, OSError, ValueError, RecursionError):
        return None


_HEADERS = {"content-type": "application/json", "accept-encoding": "identity"}
