"""Needs `pydantic-ai` and a key. Usage: pydantic_ai_agent.py PROVIDER:MODEL QUESTION"""

import asyncio
import base64
import sys

from pydantic_ai import Agent, BinaryContent, Tool

from browserfetch import Toolset


def as_tool(tools, definition):
    name = definition["name"]

    async def call(**arguments):
        result = await tools.run("mcp", {"name": name, "arguments": arguments})
        return [
            block.get("text")
            or BinaryContent(base64.b64decode(block["data"]), media_type=block["mimeType"])
            for block in result["content"]
        ]

    return Tool.from_schema(call, name, definition["description"], definition["inputSchema"])


async def main(model, question):
    async with Toolset() as tools:
        agent = Agent(model, tools=[as_tool(tools, each) for each in tools.definitions("mcp")])
        return (await agent.run(question)).output


print(asyncio.run(main(*sys.argv[1:])))
