"""Needs `anthropic` and ANTHROPIC_API_KEY. Usage: anthropic_agent.py MODEL QUESTION"""

import asyncio
import sys

from anthropic import AsyncAnthropic

from browserfetch import Toolset


async def main(model, question):
    messages = [{"role": "user", "content": question}]
    async with AsyncAnthropic() as client, Toolset() as tools:
        while True:
            reply = await client.messages.create(
                model=model,
                max_tokens=4096,
                messages=messages,
                tools=tools.definitions("anthropic"),
            )
            calls = [block for block in reply.content if block.type == "tool_use"]
            if not calls:
                return "".join(block.text for block in reply.content if block.type == "text")
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": await tools.run_all("anthropic", calls)})


print(asyncio.run(main(*sys.argv[1:])))
