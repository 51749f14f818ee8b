"""Where the API is served, and who is let in."""

import socket
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from runtime.config.load import split_address
from runtime.server import conversation_routes, device_routes, felt_routes, store_routes
from runtime.server.api import api
from runtime.server.guard import Guard
from runtime.server.serving import serving, url_of
from runtime.server.sign_in import SignIns

if TYPE_CHECKING:
    from runtime.app import App


@dataclass(frozen=True)
class Doors:
    sign_ins: SignIns

    @classmethod
    async def open(cls, app: "App", listener: socket.socket, stack: AsyncExitStack) -> Self:
        url, server = url_of(listener), app.config.server
        sign_ins = SignIns(app.state.token(), app.stores.database, url)
        await sign_ins.open()
        app.routes += [
            *conversation_routes.routes(
                app.conversations, app.kept, app.positions.cancel, app.voice.cancel
            ),
            *store_routes.routes(app.stores),
            *device_routes.routes(app.config.agent.name, app.body.report, app.bus, app.streams),
            *felt_routes.routes(app.inner),
            *sign_ins.routes(),
        ]
        name = socket.gethostname()
        hosts = (split_address(server.listen)[0], name, f"{name}.local", *server.hosts)
        guarded = Guard(api(app.routes), sign_ins.allows, hosts)
        await stack.enter_async_context(serving(guarded, listener))
        app.state.announce(url)
        return cls(sign_ins)
