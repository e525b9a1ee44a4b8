"""Needs `google-genai` and GEMINI_API_KEY. Usage: gemini_agent.py MODEL QUESTION"""

import asyncio
import sys

from google import genai

from browserfetch import Toolset


async def main(model, question):
    contents = [{"role": "user", "parts": [{"text": question}]}]
    async with genai.Client().aio as client, Toolset() as tools:
        while True:
            reply = await client.models.generate_content(
                model=model, contents=contents, config={"tools": tools.definitions("gemini")}
            )
            if not reply.function_calls:
                return reply.text
            results = await tools.run_all("gemini", reply.function_calls)
            contents.append(reply.candidates[0].content)
            # A turn of responses has one part for each call, so any images get the next turn.
            count = len(reply.function_calls)
            for parts in filter(None, (results[:count], results[count:])):
                contents.append({"role": "user", "parts": parts})


print(asyncio.run(main(*sys.argv[1:])))
