"""What a thread shows while a run is under way, and after it."""

import asyncio

import pytest

from adapters.chat.live import answer, status
from adapters.chat.live.budget import budgets_of
from engine.events import AnswerBegan, CallChanged, Waiting
from tests.samples import DRAFTS, sample_call

on_slack = pytest.mark.parametrize("stage", ["slack"], indirect=True)
on_discord = pytest.mark.parametrize("stage", ["discord"], indirect=True)


async def answering(stage):
    """A run whose first word is on show."""
    run = await stage.ask()
    await run.shows(button="Stop")
    run.judge()
    run.write(stage.words(1))
    return run, await run.shows("w0000")


async def test_from_the_queue_to_one_calm_answer(stage):
    run = await stage.ask()
    run.publish(Waiting("4 questions are ahead"))
    shown = await run.shows("4 questions are ahead", button="Stop")
    run.publish(Waiting())
    run.draft()
    run.think("Early thoughts ")
    assert await run.shows("Early thoughts") is shown
    assert "not the council" in shown.text
    assert "gemini writing" in shown.text
    run.think("and later ones")
    await run.shows("and later ones")
    run.publish(CallChanged(sample_call(1, "deepseek")))
    await run.shows("deepseek done", button="Answer now")

    run.judge()
    run.write(stage.words(3))
    growing = await run.shows("w0002")
    await stage.chat.until(lambda: not any("not the council" in m.text for m in run.messages))
    await run.shows(button="Stop")
    run.write(stage.words(3, start=3))
    assert await run.shows("w0005") is growing
    run.end(stage.words(3, start=6))

    assert await stage.delivered(run)
    run.assert_whole()
    assert run.messages == [growing]
    assert growing.streamed == (stage.chat.name == "slack")
    assert list(growing.buttons) == [*DRAFTS, "Follow up", "Provenance", "More"]
    assert await stage.runs.latest_at(run.opened.place) == run.id


async def test_first_words_wait_for_no_timer(stage, monkeypatch):
    monkeypatch.setattr(status, "PACE", 1e6)
    monkeypatch.setattr(answer, "PACE", 1e6)
    run = await stage.ask()
    run.draft()
    await run.shows(button="Stop")
    run.think("\n")
    await stage.runs.row(run.id)
    run.think("Early")
    await run.shows("Early")
    run.judge()
    run.write("\n")
    await stage.runs.row(run.id)
    run.write(stage.words(1, "x"))
    await run.shows("x0000")
    run.publish(AnswerBegan(warning="A stand-in took over"))
    run.write(stage.words(1))
    await run.shows("w0000")
    run.end()
    assert await stage.delivered(run)
    run.assert_whole()


async def test_the_first_word_passes_a_slow_status_edit(stage, monkeypatch):
    run = await stage.ask()
    await run.shows(button="Stop")
    edit, is_stuck, goes_on = stage.outlet.edit, asyncio.Event(), asyncio.Event()

    async def slow_edit(*arguments, **options):
        is_stuck.set()
        await goes_on.wait()
        await edit(*arguments, **options)

    monkeypatch.setattr(stage.outlet, "edit", slow_edit)
    run.judge()
    await is_stuck.wait()
    run.write(stage.words(2))
    await run.shows("w0001")
    run.end()
    goes_on.set()
    assert await stage.delivered(run)
    run.assert_whole()


async def test_an_answer_that_is_ready_takes_one_write(stage):
    run = await stage.ask(steps=["post"])
    run.end(stage.words(20))
    stage.replies.follow(run.feed, run.opened)
    assert await stage.delivered(run)
    run.assert_whole()
    assert [len(m.versions) for m in stage.chat.messages if m.thread] == [1]


async def test_the_thread_is_stored_before_a_quick_answer_shows(stage, monkeypatch):
    monkeypatch.setattr(answer, "FINAL_PATIENCE", 30)
    run = await stage.ask(steps=["post"])
    save, shown_meanwhile = stage.runs.save_reply, []

    async def slow_save(*arguments, place, **options):
        if place:
            await stage.outlet.find(place, "a round trip")
            await save(*arguments, place=place, **options)
            shown_meanwhile.append(len(run.messages))
        else:
            await save(*arguments, **options)

    monkeypatch.setattr(stage.runs, "save_reply", slow_save)
    run.end(stage.words(3))
    stage.replies.follow(run.feed, run.opened)
    assert await stage.delivered(run)
    assert shown_meanwhile == [0]


async def test_a_long_answer_arrives_whole_with_its_fences_closed(stage):
    run, _ = await answering(stage)
    run.write("\n\n```sql\n")
    for start in range(1, 2800, 700):
        run.write(stage.words(700, start=start).replace(" ", "\n"))
        await run.shows(f"w{start + 690:04}")
    run.end("```\n")
    assert await stage.delivered(run)
    run.assert_whole()
    assert len(run.messages) > 1
    assert all(m.text.count("```") == 2 and "```sql" in m.text for m in run.messages)


async def test_a_new_attempt_replaces_the_old_text(stage):
    run, _ = await answering(stage)
    run.write(stage.words(1700, "x"))
    await run.shows("x1699")
    run.publish(AnswerBegan(warning="A stand-in took over"))
    run.write(stage.words(5, "y"))
    await run.shows("y0004")
    run.end()
    assert await stage.delivered(run)
    run.assert_whole()
    [message] = run.messages
    assert message.text.index("A stand") < message.text.index("y0000")


async def test_a_stopped_run_keeps_its_words(stage):
    run, message = await answering(stage)
    run.end(status="stopped")
    await run.shows("Stopped before the answer was finished")
    assert await stage.delivered(run)
    run.assert_whole()
    assert run.messages == [message]


async def test_a_ping_split_between_pieces_stays_text(stage):
    run, _ = await answering(stage)
    run.write("hi there <")
    await run.shows("hi there")
    run.write("!channel> and <@U1> @every")
    await run.shows("channel")
    run.end("one")
    assert await stage.delivered(run)
    run.assert_whole()


@on_slack
async def test_a_stream_that_cannot_start_falls_back_to_edits(stage):
    stage.chat.streams_work = False
    run, message = await answering(stage)
    run.write(stage.words(1, start=1))
    assert await run.shows("w0001", button="Stop") is message
    run.end()
    assert await stage.delivered(run)
    run.assert_whole()


@on_slack
async def test_when_posts_are_scarce_the_status_message_becomes_the_answer(stage):
    run = await stage.ask()
    await run.shows(button="Stop")
    run.draft()
    shown = await run.shows("drafting")
    widest = max(stage.outlet.limits(run.opened.place, "post"), key=lambda limit: limit.calls)
    budgets_of(stage.outlet).pause([widest], 1000)
    run.write(stage.words(1))
    assert await run.shows("w0000", button="Stop") is shown
    run.end()
    assert await stage.delivered(run)
    run.assert_whole()


@on_slack
async def test_a_rate_limit_on_appends_does_not_hold_up_the_ending(stage):
    run, _ = await answering(stage)
    stage.chat.fail("stream append", status=429, retry_after=1000)
    run.write(stage.words(1, start=1))
    await stage.chat.until(lambda: stage.chat.calls("chat.appendStream"))
    run.end()
    assert await stage.delivered(run)
    run.assert_whole()


@on_slack
async def test_a_stream_that_expired_goes_on_as_edits(stage):
    run, message = await answering(stage)
    stage.chat.advance(301)
    run.write(stage.words(1, start=1))
    await run.shows("w0001")
    run.end(stage.words(1, start=2))
    assert await stage.delivered(run)
    run.assert_whole()
    assert run.messages == [message]


@on_slack
async def test_an_old_stream_is_ended_before_it_expires(stage, monkeypatch):
    monkeypatch.setattr(type(stage.outlet.streams), "lifetime", 0)
    run, message = await answering(stage)
    await stage.chat.until(lambda: not stage.chat.is_streaming(message))
    run.write(stage.words(1, start=1))
    assert await run.shows("w0001") is message
    run.end()
    assert await stage.delivered(run)
    run.assert_whole()
    assert not any(request["error"] for request in stage.chat.requests)


@on_slack
async def test_the_platforms_own_stop_stops_the_run_and_reposts_nothing(stage):
    run, message = await answering(stage)
    message.raw["stream"]["state"] = "stopped"
    run.write(stage.words(3000, start=1))
    assert await stage.delivered(run)
    assert run.feed.snapshot.status == "stopped"
    assert run.messages == [message]
    assert "w0000" in message.text
    assert "w0001" not in message.text
    assert "Follow up" in message.buttons


@on_slack
async def test_refused_markdown_is_sent_plain(stage):
    stage.chat.refuses_markdown, stage.chat.streams_work = True, False
    run = await stage.ask()
    run.draft()
    run.think("Early")
    await run.shows(button="Stop")
    run.end(stage.words(2000) + "<!channel>")
    assert await stage.delivered(run)
    run.assert_whole()


@on_discord
async def test_a_filter_costs_only_the_part_it_refuses(stage):
    stage.chat.automod = "w0400"
    run, _ = await answering(stage)
    run.end(stage.words(899, start=1))
    assert await stage.delivered(run)
    shown = "\n".join(message.text for message in run.messages)
    assert shown.count("filter") == 1
    assert shown.index("w0100") < shown.index("filter") < shown.index("w0700")
    assert "Follow up" in run.messages[-1].buttons


@pytest.mark.parametrize("part", [0, -1])
async def test_a_deleted_message_is_posted_again_in_order(stage, part):
    run, _ = await answering(stage)
    run.write(stage.words(1700, start=1))
    await run.shows("w1700")
    parts = [message for message in run.messages if "Stop" not in message.buttons] or run.messages
    parts[part].deleted = True
    run.publish(AnswerBegan())
    run.end(stage.words(1800, "x"))
    assert await stage.delivered(run)
    run.assert_whole()


async def test_a_deleted_status_comes_back_with_its_stop_button(stage):
    run = await stage.ask()
    (await run.shows(button="Stop")).deleted = True
    run.draft()
    await run.shows("drafting", button="Stop")
