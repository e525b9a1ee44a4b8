"""The Responses API. Needs `openai` and OPENAI_API_KEY. Usage: openai_agent.py MODEL QUESTION"""

import asyncio
import sys

from openai import AsyncOpenAI

from browserfetch import Toolset


async def main(model, question):
    items = [{"role": "user", "content": question}]
    async with AsyncOpenAI() as client, Toolset() as tools:
        while True:
            reply = await client.responses.create(
                model=model, input=items, tools=tools.definitions("openai")
            )
            calls = [item for item in reply.output if item.type == "function_call"]
            if not calls:
                return reply.output_text
            items += [*reply.output, *await tools.run_all("openai", calls)]


print(asyncio.run(main(*sys.argv[1:])))
