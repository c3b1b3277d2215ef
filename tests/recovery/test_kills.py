"""SIGKILL, sent from inside a stand-in's handler, so that the bot never hears the reply."""

import asyncio
import random
from decimal import Decimal

import pytest

from engine.funding.rules import Caps, Preferences
from engine.people import OPERATOR
from tests.recovery.fleet import THINKERS, eventually
from tests.standins.chat import ChatStandIn
from tests.standins.provider.scripts import Call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

POINTS = 50
RUNS_PER_KILL = 7
FEWEST_KILLS, MOST_KILLS = 10, 30
ANSWER_WORDS = 1100  # two messages on Slack, three on Discord
DRAFT_WORDS = 20


def fuses(chats, chance):
    """Each is a platform, a kind of event, and which one of that kind brings the kill."""
    awkward = [("write", 1), ("write", 2), ("answer", 1), ("last write", 1), ("provider", 6)]
    yield from ((chat, *event) for event in awkward for chat in chats)
    for _ in range(MOST_KILLS):
        yield chance.choice(chats), "provider", chance.randint(1, 13)


class Fuse:
    """Counts what one run sends to the provider and the platform, and kills at a chosen event."""

    def __init__(self, fleet, monkeypatch):
        self.fleet, self.blown, self._target = fleet, asyncio.Event(), None

        def on_call(call, name, value):
            object.__setattr__(call, name, value)
            is_step = name == "words" and value in (1, DRAFT_WORDS, ANSWER_WORDS)
            if (is_step or name == "start") and self._target:
                self._count("provider", f"{self._target.tag} " in call.prompt)

        def on_write(chat, message=None):
            touch(chat, message)
            if message and message.from_bot and not message.only_for and self._target:
                is_its = message.channel == self._target.channel
                self._count("write", is_its)
                self._count("answer", is_its and "jun0" in message.text)
                self._count("last write", is_its and "Follow up" in message.buttons)

        touch = ChatStandIn.touch
        monkeypatch.setattr(Call, "__setattr__", on_call)
        monkeypatch.setattr(ChatStandIn, "touch", on_write)

    def light(self, process, questions, kind, number):
        self._process, self._questions, self._target = process, questions, questions[-1]
        self._kind, self._left = kind, number
        self.blown.clear()

    def _count(self, kind, counts):
        self._left -= counts and kind == self._kind
        if self._target and not self._left:
            self._process.kill()
            self._target = None
            self.points = {asked.tag: self._point_of(asked) for asked in self._questions}
            self.blown.set()

    def _point_of(self, asked):
        """How far each of its calls had got, and how many writes its channel had seen."""
        progress = [
            tuple((call.words > 0) + call.words // 500 + call.ended for call in made)
            for model in (*THINKERS, "jun")
            if (made := asked.calls_to(self.fleet.provider, model))
        ]
        written = (m for m in asked.chat.messages if m.channel == asked.channel and m.from_bot)
        return asked.chat.name, *progress, sum(len(m.versions) + m.deleted for m in written)


async def send_after(asked, seconds):
    await asyncio.sleep(seconds + 0.4)
    await asked.send()


async def test_fifty_kills_cost_no_answer_and_no_second_bill(fleet, provider, monkeypatch):
    def timing(call):
        chance = random.Random(f"{call.name}/{call.prompt.partition('Q-')[2][:3]}")
        if call.name == "jun":
            return f"tokens={ANSWER_WORDS}~ttft={chance.uniform(0, 0.2)}~tps=1200"
        return f"tokens={DRAFT_WORDS}~ttft={chance.uniform(0, 0.5)}~tps=80"

    provider.script("*", timing)
    fleet.env["COUNCIL_LEASE_SECONDS"] = "2"
    chance, fuse = random.Random(7), Fuse(fleet, monkeypatch)
    everything, points, phases, kept = [], set(), set(), 0
    bot = await fleet.start("run")
    for kills, (chat, kind, number) in enumerate(fuses(fleet.chats, chance), 1):
        questions = [await fleet.question() for _ in range(RUNS_PER_KILL - 1)]
        questions.append(await fleet.question(chat))
        fuse.light(bot, questions, kind, number)
        # The others start up to a second ahead of wherever the last one is headed.
        lead = {"write": 1, "provider": 0.7, "answer": 0.3, "last write": -0.4}[kind]
        delays = [*(chance.uniform(0, 1) for _ in questions[:-1]), lead]
        sending = asyncio.gather(*map(send_after, questions, delays), return_exceptions=True)
        await asyncio.wait_for(fuse.blown.wait(), 90)
        sending.cancel()
        await asyncio.gather(sending, bot.wait(), return_exceptions=True)

        paid_for = []
        rows = {row.member: row for row in await fleet.rows()}
        for asked in questions:
            if not (row := rows.get(asked.member.account)):
                assert not asked.messages and not asked.calls_to(provider, "ada")
                continue  # the bot died before it heard of this one
            everything.append(asked)
            run = await fleet.council.runs.load(row.id)
            paid_for += [(asked, call.model) for call in run.calls if call.state == "done"]
            if not row.delivered:
                points.add(fuse.points[asked.tag])
                phases.add(run.phase)

        bot = await fleet.start("run")
        await fleet.all_delivered(len(everything))
        for asked, model in paid_for:
            assert len(asked.calls_to(provider, model)) == 1, (asked.tag, model)
        kept += len(paid_for)
        for asked in everything:
            asked.assert_whole(ANSWER_WORDS)
        if len(points) >= POINTS and kills >= FEWEST_KILLS:
            break

    print(f"{len(points)} points, {len(everything)} runs, {kills} kills, {kept} calls kept")
    assert len(points) >= POINTS and kept and phases >= {"drafting", "judging"}
    assert {row.status for row in await fleet.rows()} == {"answered"}
    for asked in everything:
        assert all(len(asked.calls_to(provider, model)) <= 2 for model in (*THINKERS, "jun"))
    await fleet.assert_settled()


async def test_a_killed_terminal_question_is_closed_and_settled(fleet, provider):
    await fleet.council.records.put(OPERATOR, Preferences(caps=Caps(daily=Decimal(50))))
    provider.hold("jun")
    killed = await fleet.launch("ask", "Will this end?", COUNCIL_LEASE_SECONDS="1")
    await eventually(lambda: len(provider.calls) == 4, "the judge's call")
    killed.kill()
    await killed.wait()
    provider.release("jun")
    await eventually(fleet.council.store.leases.unheld, "the lease run out")
    assert await (await fleet.launch("ask", "And this one?")).wait() == 0

    assert sorted(row.status for row in await fleet.rows()) == ["answered", "failed"]
    assert len(provider.calls) == 8
    await fleet.assert_settled()
