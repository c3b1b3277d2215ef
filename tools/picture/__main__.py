"""Remakes docs/images/answer.png from what the bot sends to the Slack stand-in.

Usage: uv run python -m tools.picture
"""

import asyncio
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager

from PIL import Image

from engine.seats import JUDGE
from tests.harness import Harness
from tests.standins.provider import Say, ScriptedProvider
from tests.standins.slack import SlackStandIn
from tools.picture import ROOT, draw, script

PICTURE = ROOT / "docs" / "images" / "answer.png"
CAPTION = "A rendering of Council's Slack payloads. The models' text, time and cost are scripted."
JUDGES_MODEL = "alder/ada"


@asynccontextmanager
async def scripted_bot(chat):
    async with AsyncExitStack() as stack:
        provider = await ScriptedProvider().start()
        stack.push_async_callback(provider.close)
        await chat.start()
        stack.push_async_callback(chat.close)
        bot = Harness(provider, stack.enter_context(tempfile.TemporaryDirectory()), chat)
        stack.push_async_callback(bot.close)
        await bot.start(**{f"{p}_API_KEY": f"{p}-key" for p in ("GEMINI", "DEEPSEEK", "GROQ")})
        await bot.set_seat(JUDGE, JUDGES_MODEL)
        for model, draft in script.DRAFTS.items():
            provider.script(model, Say(draft, "ttft=1~tps=12"))
        provider.script(JUDGES_MODEL, script.judge(script.ANSWER, "ttft=1~tps=60"))
        yield bot


async def thread():
    async with scripted_bot(SlackStandIn()) as bot:
        member = bot.chat.person("You")
        await member.command("ask", script.QUESTION)
        await member.sees(button="Follow up")
        await bot.app.replies.drain(15)
        return [message.raw for message in bot.chat.public()]


if __name__ == "__main__":
    draw([{"path": str(PICTURE), "caption": CAPTION, "messages": asyncio.run(thread())}])
    Image.open(PICTURE).quantize(256).save(PICTURE, optimize=True)
