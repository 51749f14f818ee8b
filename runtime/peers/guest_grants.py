"""Which of the agent's tools the owner may lend to a peer."""

from collections.abc import Iterable

from runtime.errors import InvalidInputError

# Each reads or changes what is the owner's, or would let a peer act through the agent.
NEVER = frozenset(
    {"memory", "recall", "inbox", "todo", "schedule", "compact", "subagent", "body"}
    | {"atmosphere", "adjust_emotions", "note_user_needs", "reach", "consult"}
)


def grantable(tools: Iterable[str]) -> list[str]:
    return sorted(set(tools) - NEVER)


def check_grant(names: Iterable[str], tools: Iterable[str]) -> None:
    """`tools` are the names of all that the agent has. Raises InvalidInputError."""
    possible = grantable(tools)
    for name in names:
        if name not in possible:
            cause = "is never granted to a peer" if name in NEVER else "is not one of the tools"
            remedy = ", ".join(possible) or "none, until a web or MCP tool is set up"
            raise InvalidInputError(f'"{name[:80]}" {cause}. Those that can be granted: {remedy}.')
