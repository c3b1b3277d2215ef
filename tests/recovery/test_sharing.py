"""Bots and workers on one PostgreSQL database, all inside this process."""

import asyncio
from datetime import timedelta

import pytest

from bot import jobs
from engine.errors import Refused
from engine.people import Person, Place
from engine.workers import follower
from engine.workers.schedule import claim_turn
from tests.recovery.fleet import eventually

ONLY_DELIVERS = {"COUNCIL_BOT_WORKS": "false"}


@pytest.fixture
def fleet(postgres_fleet):
    return postgres_fleet


async def front_of(fleet, **env):
    front = await fleet.here(**ONLY_DELIVERS | env)
    await front.council.recover(["slack"])
    return front


async def begin(front, text="Which is best?", member="U1", workspace="T1"):
    workspace = f"slack:{workspace}"
    asker = Person(platform="slack", member=f"{workspace}:{member}", workspace=workspace)
    place = Place(platform="slack", workspace=workspace, channel="C1")
    return await front.begin(text, asker=asker, place=place)


async def test_a_bot_with_no_worker_answers_by_itself(fleet):
    await fleet.here(chat := fleet.chats[0])
    asked = await fleet.ask(chat)
    await fleet.all_delivered(1)
    asked.assert_whole()


async def test_a_bot_that_does_no_work_says_so_until_a_worker_comes(fleet, provider):
    await fleet.here(chat := fleet.chats[1], **ONLY_DELIVERS)
    asked = await fleet.ask(chat)
    await asked.shows("No worker is running")
    provider.hold("jun", after=20)
    await fleet.worker_here()
    await asked.shows("jun0019")
    provider.release("jun")
    await fleet.all_delivered(1)
    asked.assert_whole()


@pytest.mark.parametrize("without", ["notifications", "polls"])
async def test_text_reaches_the_front_as_it_is_written(fleet, provider, monkeypatch, without):
    if without == "polls":
        monkeypatch.setattr(follower, "POLL", 1000)
    else:
        monkeypatch.setattr(follower, "POLL", 0.05)
        monkeypatch.setattr(follower.Follower, "hear", lambda *_: None)
    front = await front_of(fleet)
    await fleet.worker_here()
    provider.hold("cyd", after=5)
    provider.hold("jun", after=20)
    feed = await begin(front)
    await feed.until(lambda run: any(c.is_open and "cyd0004" in c.text for c in run.calls))
    provider.release("cyd")
    await feed.until(lambda run: "jun0019" in run.answer)
    provider.release("jun")
    assert await front.end(feed) == await front.council.runs.load(feed.snapshot.id)


async def test_stop_and_answer_now_reach_the_worker(fleet, provider):
    front = await front_of(fleet)
    await fleet.worker_here(COUNCIL_STRAGGLER_SECONDS="100")
    provider.hold("cyd")
    stopped, hurried = await begin(front), await begin(front)
    for feed in (stopped, hurried):
        await feed.until(lambda run: len(run.finished_drafts) == 2)
    await front.council.stop(stopped.snapshot.id)
    await front.council.answer_now(hurried.snapshot.id)
    assert (await stopped.ended()).status == "stopped"
    assert "jun0039" in (await hurried.ended()).answer
    await provider.until(lambda: not provider.open_calls)


async def test_a_run_that_waits_for_a_worker_can_be_stopped_or_withdrawn(fleet, provider):
    front = await front_of(fleet)
    stopped, withdrawn = await begin(front), await begin(front)
    await front.council.stop(stopped.snapshot.id)
    front.council.withdraw(withdrawn)
    assert [(await front.end(feed)).status for feed in (stopped, withdrawn)] == [
        "stopped",
        "refused",
    ]
    await fleet.worker_here(COUNCIL_MAX_RUNNING="1")
    await front.end(await begin(front))
    assert len(provider.calls) == 4
    await fleet.assert_settled()


async def test_workspaces_and_members_take_turns_up_to_the_limit(fleet, provider):
    front = await front_of(
        fleet, COUNCIL_MAX_RUNNING="1", COUNCIL_MAX_QUEUED="6", COUNCIL_LEASE_SECONDS="1"
    )
    askers = [*[("U1", "T1")] * 5, ("U2", "T1"), ("U3", "T2")]
    feeds = [await begin(front, f"Is Q-{n} best?", *asker) for n, asker in enumerate(askers)]
    await eventually(lambda: front.council.queued == 7, "the queue fill")
    with pytest.raises(Refused, match="overloaded"):
        await begin(front)
    await fleet.worker_here(COUNCIL_MAX_RUNNING="1")
    ends = [(await front.end(feed)).ended_at for feed in feeds]
    order = sorted(range(7), key=ends.__getitem__)
    assert order[:2] == [0, 6] and order.index(5) <= 3


async def test_a_second_bot_leaves_live_runs_alone_and_takes_over_the_rest(fleet, provider):
    chat = fleet.chats[0]
    old = await fleet.here(chat)
    provider.hold("jun", after=20)
    asked = await fleet.ask(chat)
    await asked.shows("jun0010")

    new = await fleet.here(chat)
    await fleet.here(fleet.chats[1])
    await new.app.replies.resume()
    [row] = await fleet.rows()
    assert row.owner == row.front == old.council.means.owner and len(provider.calls) == 4

    await old.close()
    provider.release("jun")
    await new.app.replies.resume()
    await fleet.all_delivered(1)
    asked.assert_whole()
    assert len(provider.calls) == 5


async def test_each_scheduled_job_runs_once(fleet, monkeypatch):
    done, asked = [], []

    def job(once_per):
        async def work(app):
            done.append((once_per, *app.platforms))

        return jobs.Job(once_per, timedelta(hours=1), work, timedelta(0), once_per)

    async def counted(*arguments):
        asked.append(is_mine := await claim_turn(*arguments))
        return is_mine

    monkeypatch.setattr(jobs, "JOBS", (job("installation"), job("platform")))
    monkeypatch.setattr(jobs, "claim_turn", counted)
    slack, discord = fleet.chats
    for chat in (slack, slack, discord):
        await fleet.here(chat)
    await eventually(lambda: len(asked) == 6, "every bot ask")
    assert sorted(done) == [
        ("installation", "slack"),
        ("platform", "discord"),
        ("platform", "slack"),
    ]


async def test_a_turn_goes_to_one_of_those_who_ask_at_once(fleet):
    councils = [fleet.council, (await fleet.here()).council]
    turns = await asyncio.gather(*(claim_turn(c.records, "job", 60) for c in councils * 3))
    assert sum(turns) == 1
    assert await claim_turn(fleet.council.records, "job", 0)
