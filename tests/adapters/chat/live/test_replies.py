"""Delivery through faults, crashes and load."""

import asyncio
import random

import pytest

from adapters.chat.live import replies, writer
from adapters.chat.ui import notice
from engine.errors import CouncilError, StoreUnavailable
from engine.events import AnswerBegan

WRITES = ("post", "edit", "delete", "stream start", "stream append", "stream stop")


async def next_request(stage, *, within=0.03):
    """Let the bot get on for a moment. Whatever it has done by then, the result must hold."""
    seen = len(stage.chat.requests)
    waiting = asyncio.ensure_future(stage.chat.until(lambda: len(stage.chat.requests) > seen))
    await asyncio.wait([waiting], timeout=within)
    waiting.cancel()


async def unavailable(*_, **__):
    raise StoreUnavailable


@pytest.mark.parametrize("seed", range(4))
async def test_random_faults_and_crashes_end_in_one_whole_answer(stage, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(replies, "CLOSING_PATIENCE", 0)
    run = await stage.ask()
    await stage.runs.row(run.id)
    if seed % 2:  # no message id ever reaches the store
        await stage.restart()
        monkeypatch.setattr(stage.runs, "save_reply", unavailable)

    async def mischief():
        for write in rng.sample(WRITES, 2):
            status = rng.choice([429, 503, 503])
            applied = status == 503 and rng.random() < 0.6
            stage.chat.fail(write, status=status, applied=applied, retry_after=0.01)
        await next_request(stage)
        if rng.random() < 0.25:
            await stage.restart()

    run.draft()
    await mischief()
    run.think("Early")
    await mischief()
    run.judge()
    for letter in "xy"[: rng.randint(1, 2)]:
        run.publish(AnswerBegan())
        start = 0
        for count in rng.choices([1, 30, 400, 700], k=4):
            run.write(stage.words(count, letter, start))
            start += count
            await mischief()
    run.end()
    await mischief()
    await stage.replies.drain(30)
    monkeypatch.undo()
    await stage.replies.resume()
    assert await stage.delivered(run)
    run.assert_whole()


@pytest.mark.parametrize(
    ("write", "status", "applied"),
    [("edit", 429, False), ("post", 429, False), ("post", 503, True)],
)
async def test_a_fault_in_the_middle_of_the_final_writes(stage, write, status, applied):
    run = await stage.ask()
    await run.shows(button="Stop")
    stage.chat.fail(write, status=status, applied=applied, times=2, retry_after=0.01)
    run.end(stage.words(3200))
    assert await stage.delivered(run)
    run.assert_whole()


async def test_a_restart_rewrites_the_same_messages(stage):
    run = await stage.ask()
    await run.shows(button="Stop")
    run.judge()
    run.write(stage.words(5, "x"))
    message = await run.shows("x0004")
    await stage.replies.close()
    run.publish(AnswerBegan())
    run.end(stage.words(9))
    await stage.restart()
    assert await stage.delivered(run)
    run.assert_whole()
    assert run.messages == [message]


async def test_two_answers_in_one_thread_keep_their_own_messages(stage):
    first = await stage.ask()
    second = await stage.ask(thread=first.opened.place.thread)
    runs = {"x": first, "y": second}
    for letter, run in runs.items():
        run.write(stage.words(2, letter))
        await run.shows(f"{letter}0001")
    await stage.replies.close()
    for letter, run in runs.items():
        run.end(stage.words(1, letter, start=2))
    await stage.restart()
    assert await stage.delivered(first)
    assert sorted(message.text[:17] for message in first.messages) == [
        "x0000 x0001 x0002",
        "y0000 y0001 y0002",
    ]


@pytest.mark.parametrize("steps", [[], ["post"]])
async def test_a_restart_posts_the_question_only_if_it_is_missing(stage, steps):
    run = await stage.ask(steps=steps)
    run.end(stage.words(3))
    await stage.restart()
    assert await stage.delivered(run)
    question, answer = stage.chat.public()
    assert "PostgreSQL or in Redis" in question.text
    assert answer.thread == question.id
    assert "w0002" in answer.text
    assert (await stage.runs.row(run.id)).message_id == question.id


async def test_resume_leaves_alone_a_run_that_is_being_opened_or_followed(stage):
    await stage.ask(steps=[])
    run = await stage.ask()
    await asyncio.gather(stage.replies.resume(), stage.replies.resume())
    run.end(stage.words(3))
    assert await stage.delivered(run)
    run.assert_whole()
    assert len(stage.chat.public()) == 2


async def test_refused_and_erased_runs_need_no_message(stage):
    refused, erased = await stage.ask(steps=[]), await stage.ask(steps=[])
    refused.end(status="refused")
    del stage.feeds[erased.id]
    await stage.restart()
    assert await stage.delivered(refused)
    assert await stage.delivered(erased)
    assert not stage.chat.public()


async def test_a_store_outage_stops_nothing_and_doubles_nothing(stage, monkeypatch):
    monkeypatch.setattr(stage.runs, "save_reply", unavailable)
    run = await stage.ask()
    await run.shows(button="Stop")
    run.end(stage.words(3))
    assert not await stage.delivered(run)
    run.assert_whole()
    monkeypatch.undo()
    requests = len(stage.chat.requests)
    await stage.replies.resume()
    assert await stage.delivered(run)
    assert len(stage.chat.requests) == requests


async def test_an_answer_outlasts_a_platform_outage(stage, monkeypatch):
    monkeypatch.setattr(writer, "MOST_FAULTS", 2)
    run = await stage.ask()
    await run.shows(button="Stop")
    stage.chat.fail("edit", status=503, times=2)
    run.end(stage.words(3))
    assert not await stage.delivered(run)
    await stage.replies.resume()
    assert await stage.delivered(run)
    run.assert_whole()


async def test_the_asker_hears_once_of_an_answer_that_can_never_land(stage, monkeypatch):
    monkeypatch.setattr(replies, "FIRST_DELAY", 0)
    run = await stage.ask(steps=["post"])
    await stage.chat.channel("general", bot_may_post=False)
    run.end(stage.words(3))
    stage.replies.follow(run.feed, run.opened)
    assert not await stage.delivered(run)
    for _ in range(replies.MOST_TRIES_WHEN_CLOSED + 2):
        await stage.replies.resume()
        await stage.replies.drain(30)
    assert await stage.delivered(run)
    [told] = [message for message in stage.chat.messages if run.id in message.text]
    assert told.only_for == "ada"
    assert "w0000" not in told.text


async def test_a_closed_place_is_not_tried_at_every_resume(stage):
    run = await stage.ask(steps=["post"])
    await stage.chat.channel("general", bot_may_post=False)
    run.end(stage.words(3))
    stage.replies.follow(run.feed, run.opened)
    for _ in range(replies.MOST_TRIES_WHEN_CLOSED + 2):
        assert not await stage.delivered(run)
        await stage.replies.resume()
    assert (await stage.runs.reply_state(run.id))["failures"] == replies.PROMPT_TRIES


async def test_a_post_about_a_run_is_made_once(stage):
    run = await stage.ask()
    run.end("Tabs.")
    assert await stage.delivered(run)
    stage.chat.fail("post", status=503, applied=True, after=1)
    trail = notice(stage.words(1700))

    def post():
        return stage.replies.post(run.opened.place, trail, key=f"{run.id}-p", run_id=run.id)

    ids = await asyncio.gather(post(), post())
    await stage.restart()
    assert {*ids, await post()} == {run.messages[1].id}
    assert "".join(message.text for message in run.messages).count("w") >= 1700
    assert sum("w1699" in message.text for message in run.messages) == 1
    assert await stage.delivered(run)


async def test_a_post_that_cannot_land_says_so(stage):
    run = await stage.ask(steps=["post"])
    await stage.chat.channel("general", bot_may_post=False)
    with pytest.raises(CouncilError, match="could not post"):
        await stage.replies.post(run.opened.place, notice("Hello"), key="hello")


@pytest.mark.parametrize("is_over", [False, True])
async def test_erasing_a_run_removes_all_of_its_messages(stage, is_over):
    run = await stage.ask()
    await run.shows(button="Stop")
    run.write(stage.words(1700))
    await run.shows("w0000")
    await stage.replies.post(run.opened.place, notice("Trail"), key="trail", run_id=run.id)
    if is_over:
        run.end()
        await stage.replies.drain(30)
        await stage.restart()
    await stage.replies.erase(run.id)
    assert await stage.delivered(run)
    assert not stage.chat.public()


async def test_parallel_answers_all_arrive_within_the_limits(stage):
    runs = [await stage.ask(channel=await stage.chat.channel(f"room{n}")) for n in range(30)]
    for step in range(10):
        for run in runs:
            if step == 0:
                run.draft()
            elif step < 5:
                run.think("Early words ")
            else:
                run.write(stage.words(20, start=20 * (step - 5)))
        await next_request(stage)
    for run in runs:
        run.end()
    await stage.replies.drain(30)
    for run in runs:
        run.assert_whole()
    assert not [request for request in stage.chat.requests if request["status"] == 429]
