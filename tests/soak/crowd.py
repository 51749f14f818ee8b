"""Many conversations at once, beside a reader of events that has stopped reading."""

import http.client
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.soak.rig import PATIENCE, Agent, Model, check_flat
from tests.support.fake_provider import say

PIECES, PIECE = 60, "and so on " * 70  # enough, soon, to fill the kernel's buffers and the backlog


def stalled_reader(agent):
    address = agent.http.base_url
    reader = http.client.HTTPConnection(address.host, address.port)
    reader.sock = socket.socket()
    reader.sock.settimeout(PATIENCE)
    reader.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.sock.connect((address.host, address.port))
    reader.request("GET", "/api/events", headers={"Authorization": f"Bearer {agent.state.token()}"})
    return closing(reader)


def crowd(agent, random, names):
    """No reply begins until every request has reached the provider."""
    all_there = threading.Barrier(len(names))
    replies = {name: [f"{name} {n} {PIECE}" for n in range(PIECES)] for name in names}

    def reply(name):
        all_there.wait(PATIENCE)
        return say(*replies[name])

    for name in names:
        agent.model.plans[f"<{name}>"] = lambda body, name=name: reply(name)
    order = random.sample(names, len(names))
    with ThreadPoolExecutor(len(names)) as pool:
        answers = list(pool.map(lambda name: agent.tell(f"<{name}>", name), order))
    for name, answer in zip(order, answers, strict=True):
        stored = agent.get(f"/api/conversations/{name}/messages")["messages"]
        assert [each["role"] for each in stored] == ["user", "assistant"]
        assert answer == stored[1]["blocks"][0]["text"] == "".join(replies[name])


def run(folder, random, sizes):
    many, crowds, counts = sizes["conversations"], sizes["crowds"], []
    with (
        Model() as model,
        Agent(folder, model) as agent,
        stalled_reader(agent) as reader,
        stalled_reader(agent),
    ):
        events = reader.getresponse()
        for first in range(0, many * crowds, many):
            crowd(agent, random, [f"talk-{first + n}" for n in range(many)])
            counts.append(agent.at_rest())
        reader.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        ends = events.read().count(b'"turn_ended"')  # it returns only if the stream was ended
        assert ends < many * crowds
        agent.check_stores()
        assert agent.stop() == 0, "the other reader held up the stop"
    flat = check_flat(counts[crowds // 2], counts[-1])
    return {
        "conversations at once": many,
        "turns": many * crowds,
        "turns that the stalled reader saw before its cut": ends,
        "peak MB": counts[-1]["peak MB"],
    } | {f"{name}, half way -> end": flat[name] for name in flat}
