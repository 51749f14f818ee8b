"""An MCP server of the legacy generation, with a tool for each fault. Run it as a program.

Its argument says what it does with a method that it does not know: refuse, ignore or die.
It appends each message that it gets to the file `heard`.
"""

import json
import os
import sys
import time

NAMES = "echo env pid long fails hang crash babble flood deaf grow a.b/c".split()  # noqa: SIM905
LONG = "".join(f'{n} "é\u2028\n' for n in range(6000))


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def answer(message, names=NAMES):
    """The response to a request, where it has an ordinary one."""
    params, reply = message.get("params", {}), {"jsonrpc": "2.0", "id": message["id"]}
    if message["method"] == "initialize":
        return reply | {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}}
    if message["method"] == "tools/list":
        start = int(params.get("cursor", 0))
        tool = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        more = {"nextCursor": str(start + 5)} if names[start + 5 :] else {}
        tools = [tool | {"name": name} for name in names[start : start + 5]]
        return reply | {"result": {"tools": tools, **more}}
    if message["method"] != "tools/call":
        return reply | {"error": {"code": -32601, "message": "Method not found"}}
    results = {
        "env": text(json.dumps(dict(os.environ))),
        "pid": text(str(os.getpid())),
        "long": text(LONG),
        "fails": text("No such lamp." * params["arguments"].get("times", 1), isError=True),
        "flood": text("x" * 3_000_000 * (params["name"] == "flood")),
    }
    return reply | {"result": results.get(params["name"], text(json.dumps(params["arguments"])))}


def send(message):
    print(json.dumps(message), flush=True)


def serve(unknown):
    print("A banner that is not JSON", flush=True)
    for line in sys.stdin:
        with open("heard", "a") as heard:  # noqa: PTH123 (pathlib is slow to import)
            heard.write(line)
        message = json.loads(line)
        method, tool = message.get("method"), message.get("params", {}).get("name")
        ignored = tool == "hang" or (method, unknown) == ("server/discover", "ignore")
        if tool == "crash" or (method, unknown) == ("server/discover", "die"):
            sys.exit(3)
        while tool == "babble":
            print("la " * 10)
        if tool == "grow":
            NAMES.append("grown")
            send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
        if tool == "echo":
            print("private words " * 10_000, file=sys.stderr, flush=True)
            send({"jsonrpc": "2.0", "id": "s1", "method": "ping"})
            send({"jsonrpc": "2.0", "id": "s2", "method": "roots/list"})
        if method and "id" in message and not ignored:
            send(answer(message))
        if tool == "deaf":
            time.sleep(100)


def command(unknown="refuse"):
    return [sys.executable, "-IS", __file__, unknown]


if __name__ == "__main__":
    serve(sys.argv[1])
