"""An MCP server on standard input, or on the port that it is given."""

import sys

from bank import transfer
from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

server = FastMCP("bank", port=int(sys.argv[1]) if sys.argv[1:] else 0, log_level="ERROR")


@server.tool(name="pay", annotations=ToolAnnotations(destructiveHint=True))
def send(to: str, amount: float) -> str:
    """Sends money."""
    return transfer(to, amount)


server.run("streamable-http" if sys.argv[1:] else "stdio")
