"""SIGKILL, sent from inside a stand-in's handler, so that the bot never hears the reply."""

import asyncio
import random
from collections import Counter
from decimal import Decimal

import pytest

from engine.funding.rules import Caps, Preferences
from engine.people import OPERATOR
from tests.recovery.fleet import THINKERS, eventually
from tests.standins.provider.scripts import Call

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

POINTS = 50
RUNS_PER_KILL = 8
MOST_KILLS = 30
ANSWER_WORDS = 1100  # two messages on Slack, three on Discord
DRAFT_WORDS = 20


class Fuse:
    """Counts what reaches the provider and the platforms, and kills at a chosen event."""

    def __init__(self, fleet, monkeypatch):
        self.fleet, self.blown_by = fleet, Counter()
        self._left, self.process, self.blown = None, None, asyncio.Event()
        fuse = self

        def note(call, name, value):
            object.__setattr__(call, name, value)
            is_start = name == "start"
            if is_start or (name == "words" and value in (1, DRAFT_WORDS, 500, ANSWER_WORDS)):
                fuse._count("provider")

        class Requests(list):
            def append(self, request):
                super().append(request)
                fuse._count("platform")

        monkeypatch.setattr(Call, "__setattr__", note)
        for chat in fleet.chats:
            chat.requests = Requests()

    def light(self, process, events, questions):
        self.process, self._left, self._questions = process, events, questions
        self.blown.clear()

    def _count(self, source):
        if self._left is not None:
            self._left -= 1
            if not self._left:
                self.blow(source)

    def blow(self, source):
        self.process.kill()
        self._left = None
        self.blown_by[source] += 1
        self.points = {asked.tag: self._point_of(asked) for asked in self._questions}
        self.blown.set()

    def _point_of(self, asked):
        """How far each of its calls had got, and how many writes its channel had seen."""
        progress = [
            tuple((call.words > 0) + call.words // 500 + call.ended for call in made)
            for model in (*THINKERS, "judy")
            if (made := asked.calls_to(self.fleet.provider, model))
        ]
        written = (m for m in asked.chat.messages if m.channel == asked.channel and m.from_bot)
        return asked.chat.name, *progress, sum(len(m.versions) + m.deleted for m in written)


async def test_fifty_kills_cost_no_answer_and_no_second_bill(fleet, provider, monkeypatch):
    def timing(call):
        chance = random.Random(f"{call.name}/{call.prompt.partition('Q-')[2][:3]}")
        if call.name == "judy":
            return f"tokens={ANSWER_WORDS}~ttft={chance.uniform(0, 0.2)}~tps=1200"
        return f"tokens={DRAFT_WORDS}~ttft={chance.uniform(0, 0.5)}~tps=80"

    provider.script("*", timing)
    fleet.env["COUNCIL_LEASE_SECONDS"] = "2"
    chance, fuse = random.Random(7), Fuse(fleet, monkeypatch)
    everything, points, phases, kept = [], set(), set(), 0
    bot = await fleet.start("run")
    for kill in range(MOST_KILLS):
        questions = [await fleet.question() for _ in range(RUNS_PER_KILL)]
        chance.shuffle(questions)
        for asked in questions[:-1]:
            await asked.send()
            await asyncio.sleep(chance.uniform(0, 0.3))
        await eventually(lambda: all(q.messages for q in questions[:-1]), "questions")  # noqa: B023
        fuse.light(bot, 1 + kill * 2, questions)
        last = asyncio.create_task(questions[-1].send())
        await asyncio.wait_for(fuse.blown.wait(), 60)
        await bot.wait()
        last.cancel()
        await asyncio.gather(last, return_exceptions=True)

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
        if len(points) >= POINTS and len(fuse.blown_by) == 2:
            break

    print(f"{len(points)} points, {len(everything)} runs, {phases}, kills: {fuse.blown_by}")
    assert len(points) >= POINTS and kept and phases >= {"drafting", "judging"}
    assert set(fuse.blown_by) == {"provider", "platform"}
    assert {row.status for row in await fleet.rows()} == {"answered"}
    for asked in everything:
        assert all(len(asked.calls_to(provider, model)) <= 2 for model in (*THINKERS, "judy"))
    await fleet.assert_settled()


async def test_a_killed_terminal_question_is_closed_and_settled(fleet, provider):
    await fleet.council.records.put(OPERATOR, Preferences(caps=Caps(daily=Decimal(50))))
    provider.hold("judy")
    killed = await fleet.launch("ask", "Will this end?", COUNCIL_LEASE_SECONDS="1")
    await eventually(lambda: len(provider.calls) == 4, "the judge's call")
    killed.kill()
    await killed.wait()
    provider.release("judy")
    await eventually(fleet.council.store.leases.unheld, "the lease run out")
    assert await (await fleet.launch("ask", "And this one?")).wait() == 0

    assert sorted(row.status for row in await fleet.rows()) == ["answered", "failed"]
    assert len(provider.calls) == 8
    await fleet.assert_settled()
