"""Runs in the guest: a provider that answers "Remember WORD" with a write to memory."""

import os
import re
from http.server import ThreadingHTTPServer

from fake_provider import FakeProvider, _Handler, call, fail, say


def answer(request):
    provider.script(answer)
    last = request["messages"][-1]
    if last["role"] == "tool":
        stored = re.search(r'"ok": ?true', last["content"])
        return say("Noted." if stored else f"Refused: {last['content']}")
    if "Refuse this" in str(last["content"]):
        return fail(401)
    if words := re.findall(r"Remember ([\w-]+)", str(last["content"])):
        note = {"op": "write", "path": f"notes/{words[-1]}.md", "content": f"{words[-1]}\n"}
        return call(("memory", note))
    return say("Marmalade, I think.")


provider = FakeProvider()
provider.script(answer)
server = ThreadingHTTPServer(("127.0.0.1", 8000), _Handler)
server.provider = provider
if os.fork() == 0:
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    server.serve_forever()
