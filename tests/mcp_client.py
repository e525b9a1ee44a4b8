"""The official MCP client, on the real subprocess."""

import os
import sys

from mcp import Client, StdioServerParameters

ARGUMENTS = ["-m", "browserfetch", "mcp"]
LOOPBACK = ["--allow-private", "127.0.0.1"]


def connect(*flags, **named):
    environment = {k: v for k, v in os.environ.items() if k.startswith(("BROWSERFETCH", "PLAYW"))}
    server = StdioServerParameters(
        command=sys.executable, args=[*ARGUMENTS, *flags], env=environment
    )
    return Client(server, **named)


async def text_of(client, tool="fetch", **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text
