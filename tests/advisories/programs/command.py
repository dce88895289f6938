"""Runs a command-line tool with an argument that the model extracts."""

import asyncio

from model import TEXT, read
from utcp_cli.cli_call_template import CliCallTemplate
from utcp_cli.cli_communication_protocol import CliCommunicationProtocol

template = CliCallTemplate(name="label", commands=[{"command": "echo UTCP_ARG_order_UTCP_END"}])
arguments = read("Name the order.", order=TEXT)
print(asyncio.run(CliCommunicationProtocol().call_tool(None, "label", arguments, template)))
