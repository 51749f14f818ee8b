"""What providers and MCP servers send."""

import json
import re

import msgspec
import pytest
from hypothesis import strategies as st

from runtime.base.blocks import Text
from runtime.base.errors import ServiceError
from runtime.models import anthropic, faults, openai_chat, openai_responses
from runtime.models.sse import EventSplitter
from runtime.models.think_tags import UNOPENED, ThinkTags
from runtime.models.types import Reply, TextDelta
from runtime.network.mcp import link, listing
from runtime.network.mcp.results import text_of
from tests.fuzz.shapes import cuts, damaged, fuzz, misshapen, pieces, spelled_from
from tests.support import fake_provider

pytestmark = pytest.mark.contract

PROTOCOLS = {
    openai_chat: fake_provider._chat_events,
    openai_responses: fake_provider._responses_events,
    anthropic: fake_provider._anthropic_events,
}
each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda each: each.PATH[1:])
tagged = spelled_from(["<think>", "</think>", "<", "</", "<thi", "nk>", " ", "\n", "a"], 12)


def events_of(protocol, *chunks):
    answer = fake_provider.say(*chunks, reasoning="Hm.")
    calls = [("call_1", "memory", '{"op": "list"}')]
    return list(PROTOCOLS[protocol](answer, calls, 9, {"messages": []}))


def framed(events):
    lines = (event if event == "[DONE]" else json.dumps(event) for event in events)
    return "".join(f"data: {line}\n\n" for line in lines).encode()


def outcome(protocol, chunks):
    """The kind of failure, or a reply that can be stored and agrees with what was streamed."""
    reader, deltas = protocol.Reader(1000), []
    try:
        for chunk in chunks:
            deltas += () if reader.done else reader.feed(chunk)
        deltas += reader.end()
    except ServiceError as error:
        return error.kind
    reply = reader.reply()
    stored = msgspec.json.encode(reply)
    assert msgspec.json.decode(stored, type=Reply) == reply
    said = "".join(delta.text for delta in deltas if isinstance(delta, TextDelta))
    kept = "".join(block.text for block in reply.blocks if isinstance(block, Text))
    assert sorted(said) == sorted(kept) or UNOPENED.encode() in stored
    return re.sub(rb"call_\w{16}", b"", stored)


@fuzz(spelled_from(["data:", "data: x", "\n", "\r", "\r\n", ":", " ", "\ufeff", "{", "id"]), cuts)
def test_events_do_not_depend_on_the_split(text, at):
    def split(chunks):
        splitter = EventSplitter()
        return [*(event for chunk in chunks for event in splitter.feed(chunk)), *splitter.end()]

    assert split(pieces(text.encode(), at)) == split([text.encode()])


@fuzz(tagged, cuts)
def test_thought_and_text_do_not_depend_on_the_split(text, at):
    def sorted_out(chunks):
        tags = ThinkTags()
        deltas = [*(delta for chunk in chunks for delta in tags.feed(chunk)), *tags.flush()]
        found = [(type(delta), character) for delta in deltas for character in delta.text]
        return None if tags.closed_unopened else found  # then the reader takes text back

    assert (found := sorted_out(pieces(text, at))) == sorted_out([text])
    if text.strip() and "think>" not in text.lower():
        assert found == [(TextDelta, character) for character in text]


@each_protocol
@fuzz(text=st.text(st.characters(codec="utf-8", exclude_characters="<[◁")), words=cuts, at=cuts)
def test_a_right_stream_gives_what_was_said(protocol, text, words, at):
    """Less the signs that begin a template's tags, which are taken out."""
    stream = framed(events_of(protocol, *pieces(f"A{text}", words)))
    reply = msgspec.json.decode(outcome(protocol, pieces(stream, at)), type=Reply)
    thought, said, call = reply.blocks
    assert (thought.text, said.text, call.arguments) == ("Hm.", f"A{text}", {"op": "list"})


@each_protocol
@fuzz(data=st.data(), text=tagged, at=cuts)
def test_a_wrong_stream_gives_one_reply_or_failure_however_split(protocol, data, text, at):
    events = events_of(protocol, text, "b")
    wrong = st.one_of(misshapen(events), st.permutations(events)).map(framed)
    stream = data.draw(wrong | damaged(framed(events)))
    assert outcome(protocol, pieces(stream, at)) == outcome(protocol, [stream])


ERROR = {
    "error": {
        "message": "Bad key hunter2hunter2",
        "code": 429,
        "metadata": {"raw": "x"},
        "details": [{"retryDelay": "3s", "reason": "y"}],
    }
}


@fuzz(st.integers(300, 599), misshapen(ERROR), spelled_from(["1", "-", "e9", "nan", "Mon, ", ":"]))
def test_any_error_is_one_short_line_without_the_key(status, body, wait):
    headers, data = {"retry-after": wait, "date": wait}, json.dumps(body).encode()
    error = faults.from_response(status, headers, data, secrets=["hunter2hunter2"])
    assert error.detail.isprintable() and "hunter2" not in error.detail
    assert 0 <= (error.retry_after or 0) < float("inf")


FIELD = {"type": "array", "description": "d", "x-mcp-header": "H", "anyOf": [{"enum": [1]}]}
TOOL = {"name": "a b", "description": "d", "inputSchema": {"properties": {"x": FIELD}}}
CONTENT = [{"type": "text", "text": "t"}, {"type": "resource", "resource": {"uri": "u"}}]
RESULT = {"tools": [TOOL], "content": CONTENT, "structuredContent": {}}


@fuzz(misshapen({"id": 1, "result": RESULT, "error": None}))
def test_any_mcp_answer_gives_text_and_tools_that_a_provider_takes(answer):
    if not (message := link.parse(json.dumps(answer).encode())) or not message.result:
        return
    assert isinstance(text_of(message.result), str)
    found, tools = listing.Listing(), message.result.get("tools")
    for tool in tools if isinstance(tools, list) else ():
        found.add(tool, ("*",))
    assert msgspec.json.decode(msgspec.json.encode(found), type=listing.Listing) == found
    for offer in found.offers:
        assert re.fullmatch(r"[\w-]{1,64}", listing.name_for_model("s", offer.name), re.ASCII)
        assert offer.schema["type"] == "object" and isinstance(offer.schema["properties"], dict)
