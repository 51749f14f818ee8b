import asyncio

import httpx
import pytest
from starlette.applications import Starlette

from runtime.server import sim_routes
from runtime.voice.wav import write_wav
from tests.support.fake_speech import speech_like
from tests.support.waiting import until


async def test_a_cancelled_request_lets_go_of_the_button(inro, monkeypatch):
    monkeypatch.setattr(sim_routes, "HOLD_SECONDS", 300)
    edges = []
    monkeypatch.setattr(inro.sim.hardware, "set_button", lambda name, down: edges.append(down))
    routes = sim_routes.SimRoutes(inro.sim, None, inro.app.bus, inro.app.streams).routes()
    async with httpx.AsyncClient(transport=httpx.ASGITransport(Starlette(routes=routes))) as http:
        for path, body in (("button", b'{"seconds": 300}'), ("speak", write_wav(speech_like()))):
            edges.clear()
            request = asyncio.create_task(http.post(f"http://sim/api/sim/{path}", content=body))
            await until(lambda: edges)
            request.cancel()
            with pytest.raises(asyncio.CancelledError):
                await request
            assert edges == [True, False]
