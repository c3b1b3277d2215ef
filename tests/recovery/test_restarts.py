"""What a bot does with the runs that it finds at start, and with a database that fails it."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
from sqlalchemy import update

from engine.council.runner import TOO_OLD
from engine.errors import StoreUnavailable
from engine.funding.profile import Profiles
from engine.people import OPERATOR, OPERATOR_STANDING, Person, Place
from engine.plan import Question
from engine.seats import Boost, Target
from engine.store import database
from engine.store.schema import runs
from tests.recovery.fleet import THINKERS, eventually

BRISK = {"COUNCIL_LEASE_SECONDS": "1"}
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


async def crash(fleet, bot, **changes):
    """Leave the open runs as a killed process does, once its leases have run out."""
    await bot.close()
    dead = {"owner": "dead", "lease_until": 0, "front": "dead", "front_until": 0}
    statement = update(runs).where(runs.c.ended_at.is_(None)).values(dead | changes)
    await fleet.council.store.database.write(lambda connection: connection.execute(statement))


async def record_only(bot, asked):
    async def standing(_groups):
        return OPERATOR_STANDING

    where = {"platform": asked.chat.name, "workspace": asked.member.workspace_account}
    question = Question(
        text=f"Is {asked.tag} worth it?",
        asker=Person(member=asked.member.account, **where),
        place=Place(channel=asked.channel, **where),
        trigger=asked.tag,
    )
    assert await bot.council.admit(question, standing)


async def test_a_question_that_was_never_posted_is_posted_and_then_answered(fleet, provider):
    bot = await fleet.here(chat := fleet.chats[1], **BRISK)
    await record_only(bot, asked := await fleet.question(chat))
    await crash(fleet, bot, crashes=1)
    await bot.start()
    await fleet.all_delivered(1)
    asked.assert_whole()
    assert asked.messages[0].versions[0][0] < provider.calls[0].start


async def test_nothing_is_spent_where_the_question_cannot_be_posted(fleet, provider, monkeypatch):
    monkeypatch.setattr("adapters.chat.live.replies.MOST_TRIES_WHEN_CLOSED", 1)
    bot = await fleet.here(chat := fleet.chats[0], **BRISK)
    await record_only(bot, asked := await fleet.question(chat))
    await crash(fleet, bot)
    await chat.channel("room0", bot_may_post=False)
    await bot.start()
    await fleet.all_delivered(1)
    await asked.member.sees("could not finish", private=True)
    assert provider.calls == []
    await fleet.assert_settled()


@pytest.mark.parametrize(
    ("changes", "note"),
    [({"crashes": 1}, "went down twice"), ({"created_at": time.time() - TOO_OLD}, "too long")],
)
async def test_a_closed_run_says_why_and_retry_keeps_its_drafts(fleet, provider, changes, note):
    bot = await fleet.here(chat := fleet.chats["crashes" in changes], **BRISK)
    provider.hold("jun")
    asked = await fleet.ask(chat)
    await provider.until(lambda: len(provider.calls) == 4)
    await crash(fleet, bot, **changes)
    provider.release("jun")
    await bot.start()
    await fleet.all_delivered(1)
    assert "Retry" in (await asked.shows(note)).buttons and "Stop" not in asked.buttons
    assert len(provider.calls) == 4
    await fleet.assert_settled()

    await asked.member.click("Retry")
    await asked.member.sees("jun0039", button="Follow up")
    assert [len(asked.calls_to(provider, model)) for model in THINKERS] == [1, 1, 1]


@on_sqlite
async def test_a_cap_leaves_room_to_repeat_every_interrupted_draft(fleet, provider):
    bot = await fleet.here(chat := fleet.chats[0], **BRISK)
    provider.hold("*")
    asked = await fleet.ask(chat)
    await provider.until(lambda: len(provider.calls) == 3)
    await crash(fleet, bot)
    provider.release("*")
    await bot.start()
    await fleet.all_delivered(1)
    asked.assert_whole()
    [row] = await fleet.rows()
    run = await fleet.council.runs.load(row.id)
    assert run.cost is None and sum(call.charge for call in run.calls) <= run.plan.ceiling


async def test_stop_comes_through_from_another_process(fleet, provider):
    holder = await fleet.here()
    provider.hold("jun")
    feed = await holder.begin()
    await provider.until(lambda: len(provider.calls) == 4)
    await fleet.council.stop(feed.snapshot.id)
    await fleet.council.settled(feed.snapshot.id)
    assert feed.snapshot.status == "stopped"
    await provider.until(lambda: not provider.open_calls)


@on_sqlite
async def test_a_terminal_run_that_was_closed_behind_its_back_still_ends(fleet, provider):
    sleeper = await fleet.here()
    provider.hold("jun")
    feed = await sleeper.begin()
    await provider.until(lambda: len(provider.calls) == 4)
    await fleet.council.store.leases.renew(sleeper.council.means.owner, -1)
    await fleet.council.recover(())
    assert (await feed.ended()).status == "failed"


@on_sqlite
async def test_a_locked_database_holds_up_no_answer(fleet, provider, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "OUTAGE_PATIENCE", 0.05)
    monkeypatch.setattr(database, "SQLITE_PRAGMAS", ("busy_timeout=10", "foreign_keys=ON"))
    boost = Boost(target=Target(provider="openrouter", model="max"), calls_left=1)
    await fleet.council.records.put(OPERATOR, boost)
    bot = await fleet.here(chat := fleet.chats[0])
    provider.hold("cyd")
    asked = await fleet.ask(chat)
    await asked.shows("Stop")
    await eventually(lambda: all(r.is_saved for r in bot.app.replies._in_use.values()), "a save")

    with closing(sqlite3.connect(tmp_path / "data" / "council.db", check_same_thread=False)) as db:
        await asyncio.to_thread(db.execute, "BEGIN IMMEDIATE")
        provider.release("cyd")
        await asked.shows("Follow up")
        assert not (await fleet.rows())[0].ended_at
    await bot.app.replies.resume()
    await fleet.all_delivered(1)
    asked.assert_whole()
    assert len(provider.calls) == 4
    await fleet.assert_settled()


async def test_a_full_disk_loses_no_paid_draft(engine, provider, monkeypatch):
    monkeypatch.setattr(database, "OUTAGE_PATIENCE", 0.05)
    monkeypatch.setattr(database, "CONNECTIONS", 1)
    await (await engine.start()).seat(*THINKERS, judge="jun")
    provider.script("*", "tokens=2000")
    provider.hold("*")
    feed = await engine.begin()
    await provider.until(lambda: len(provider.calls) == 3)

    async def allow(pages):
        await engine.council.store.database.read(
            lambda connection: connection.exec_driver_sql(f"PRAGMA max_page_count={pages}").all()
        )

    await allow(1)
    provider.release("*")
    assert (await feed.ended()).status == "answered"
    assert not (await engine.council.runs.row(feed.snapshot.id)).ended_at
    await allow(1_000_000)
    assert await engine.end(feed) == await engine.council.runs.load(feed.snapshot.id)
    assert len(provider.calls) == 4


async def test_a_read_that_fails_in_mid_run_fails_no_run(engine, provider, monkeypatch):
    await (await engine.start(COUNCIL_MAX_RUNNING="1")).seat(*THINKERS, judge="jun")
    provider.hold("jun")
    feeds = [await engine.begin(), await engine.begin()]
    failures = iter([True, False, True, False])

    async def is_down(*_):
        raise StoreUnavailable

    async def flickers(_session):
        if next(failures):
            raise StoreUnavailable

    monkeypatch.setattr(Profiles, "of", is_down)
    monkeypatch.setattr("engine.council.deliberation.price_the_rest", flickers)
    provider.release("jun")
    assert [(await engine.end(feed)).status for feed in feeds] == ["answered"] * 2
    assert len(provider.calls) == 8 and next(failures, None) is None


async def test_the_drafts_are_stored_by_the_time_the_judge_is_called(engine, provider, monkeypatch):
    monkeypatch.setattr("engine.council.session.KEEPING_PATIENCE", 30)
    await engine.seat()
    save, stored, at_the_judges_call = engine.council.runs.save, set(), []

    async def slow_save(run, owner, changed):
        done = {call.seat for call in changed if call.state == "done"}
        await asyncio.sleep(0.05)
        is_saved = await save(run, owner, changed)
        stored.update(done)
        return is_saved

    monkeypatch.setattr(engine.council.runs, "save", slow_save)
    provider.script("judy", lambda _: at_the_judges_call.extend(sorted(stored)))

    await engine.ask()

    assert at_the_judges_call == ["thinker1", "thinker2", "thinker3"]
