"""The agent's hands on its inbox."""

from typing import Any, Literal

from runtime.agenda.inbox import OUTSIDE, Inbox, Item
from runtime.clock import Clock
from runtime.errors import InvalidInputError
from runtime.felt.refusing import refusing
from runtime.tools.tool import Arguments, Caller, Tool

DESCRIPTION = (
    "What waits for you: reports, warnings, missed alarms. list: the open items. read: id. "
    "done: id, once it is dealt with."
)
OPENING_BYTES = 120


class InboxArguments(Arguments, frozen=True):
    op: Literal["list", "read", "done"]
    id: int | None = None


def inbox_tool(inbox: Inbox, clock: Clock) -> Tool[InboxArguments]:
    def about(item: Item, caller: Caller) -> dict[str, Any]:
        if item.source.startswith(OUTSIDE):
            caller.outside.add(item.source.removeprefix(OUTSIDE))
        time = f"{clock.local(item.time):%Y-%m-%dT%H:%M}"
        return {"id": item.id, "time": time, "source": item.source, "urgent": item.urgent}

    async def run(arguments: InboxArguments, caller: Caller) -> dict[str, Any]:
        with refusing():
            if arguments.op == "list":
                return {
                    "items": [
                        about(item, caller)
                        | {"unread": item.unread, "opening": _opening(item.text)}
                        for item in await inbox.items()
                    ]
                }
            if arguments.id is None:
                raise InvalidInputError(f"{arguments.op} needs an id. Use list to see the ids.")
            if arguments.op == "done":
                await inbox.done(arguments.id)
                return {"id": arguments.id}
            item = await inbox.read(arguments.id)
            return about(item, caller) | {"text": item.text}

    return Tool("inbox", DESCRIPTION, InboxArguments, run)


def _opening(text: str) -> str:
    words = " ".join(text.split()).encode()
    return words[:OPENING_BYTES].decode(errors="ignore") + "…" * (len(words) > OPENING_BYTES)
