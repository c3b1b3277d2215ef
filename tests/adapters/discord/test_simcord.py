"""The main flow on simcord, a simulator that shares no code or assumptions with the stand-in."""

import asyncio
import contextvars
from contextlib import asynccontextmanager

import simcord
from pydantic import SecretStr

from adapters.chat.front import ChatFront
from adapters.chat.live import Replies
from adapters.discord.config import DiscordConfig
from adapters.discord.platform import DiscordPlatform
from tests.harness import MEMBER_KEY, QUESTION
from tests.standins.chat import PATIENCE
from tests.standins.discord.components import walk
from tests.standins.provider import Say


class Outside:
    """Runs the front outside simcord, which allows a bot no real sockets or database threads."""

    def __init__(self, front):
        self.commands, self._front = front.commands, front
        self.env = self.context = None
        self.turns = []

    def __getattr__(self, name):
        async def call(*arguments, **keywords):
            if self.env:
                work = getattr(self._front, name)(*arguments, **keywords)
                task = self.context.copy().run(asyncio.create_task, work)
                self.turns.append(task)
                await self.env.external_wait(task, reason="the council")

        return call

    async def after(self, act):
        result = await act
        await asyncio.gather(*self.turns)
        await self.env.settle()
        return result


@asynccontextmanager
async def simulated(engine):
    """Not a fixture: simcord has to end in the task that started it."""
    # simcord replaces the HTTP client and the gateway, so nothing is connected to.
    platform = DiscordPlatform(DiscordConfig(SecretStr("unused"), rate_scale=50))
    replies = Replies(engine.council, {"discord": platform.outlet})
    front = platform.client.front = Outside(ChatFront(engine.council, replies))
    front.replies = replies
    async with simcord.run(platform.client, shard_count=1) as env:
        front.env, front.context = env, contextvars.copy_context()
        try:
            yield front
        finally:
            await replies.close()


def text_of(components):
    return "\n".join(c["content"] for c in walk(components) if "content" in c)


def shown(message):
    return text_of([component.to_dict() for component in message.components])


async def test_ask_read_a_draft_and_follow_up(engine):
    async with simulated(engine) as front:
        await ask_read_a_draft_and_follow_up(engine, front)


async def ask_read_a_draft_and_follow_up(engine, front):
    guild = front.env.create_guild()
    channel = guild.create_text_channel("general")
    ana = guild.add_member(front.env.create_user("ana"))
    account = f"discord:user:{ana.id}"
    await engine.council.keyring.add(account, "openrouter", MEMBER_KEY)
    await engine.seat(account=account)
    engine.provider.script("judy", Say("Use a queue."), Say("It scales."))

    await front.after(ana.slash(channel, "council ask", question=QUESTION))
    await front.replies.drain(PATIENCE)
    question = channel.history(viewer=ana)[0]
    [thread] = channel.threads
    [answer] = [message for message in thread.history() if not message.is_system()]
    assert QUESTION in shown(question)
    assert "Use a queue." in shown(answer)

    draft = await front.after(ana.click(answer, label="thinker1"))
    assert draft.response.ephemeral
    assert "ada0000" in text_of(draft.response.components)

    form = await front.after(ana.click(answer, label="Follow up"))
    await front.after(ana.submit_modal(form, {"question": "Why?"}))
    await front.replies.drain(PATIENCE)
    assert "It scales." in shown(thread.last_message)
    assert "Use a queue." in engine.calls_to("ada")[1].prompt
