"""The owner's cancel, which means the same whichever way it comes in."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from runtime.conversation.conversations import Conversations
from runtime.conversation.kept import Kept
from runtime.conversation.store import MAIN


class Stopped(Struct, frozen=True):
    cancelled: bool
    withdrawn: int


async def stop(
    name: str,
    conversations: Conversations,
    kept: Kept,
    cancel_background: Callable[[str, bool], Awaitable[bool]],
    hush: Callable[[], bool],
) -> Stopped:
    """The active turn and what it began or, with none, all that runs or waits."""
    was_heard = name == MAIN and hush()  # first, or a spoken message would begin its turn again
    was_active = await conversations.cancel(name)
    cancelled = await cancel_background(name, was_active) or was_active or was_heard
    return Stopped(cancelled, 0 if was_active else await kept.withdraw(name))
