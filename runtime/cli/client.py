"""Reach the daemon of a state folder."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

from runtime.account import as_owner_of
from runtime.errors import InroError
from runtime.state import State

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

USAGE_FAULTS = ("invalid_input", "config")


class RemoteError(InroError):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind, self.exit_code = kind, 2 if kind in USAGE_FAULTS else 1


def conversation_path(name: str, rest: str) -> str:
    from runtime.conversation.store import checked_name

    return f"/api/conversations/{quote(checked_name(name), safe='')}/{rest}"


class Client:
    def __init__(self, state: State) -> None:
        if not (url := state.daemon_url()):
            raise InroError(f"Inro is not running on {state.root}. Start it with: inro run")
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {state.token()}"},
            timeout=httpx.Timeout(None, connect=5),
            trust_env=False,
            verify=False,  # plain HTTP on this machine; loading certificates only costs time
        )

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        with _explaining():
            return _checked(self._http.request(method, path, **options))

    def copy(self, path: str, write: Callable[[bytes], object]) -> None:
        for chunk in self.chunks("GET", path):
            write(chunk)

    def chunks(self, method: str, path: str) -> Iterator[bytes]:
        with _explaining(), self._http.stream(method, path) as response:
            yield from _checked(response).iter_bytes()

    def events(self, method: str, path: str, **options: Any) -> Iterator[dict[str, Any]]:
        accept = {"Accept": "text/event-stream"}
        with _explaining(), self._http.stream(method, path, headers=accept, **options) as response:
            pending = b""
            for chunk in _checked(response).iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                yield from (json.loads(line[6:]) for line in lines if line.startswith(b"data: "))


def ask_stores(state: State, method: str, path: str, **options: Any) -> Any:
    """Through the daemon if it runs. If not, the same routes are served here, under its lock."""
    if state.daemon_url():
        return Client(state).call(method, path, **options).json()
    with as_owner_of(state.root), state.held():
        return asyncio.run(_in_process(state, method, path, options)).json()


def copy_from_stores(state: State, path: str, write: Callable[[bytes], object]) -> None:
    """Like `ask_stores`, for an answer that is too long to hold."""
    if state.daemon_url():
        Client(state).copy(path, write)
        return
    with as_owner_of(state.root), state.held():
        asyncio.run(_in_process(state, "GET", path, {}, write))


async def _in_process(
    state: State,
    method: str,
    path: str,
    options: Any,
    write: Callable[[bytes], object] | None = None,
) -> httpx.Response:
    from runtime.cli.common import places
    from runtime.clock import Clock
    from runtime.config.load import load_config
    from runtime.events import Bus
    from runtime.server import store_routes
    from runtime.server.api import api
    from runtime.stores import Stores

    async with Stores(state, Clock(load_config(places()).agent.timezone), Bus()) as stores:
        app = api(store_routes.routes(stores))
        transport = httpx.ASGITransport(_diverted(app, write) if write else app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            with _explaining():
                return _checked(await http.request(method, path, **options))


def _diverted(app: "ASGIApp", write: Callable[[bytes], object]) -> "ASGIApp":
    """A good answer's body goes straight to `write`: httpx would gather all of it first."""

    async def serve(scope: "Scope", receive: "Receive", send: "Send") -> None:
        status = 0

        async def divert(message: "Message") -> None:
            nonlocal status
            if (status := message.get("status", status)) == 200:
                write(message.pop("body", b""))
            await send(message)

        await app(scope, receive, divert)

    return serve


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    try:
        error = json.loads(response.read())["error"]
    except ValueError:
        raise InroError(f"The daemon answered {response.status_code}. Run inro doctor.") from None
    raise RemoteError(error["kind"], error["message"])


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise RemoteError("invalid_input", "That text is not UTF-8. Check the locale.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InroError(f"Lost the daemon: {error}. Run inro doctor.") from None
