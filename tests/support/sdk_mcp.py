"""A server built on the official MCP SDK. Run it with no argument for stdio, or with a socket."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

server = MCPServer("lamps")


@server.tool()
async def light(
    room: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Room"})],
    context: Context,
    level: int = 1,
) -> str:
    """Set a lamp."""
    await context.report_progress(1, 2)
    if room == "moon":
        raise ToolError("No lamp there")
    return f"{room} at {level}"


@server.tool()
async def wait(mark: str) -> str:
    Path(mark).write_text("began")
    try:
        await asyncio.Event().wait()
    finally:
        Path(mark).write_text("cancelled")


if __name__ == "__main__":
    if sys.argv[1:]:
        uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="warning")
    else:
        server.run()
