import asyncio

from runtime.server import serving
from runtime.server.bodies import event_stream


async def test_a_stop_hangs_up_on_a_stalled_reader_without_an_error(monkeypatch, caplog):
    async def endless():
        while True:
            yield bytes(1 << 20)
            await asyncio.sleep(0)

    monkeypatch.setattr(serving, "GRACE_SECONDS", 0)
    with serving.listen("127.0.0.1:0") as listener:
        async with serving.serving(event_stream(endless()), listener):
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writer.write(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
            assert b"200" in await reader.readline()
    writer.close()
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
