"""A real platform, store and live reply, around runs whose events the test publishes itself."""

import asyncio
import re

import pytest

from adapters.chat.inbound import CommandSpec, Parameter
from adapters.chat.live import Replies, question_key, question_screen, thread_title
from adapters.discord.platform import DiscordPlatform
from adapters.slack.platform import SlackPlatform
from bot.settings import load_settings
from engine.events import AnswerGrew, CallChanged, CallWrote, Ended, Feed, PhaseBegan
from engine.store.opening import open_store
from tests.samples import DRAFTS, new_run, sample_call
from tests.standins.discord import DiscordStandIn
from tests.standins.slack import SlackStandIn


class Run:
    def __init__(self, chat, feed):
        self.chat, self.feed, self.id = chat, feed, feed.snapshot.id
        self.publish = feed.publish
        self.opened = None

    def draft(self):
        self.publish(PhaseBegan("drafting"))
        for number, seat in enumerate(DRAFTS):
            call = sample_call(number, seat, state="waiting", text="", first_word_at=None)
            self.publish(CallChanged(call))

    def think(self, text):
        self.publish(CallWrote(0, text))

    def judge(self):
        for number, seat in enumerate(DRAFTS):
            self.publish(CallChanged(sample_call(number, seat)))
        self.publish(PhaseBegan("judging"))

    def write(self, text):
        self.publish(AnswerGrew(text))

    def end(self, text="", status="answered"):
        if text:
            self.write(text)
        self.publish(Ended(status))

    @property
    def messages(self):
        return self.chat.public(self.opened.place.thread)

    async def shows(self, text="", *, button=None):
        def probe():
            with_text = (message for message in self.messages if text in message.text)
            return next((m for m in with_text if button in (None, *m.buttons)), None)

        return await self.chat.until(probe, f"{text!r} with button {button!r}")

    def assert_whole(self):
        """The thread has each numbered word of the answer once, in order, and nothing stale."""
        shown = "\n".join(message.text for message in self.messages)
        numbered = re.compile(r"\b[a-z]\d{4}\b")
        assert numbered.findall(shown) == numbered.findall(self.feed.snapshot.answer)
        *earlier, last = self.messages
        assert all(numbered.search(message.text) and not message.buttons for message in earlier)
        assert "Follow up" in last.buttons
        assert "Stop" not in last.buttons
        assert not self.chat.violations


class Stage:
    """Plays the front and the council."""

    commands = (CommandSpec("ask", "Ask", [Parameter("question", "The question")]),)

    def __init__(self, chat, settings, store):
        self.chat, self._settings, self.store, self.runs = chat, settings, store, store.runs
        self.ada = chat.person("ada")
        self.feeds = {}
        self._asked = asyncio.Queue()
        self._steps = ()

    @staticmethod
    def words(count, letter="w", start=0):
        ends = ("\n\n" if n % 50 == 49 else " " for n in range(start, start + count))
        return "".join(f"{letter}{n:04}{end}" for n, end in enumerate(ends, start))

    async def ask(self, *, channel=None, thread=None, steps=("post", "follow")):
        self._steps = steps
        if thread:
            await self.ada.say("And then?", thread=thread, mention=True)
        else:
            await self.ada.command("ask", "Tabs or spaces?", channel=channel)
        return await self._asked.get()

    async def delivered(self, run):
        await self.replies.drain(30)
        return (await self.runs.row(run.id)).delivered

    async def start(self):
        if self.chat.name == "slack":
            self._platform = SlackPlatform(self._settings.slack, self.store.records)
        else:
            self._platform = DiscordPlatform(self._settings.discord)
        self.outlet = self._platform.outlet
        self._from_earlier = set(self.feeds)
        self.replies = Replies(self, {self.chat.name: self.outlet})
        await self._platform.start(self)
        await self.chat.connected()

    async def close(self):
        await self.replies.close()
        await self._platform.close()

    async def restart(self):
        """Nothing but the store and the chat outlives this."""
        await self.close()
        await self.start()
        await self.replies.resume()

    async def command(self, turn, *_, **__):
        snapshot = new_run(place=turn.place, asker=turn.person)
        await self.runs.open(snapshot, "test")
        run = Run(self.chat, self.feeds.setdefault(snapshot.id, Feed(snapshot)))
        if "post" in self._steps:
            run.opened = await turn.open_reply(
                question_screen(snapshot), title=thread_title(snapshot), key=question_key(snapshot)
            )
        if "follow" in self._steps:
            self.replies.follow(run.feed, run.opened)
        self._asked.put_nowait(run)

    typed_command = message = command

    async def deliveries(self, platforms):
        undelivered = await self.runs.undelivered(platforms)
        return {run_id: run_id in self._from_earlier for run_id in undelivered}

    async def feed(self, run_id):
        return self.feeds.get(run_id)

    async def stop(self, run_id):
        if not self.feeds[run_id].snapshot.has_ended:
            self.feeds[run_id].publish(Ended("stopped"))

    async def ignore(self, *_):
        pass

    message_deleted = installed = ignore


@pytest.fixture(params=["slack", "discord"])
async def stage(request, tmp_path):
    chat = (SlackStandIn if request.param == "slack" else DiscordStandIn)(time_scale=0.02)
    chat.check_schema = False
    await chat.start()
    settings = load_settings({**chat.env, "COUNCIL_DATA_DIR": str(tmp_path)})
    async with open_store(settings.engine) as store:
        stage = Stage(chat, settings, store)
        await stage.start()
        yield stage
        await stage.close()
    await chat.close()
