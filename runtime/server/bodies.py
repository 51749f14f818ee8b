"""Read requests within their limits, and write JSON and event streams."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from runtime.errors import InvalidInputError, TooLargeError
from runtime.events import Feed

T = TypeVar("T")

SMALL_BODY = 64 * 1024
QUIET_SECONDS = 20.0


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def error_response(status: int, kind: str, message: str) -> Response:
    return json_response({"error": {"kind": kind, "message": message}}, status)


def event_frame(event: object, event_id: str = "") -> bytes:
    named = f"\nid: {event_id}".encode() if event_id else b""
    return b"data: " + msgspec.json.encode(event) + named + b"\n\n"


def event_stream(events: AsyncIterable[object]) -> StreamingResponse:
    """Bytes are sent as they are."""

    async def lines() -> AsyncIterator[bytes]:
        async for event in events:
            yield event if isinstance(event, bytes) else event_frame(event)

    return StreamingResponse(lines(), media_type="text/event-stream")


async def kept_alive(feed: Feed[T]) -> AsyncIterator[T | bytes]:
    """With a comment in each silence, so that no proxy or client gives the stream up."""
    while True:
        item: T | bytes | None
        try:
            async with asyncio.timeout(QUIET_SECONDS):
                item = await anext(feed, None)
        except TimeoutError:
            item = b": alive\n\n"
        if item is None:
            return
        yield item


async def read_bytes(request: Request, limit: int, too_large: str = "") -> bytes:
    refusal = TooLargeError(too_large or f"The request is larger than {limit // 1024} KB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)


async def read_json(
    request: Request, shape: type[T], limit: int = SMALL_BODY, too_large: str = ""
) -> T:
    body = await read_bytes(request, limit, too_large)
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf") or b"{}", type=shape)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"The request's JSON does not fit: {error}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInputError(f"The request is not JSON in UTF-8: {error}.") from None


def query_number(request: Request, name: str, default: int, low: int, high: int) -> int:
    text = request.query_params.get(name, "").strip()
    if not text:
        return default
    if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
        raise InvalidInputError(f"{name} must be a whole number from {low} to {high}.")
    return int(text)
