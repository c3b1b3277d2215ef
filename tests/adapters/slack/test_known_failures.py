"""Ways in which other Slack bots have failed in public, each tried on the whole bot."""

import asyncio
import re

import pytest

from tests.harness import QUESTION
from tests.standins.provider import Say

WORDS = [f"judy{number:04}" for number in range(40)]


@pytest.fixture
def chat(slack):
    return slack


@pytest.fixture(autouse=True)
async def seated(bot):
    await bot.seat()


async def finished(member):
    """The messages of the answer, once nothing of the run's progress is left among them."""
    chat, last = member.chat, await member.sees(button="Follow up")
    await chat.until(lambda: not any("Stop" in m.buttons for m in chat.public()), "Stop go away")
    assert not any(map(chat.is_streaming, chat.public()))
    return chat.public(last.thread)


def joined(messages):
    return "\n".join(message.text for message in messages)


def judges_words(messages):
    return re.findall(r"judy\d{4}", joined(messages))


async def streaming(member, provider, after=10):
    """Ask, and return the streamed message while the judge is held partway."""
    provider.hold("judy", after=after)
    await member.command("ask", QUESTION)
    chat = member.chat
    return await chat.until(lambda: next(filter(chat.is_streaming, chat.public()), None), "stream")


async def test_a_stream_that_slack_closes_loses_nothing(slack, provider, ada):
    await streaming(ada, provider)
    slack.advance(301)
    provider.release("judy")
    answer = await finished(ada)
    assert judges_words(answer) == WORDS
    assert any("thinker1" in label for label in answer[-1].buttons)


async def test_a_long_answer_keeps_its_tail_and_its_fences(bot, provider, ada):
    prose = [f"Sentence {number} of the prose." for number in range(280)]
    code = [f"print('line {number} of the code')" for number in range(290)]
    provider.script("judy", Say("\n\n".join([*prose, "\n".join(["```python", *code, "```"])])))
    await streaming(ada, provider, after=100)
    provider.release("judy")
    answer = await finished(ada)
    assert len(answer) > 1
    assert re.findall(r"Sentence \d+ of the prose\.|print\(.*\)", joined(answer)) == prose + code
    fences = [re.findall(r"```\w*", m.text) for m in answer if "print(" in m.text]
    assert fences == [["```python", "```"]] * 2
    assert len(provider.calls) == 4


@pytest.mark.parametrize("is_refused", [False, True])
@pytest.mark.parametrize(
    ("piece", "count"), [("| a | b |\n|---|---|\n| item{} | 2 |", 55), ("# Heading\nitem{}", 30)]
)
async def test_many_blocks_are_spread_over_messages(slack, provider, ada, piece, count, is_refused):
    provider.script("judy", Say("\n\n".join(piece.format(number) for number in range(count))))
    slack.streams_work, slack.refuses_markdown = not is_refused, is_refused
    await ada.command("ask", QUESTION)
    items = re.findall(r"item(\d+)", joined(await finished(ada)))
    assert items == [str(number) for number in range(count)]


async def test_one_mention_is_one_run_across_a_restart(bot, slack, provider, ada):
    await ada.say(QUESTION, mention=True)
    await finished(ada)
    await bot.start()
    await slack.redeliver()
    await ada.say("And a second question?", mention=True)
    await slack.until(lambda: sum("Follow up" in m.buttons for m in slack.public()) >= 2)
    assert len(slack.ack_seconds) == 6
    assert [QUESTION in call.prompt for call in bot.calls_to("judy")] == [True, False]


async def test_changes_to_the_question_start_no_run(slack, provider, ada):
    asked = await ada.say(QUESTION, mention=True)
    changes = [{**slack.change_event(asked), "channel": asked.channel} for _ in range(10)]
    await slack.send_events(ada.team, *changes)
    assert judges_words(await finished(ada)) == WORDS
    assert len(provider.calls) == 4


@pytest.mark.parametrize("way", ["streamed", "plain"])
async def test_model_text_pings_nobody(slack, provider, ada, way):
    """The stand-in counts a live mention in any write as a violation."""
    provider.script("*", Say("hey <!channel> and <@U1>, see [the docs](https://example.com/d)"))
    if way == "streamed":
        await streaming(ada, provider, after=1)  # held after "hey <"
        provider.release("judy")
    else:
        slack.streams_work, slack.refuses_markdown = False, True
        await ada.command("ask", f"<!here> {QUESTION}")
    [answer] = await finished(ada)
    await ada.click(next(label for label in answer.buttons if "thinker1" in label))
    for message in (answer, await ada.sees("the docs", private=True)):
        assert "&lt;!channel" in message.text and "https://example.com/d" in message.text
    assert slack.violations == []


@pytest.mark.parametrize(
    "fault",
    [{"status": 429}, {"status": 200, "error": "ratelimited"}, {"status": 200}],
    ids=["429", "limited under 200", "failed under 200"],
)
async def test_a_refused_last_edit_is_made_again(slack, provider, ada, fault):
    slack.streams_work = False
    provider.hold("judy", after=10)
    await ada.command("ask", QUESTION)
    await ada.sees(WORDS[9])
    slack.fail("edit", times=2, **fault)
    provider.release("judy")
    assert judges_words(await finished(ada)) == WORDS
    assert sum(bool(call["error"]) for call in slack.calls("chat.update")) >= 2


async def test_a_channel_gets_a_native_stream(slack, provider, ada):
    await streaming(ada, provider)
    provider.release("judy")
    [answer] = await finished(ada)
    [start] = (call["body"] for call in slack.calls("chat.startStream"))
    assert (start["recipient_user_id"], start["recipient_team_id"]) == (ada.id, ada.team.id)
    assert answer.streamed and judges_words([answer]) == WORDS


async def test_slacks_own_stop_ends_the_drafting(bot, slack, provider, ada):
    slack.scopes.add("assistant:write")
    await bot.start()
    provider.hold("*", after=5)
    await ada.command("ask", QUESTION)
    thread = (await ada.sees(button="Stop")).thread
    await slack.until(lambda: slack.sessions.get(thread) == "processing")
    await provider.until(lambda: len(provider.open_calls) == 3)
    [run_id] = await bot.council.runs.undelivered(["slack"])
    while not await bot.council.runs.reply_state(run_id):  # no person is quicker than this write
        await asyncio.sleep(0.005)
    await ada.press_native_stop(thread)
    await provider.until(lambda: not provider.open_calls)
    await slack.until(lambda: slack.sessions[thread] == "active")
    await slack.until(lambda: not any("Stop" in message.buttons for message in slack.public()))
    assert not bot.calls_to("judy")


async def test_a_stream_stopped_in_slack_ends_the_judge(bot, slack, provider, ada):
    provider.script("judy", "tokens=2000~tps=50")
    await ada.command("ask", QUESTION)
    stream = await ada.sees(WORDS[1])
    await ada.press_native_stop(stream.thread, with_event=False)
    kept = judges_words([stream])
    await provider.until(lambda: not provider.open_calls)
    assert judges_words(await finished(ada)) == kept
    assert len(bot.calls_to("judy")) == 1


async def test_a_stopped_answer_does_not_look_failed(slack, provider, ada):
    """Slack paints unfinished task cards red, so progress stays out of the stream."""
    await streaming(ada, provider)
    await ada.click("Stop")
    assert judges_words(await finished(ada)) == WORDS[:10]
    chunks = [chunk for call in slack.requests for chunk in call["body"].get("chunks", ())]
    assert {chunk["type"] for chunk in chunks} == {"markdown_text"}


async def test_a_sign_in_page_reaches_no_model(slack, provider, ada):
    slack.scopes.remove("files:read")
    await ada.say("What does this show?", mention=True, files={"chart.png": b"\x89PNG"})
    await ada.sees("files:read", private=True)
    assert provider.calls == []


async def test_a_stream_whose_start_went_unconfirmed_is_not_doubled(slack, provider, ada):
    slack.fail("stream start", status=503, applied=True)
    provider.hold("judy", after=10)
    await ada.command("ask", QUESTION)
    await slack.until(lambda: slack.calls("chat.startStream"))
    provider.release("judy")
    assert judges_words(await finished(ada)) == WORDS
