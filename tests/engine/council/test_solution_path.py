import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.council.tags import TagFilter
from engine.solution_path import SolutionPath, clear_path
from engine.store import erasure
from tests.standins.provider import Say


def path(*decisions, **more):
    return Say(json.dumps({"goal": "Ship", "decisions": decisions, "open_questions": [], **more}))


@pytest.fixture
async def fourth(engine, provider):
    await engine.seat("ada", "bob")
    await engine.set_seat("helper", "hal")
    provider.script("hal", path("Use SQS"))
    run = None
    for number in range(1, 5):
        run = await engine.ask(f"Turn {number}?", parent_id=run and run.id)
    assert len(provider.calls) == 12 and "council-proposal" not in provider.calls[-2].prompt
    return run


async def kept(engine, run):
    return await engine.council.records.get(run.conversation, SolutionPath)


async def test_it_starts_at_the_fifth_answer_feeds_later_turns_and_goes_with_the_text(
    engine, fourth
):
    fifth = await engine.ask("Turn 5?", parent_id=fourth.id)
    await engine.ask("Turn 6?", parent_id=fifth.id)

    first, second = (call.prompt for call in engine.calls_to("hal"))
    assert "Turn 1?" in first and "Turn 5?" in first
    assert "Turn 5?" not in second and "Turn 6?" in second and "Use SQS" in second
    assert all("Use SQS" in engine.calls_to(name)[-1].prompt for name in ("ada", "judy"))
    assert fifth.calls[-1].purpose == "path" and fifth.calls[-1].cost > 0
    await engine.council.store.erasure.erase(erasure.of_run(fourth.id))
    assert await kept(engine, fourth) is None
    assert "Use SQS" not in (await engine.council.runs.load(fifth.id)).model_dump_json()


async def test_proposals_stay_out_of_drafts_and_are_reviewed_in_turn(engine, provider, fourth):
    provider.script("ada", Say("Queue.\n<council-proposal>Add alarms</council-proposal>"))
    provider.script("bob", Say("Cron.\n<council-proposal>Drop SQS"))
    reviews = (path("Use SQS", "Alarms", accept=True), path("Nothing", accept=False))
    provider.script("hal", path("Use SQS"), *reviews)

    run = await engine.ask("Turn 5?", parent_id=fourth.id)

    assert [draft.text.strip() for draft in run.drafts] == ["Queue.", "Cron."]
    assert "Add alarms" not in engine.calls_to("judy")[-1].prompt
    _, one, two = engine.calls_to("hal")
    assert one.prompt.count("<council-change>") == 1 and "- Alarms" in two.prompt
    assert (await kept(engine, run)).decisions == ("Use SQS", "Alarms")


@settings(derandomize=True, deadline=None, max_examples=30)
@given(size=st.integers(1, 40))
def test_a_proposal_never_shows_however_it_is_split(size):
    reply = "a < b <c> <Council-Proposal>Add\nit</council-proposal> and more <cou"
    stream = TagFilter()

    shown = "".join(stream.feed(reply[at : at + size]) for at in range(0, len(reply), size))

    assert (shown + stream.rest(), stream.proposal) == ("a < b <c>  and more <cou", "Add it")


async def test_the_answer_is_whole_first_and_a_stop_then_takes_nothing_from_it(
    engine, provider, fourth
):
    provider.script("judy", Say('Yes.[VERDICT-JSON]{"agreed": ["A"]}'))
    provider.hold("hal")
    feed = await engine.begin("Turn 5?", parent_id=fourth.id)
    await provider.until(lambda: engine.calls_to("hal"))
    assert feed.snapshot.answer == "Yes."

    await engine.council.stop(feed.snapshot.id)

    run = await engine.end(feed)
    assert run.status == "answered" and run.verdict and not run.path_has_failed


async def test_a_restart_during_the_update_offers_no_retry_that_would_find_nothing(
    engine, provider, fourth
):
    provider.hold("hal")
    feed = await engine.begin("Turn 5?", parent_id=fourth.id)
    await provider.until(lambda: engine.calls_to("hal"))

    await engine.start()
    await engine.council.recover(())

    run = await engine.end(await engine.council.feed(feed.snapshot.id))
    assert run.status == "answered" and not run.path_has_failed


@pytest.mark.parametrize("is_slow", [False, True])
async def test_a_hard_failure_is_said_and_not_looped_on(engine, provider, fourth, is_slow):
    if is_slow:
        await engine.start(COUNCIL_STRAGGLER_SECONDS="0.3")
        provider.hold("hal")
    else:
        provider.script("hal", "status=402")

    run = await engine.ask("Turn 5?", parent_id=fourth.id)

    assert run.answer and run.path_has_failed and len(engine.calls_to("hal")) == 1
    assert "solution path was not updated" in run.notes[-1] and (await kept(engine, run)).problem


async def test_an_untidy_update_changes_nothing_and_is_caught_up_on(engine, provider, fourth):
    provider.script("hal", path("Use SQS"), Say('{"goal": "Other"} maybe'), path("Use cron"))
    fifth = await engine.ask("Turn 5?", parent_id=fourth.id)
    sixth = await engine.ask("Turn 6?", parent_id=fifth.id)
    assert (await kept(engine, sixth)).decisions == ("Use SQS",) and not sixth.notes

    await engine.ask("Turn 7?", parent_id=sixth.id)

    assert "Turn 6?" in engine.calls_to("hal")[-1].prompt


async def test_an_update_in_flight_does_not_undo_a_clear(engine, provider, fourth):
    fifth = await engine.ask("Turn 5?", parent_id=fourth.id)
    provider.hold("hal")
    feed = await engine.begin("Turn 6?", parent_id=fifth.id)
    await provider.until(lambda: len(engine.calls_to("hal")) == 2)

    await clear_path(engine.council.records, fifth.conversation)
    provider.release("hal")

    assert (await kept(engine, await engine.end(feed))).sections == []


async def test_switched_off_it_makes_no_call(engine, fourth):
    await engine.ask("Turn 5?", parent_id=fourth.id, options={"solution_path": False})

    assert engine.calls_to("hal") == []
