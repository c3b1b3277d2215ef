import time

from adapters.chat.live import Replies
from engine.installations import Uninstalled, note_uninstall
from engine.outbox import Notice
from engine.people import OPERATOR, OPERATOR_STANDING, THE_OPERATOR, Person, Place
from engine.planned_retry import PlannedRetry
from engine.privacy.deletion import delete_run, finish_deletions
from engine.privacy.forgetting import forget_member
from engine.privacy.retention import delete_expired, delete_expired_in_terminal
from engine.service import open_council
from tests.harness import MEMBER_KEY
from tests.watching import changes_to, kinds_of, stored

DAY = 86_400


def member_of(team):
    workspace = f"slack:{team}"
    return {
        "asker": Person(platform="slack", member=f"{workspace}:U1", workspace=workspace),
        "place": Place(platform="slack", workspace=workspace, channel="C1"),
    }


def let_days_pass(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * DAY)


async def with_text(council):
    return {row.run_id for row in await stored(council, "texts")}


async def test_text_goes_after_its_days_and_costs_stay(engine, monkeypatch):
    await engine.start(COUNCIL_RETENTION_DAYS="7")
    await engine.seat()
    council = engine.council
    old = await engine.ask(**member_of("T1"))
    await council.outbox.put(Notice(to="slack:T1:U1", text="never delivered"))
    await council.records.put(
        old.id, PlannedRetry(at=0, question=old.question, standing=OPERATOR_STANDING)
    )
    let_days_pass(monkeypatch, 6)
    new = await engine.ask(**member_of("T1"))
    await delete_expired(council)
    assert await with_text(council) == {old.id, new.id} and await council.outbox.waiting()
    counted = [await stored(council, table) for table in ("ledgers", "tallies")]

    let_days_pass(monkeypatch, 2)
    await delete_expired(council)

    assert await with_text(council) == {new.id}
    assert not await council.outbox.waiting() and not await kinds_of(council, old.id)
    assert all(counted) and counted == [await stored(council, t) for t in ("ledgers", "tallies")]
    assert await council.runs.has_trigger(old.question.trigger)


async def test_the_terminal_expires_only_its_own_runs(engine, monkeypatch):
    await engine.seat()
    await engine.ask()
    in_chat = await engine.ask(**member_of("T1"))
    let_days_pass(monkeypatch, 91)

    await delete_expired_in_terminal(engine.council)

    assert await with_text(engine.council) == {in_chat.id}


async def test_an_uninstalled_workspace_goes_after_30_days_and_its_namesake_stays(
    engine, monkeypatch
):
    council, runs = engine.council, {}
    for team in ("T1", "T12"):
        await council.keyring.add(f"slack:{team}:U1", "openrouter", MEMBER_KEY)
        await engine.seat(account=f"slack:{team}:U1")
        runs[team] = (await engine.ask(**member_of(team))).id
    await note_uninstall(council, "slack:T1")
    let_days_pass(monkeypatch, 29)
    await note_uninstall(council, "slack:T1")  # a repeat does not start the clock again
    await delete_expired(council)
    assert await with_text(council) == set(runs.values())
    assert "seat" in await kinds_of(council, "slack:T1:U1")

    let_days_pass(monkeypatch, 2)
    await delete_expired(council)

    assert await with_text(council) == {runs["T12"]}
    left = {row.account for table in ("records", "audit") for row in await stored(council, table)}
    assert not {"slack:T1", "slack:T1:U1"} & left
    assert await council.keyring.keys("slack:T12:U1") and await changes_to(council, "slack:T12:U1")
    assert await changes_to(council, OPERATOR) == ["removed the data of slack:T1, with 1 run"]
    assert not await council.records.everyone(Uninstalled)


async def test_forgetting_cancels_what_waits_in_their_name(engine):
    await engine.seat()
    council, ana = engine.council, member_of("T1")["asker"]
    others = await engine.ask()
    question = others.question.model_copy(update={"asker": ana})
    await council.records.put(
        others.id, PlannedRetry(at=0, question=question, standing=OPERATOR_STANDING)
    )
    for account in (ana.member, ana.workspace):
        await council.outbox.put(Notice(to=account, workspace=ana.workspace, text="a notice"))

    await forget_member(council, ana.member, ana)

    assert not await council.records.everyone(PlannedRetry)
    assert [notice.to for notice in await council.outbox.waiting()] == [ana.workspace]


async def test_a_run_that_another_process_holds_is_stopped_and_then_deleted(engine, monkeypatch):
    monkeypatch.setattr("engine.privacy.deletion.STOPPING_PATIENCE", 0)
    await engine.seat()
    engine.provider.hold("*")
    feed = await engine.begin(**member_of("T1"))
    await engine.provider.until(lambda: len(engine.provider.open_calls) == 3)

    async with open_council(engine.settings.engine) as another:
        await delete_run(another, feed.snapshot.id, THE_OPERATOR)
    await finish_deletions(engine.council, Replies(engine.council, {}).erase)
    assert (await engine.end(feed)).status == "stopped"
    await finish_deletions(engine.council, Replies(engine.council, {}).erase)

    assert not await with_text(engine.council)
