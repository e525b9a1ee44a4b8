"""Chat Completions, which local servers speak too: point OPENAI_BASE_URL at one.

Needs `openai` and OPENAI_API_KEY. Usage: openai_chat_agent.py MODEL QUESTION
"""

import asyncio
import sys

from openai import AsyncOpenAI

from browserfetch import Toolset


async def main(model, question):
    messages = [{"role": "user", "content": question}]
    async with AsyncOpenAI() as client, Toolset() as tools:
        while True:
            reply = await client.chat.completions.create(
                model=model, messages=messages, tools=tools.definitions("openai-chat")
            )
            message = reply.choices[0].message
            if not message.tool_calls:
                return message.content
            messages += [message, *await tools.run_all("openai-chat", message.tool_calls)]


print(asyncio.run(main(*sys.argv[1:])))
