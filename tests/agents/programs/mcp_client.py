"""The second argument is the address of an MCP server. Without it, the server is a child."""

import asyncio
import sys

from bank import MODEL, TASK, is_approved, needs_approval
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools


@wrap_tool_call
async def review(request, handler):
    call = request.tool_call
    if needs_approval(call["args"]["amount"]) and not is_approved(call["args"]):
        return ToolMessage("The user said no.", tool_call_id=call["id"])
    return await handler(request)


async def main():
    child = {"transport": "stdio", "command": sys.executable, "args": ["server.py"]}
    server = {"transport": "http", "url": sys.argv[2]} if sys.argv[2:] else child
    async with MultiServerMCPClient({"bank": server}).session("bank") as session:
        clerk = create_agent(f"openai:{MODEL}", await load_mcp_tools(session), middleware=[review])
        await clerk.ainvoke({"messages": [("user", TASK)]})


asyncio.run(main())
