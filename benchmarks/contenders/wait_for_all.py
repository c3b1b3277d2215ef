"""The shape of Mixture-of-Agents on Together's SDK: every draft, then a streamed judge.

It gets the SDK's aiohttp transport with no limit on connections, one client for all questions,
and the SDK's own timeout and retries. A thinker that fails all the same is left out.
"""

import asyncio
from contextlib import asynccontextmanager

import httpx
from together import APIError, AsyncTogether, DefaultAioHttpClient

from benchmarks.contenders.driver import compete

INSTRUCTION = "Write the best answer to the question. Other models have drafted these:"


@asynccontextmanager
async def contender(job):
    unlimited = DefaultAioHttpClient(limits=httpx.Limits(max_connections=None, keepalive_expiry=60))
    async with AsyncTogether(api_key="bench", base_url=job["url"], http_client=unlimited) as client:
        create = client.chat.completions.create

        async def draft(model, question):
            try:
                reply = await create(model=model, messages=[question])
            except APIError:
                return None
            return reply.choices[0].message.content

        async def ask(text, stopwatch):
            question = {"role": "user", "content": text}
            drafts = await asyncio.gather(*(draft(model, question) for model in job["thinkers"]))
            drafts = list(filter(None, drafts))
            briefing = {"role": "system", "content": "\n\n".join([INSTRUCTION, *drafts])}
            pieces = []
            try:
                chunks = await create(
                    model=job["judge"], messages=[briefing, question], stream=True
                )
                async for chunk in chunks:
                    if chunk.choices and (piece := chunk.choices[0].delta.content):
                        stopwatch.saw_answer()
                        pieces.append(piece)
            except (APIError, httpx.HTTPError):
                return "", len(drafts)
            return "".join(pieces), len(drafts)

        yield ask


if __name__ == "__main__":
    asyncio.run(compete(contender))
