"""Ways in which other Discord bots have failed, each tried on the whole bot."""

import re

import pytest

from tests.harness import QUESTION
from tests.standins.chat import PATIENCE
from tests.standins.provider import Say


@pytest.fixture
async def ana(bot):
    await bot.seat()
    return bot.chat.person("ana")


async def answered(bot, ana, *replies):
    """Ask, and return the answer's messages once nothing else is left in the thread."""
    if replies:
        bot.provider.script("judy", *replies)
    await ana.command("ask", QUESTION)
    return await settled(bot, await ana.sees(button="Follow up"))


async def settled(bot, last):
    await bot.app.replies.drain(PATIENCE)
    assert not any("Stop" in message.buttons for message in bot.chat.public())
    return bot.chat.public(last.thread)


def words_in(text):
    return re.findall(r"judy\d{4}", text)


def words(count):
    return [f"judy{number:04}" for number in range(count)]


@pytest.mark.parametrize("prose", [2_500, 3_900])
async def test_a_split_code_block_is_closed_and_reopened(bot, ana, prose):
    code = [f"total_{number} = add(total, {number})  # carried over" for number in range(60)]
    text = "word " * (prose // 5) + "\n\n```python\n" + "\n".join(code) + "\n```\n"
    parts = await answered(bot, ana, Say(text))

    assert len(parts) > 1
    blocks = [b for part in parts for b in re.findall(r"```python\n(.*?)\n```", part.text, re.S)]
    assert "\n".join(blocks).split("\n") == code
    assert sum(part.text.count("```") for part in parts) == 2 * len(blocks)
    assert sum(part.text.count("word") for part in parts) == prose // 5


async def test_buttons_and_follow_ups_work_after_an_answer_in_two_messages(bot, ana):
    first, last = await answered(bot, ana, "tokens=555", Say("Because it scales."))

    await ana.click("thinker1", last)
    await ana.sees("ada0000", private=True)
    await ana.say("Why is that?", reply_to=first)
    await ana.sees("Because it scales.", button="Follow up")
    assert words_in(bot.calls_to("ada")[1].prompt) == words(555)


async def test_nothing_that_anyone_wrote_can_ping(bot, ana):
    ping = "Hi @everyone <@&123456789012345678>"
    bot.provider.script("*", Say(ping))
    bot.provider.hold("judy", after=1)
    await ana.command("ask", f"Shall I write {ping}?")
    await bot.provider.until(lambda: bot.calls_to("judy"))
    await ana.sees(button="Stop")
    bot.provider.release("judy")
    await ana.click("thinker1")
    await ana.sees("123456789012345678", private=True)

    bodies = [r["body"] for r in bot.chat.requests if r["name"] != "thread"]
    writes = [body.get("data", body) for body in bodies if "123456789012345678" in str(body)]
    assert len(writes) >= 3
    assert all(body["allowed_mentions"] == {"parse": []} for body in writes)
    versions = [text for message in bot.chat.messages for _, text in message.versions]
    assert not any("@everyone" in text or "<@&1" in text for text in versions)


async def test_a_message_that_is_delivered_again_is_answered_once(bot, ana):
    chat = bot.chat
    [answer] = await answered(bot, ana, Say("First."), Say("Second."), Say("Third."))
    await ana.say("Why?", thread=answer.thread, mention=True)
    await chat.redeliver()
    await ana.sees("Second.", button="Follow up")
    await chat.drop_connection()
    await chat.redeliver()
    await chat.connected()
    await bot.start()
    await chat.redeliver()

    await ana.say("Why?", thread=answer.thread, mention=True)
    parts = await settled(bot, await ana.sees("Third.", button="Follow up"))
    assert [part.text.split()[0] for part in parts] == ["First.", "Second.", "Third."]
    assert len(bot.calls_to("ada")) == 3


@pytest.mark.parametrize("times", [1, 5])
async def test_a_rate_limited_part_is_not_dropped(bot, ana, times):
    """After five tries discord.py gives up, and the bot has to try again itself."""
    bot.provider.script("judy", "tokens=1000")
    bot.provider.hold("judy", after=100)
    await ana.command("ask", QUESTION)
    await ana.sees("judy0000")
    bot.chat.fail("post", status=429, times=times, retry_after=0.01)
    bot.provider.release("judy")
    parts = await settled(bot, await ana.sees(button="Follow up"))

    assert sum(r["status"] == 429 and r["name"] == "post" for r in bot.chat.requests) >= times
    assert len(parts) == 3
    assert words_in("\n".join(part.text for part in parts)) == words(1000)


async def test_a_table_is_readable_and_a_fenced_one_is_untouched(bot, ana):
    fenced = "```\n| a | b |\n|---|---|\n| 1 | 2 |\n```"
    table = "| Tool | Use |\n|---|---|\n| cron | nightly |\n| queue | at once |"
    [answer] = await answered(bot, ana, Say(f"{table}\n\n{fenced}\n"))

    assert fenced in answer.text
    rest = answer.text.replace(fenced, "")
    assert "|---" not in rest
    cron, queue = (line for line in rest.split("\n") if line.startswith(("cron", "queue")))
    assert cron.index("nightly") == queue.index("at once")


async def test_the_bots_role_counts_as_the_bot(bot, ana):
    chat, role = bot.chat, bot.chat.guild("home").bot_role
    [answer] = await answered(bot, ana, Say("First."), Say("Second."))
    await ana.say(f"<@&{chat.group('cooks')}> Why?", thread=answer.thread)
    await ana.say(f"<@&{role}> Why?", thread=answer.thread)
    await settled(bot, await ana.sees("Second.", button="Follow up"))
    assert "First." in bot.calls_to("ada")[1].prompt

    chat.content_intent = False
    await bot.start()
    await ana.say(f"<@&{role}> And then?", thread=answer.thread)
    await ana.sees("Mention the bot itself")
    assert len(bot.calls_to("ada")) == 2


async def test_an_answer_outlives_the_commands_token(bot, ana):
    chat = bot.chat
    bot.provider.hold("judy", after=5)
    await ana.command("ask", QUESTION)
    await ana.sees("judy0000")
    await chat.until(lambda: not any(i.is_thinking for i in chat.interactions.values()))
    chat.move_clock(16 * 60)
    bot.provider.release("judy")

    await ana.click("thinker1", await ana.sees("judy0039", button="Follow up"))
    await ana.sees("ada0000", private=True)
    assert not any(request["status"] == 401 for request in chat.requests)


async def test_heartbeats_and_stop_go_on_while_a_thinker_works(bot, ana):
    chat = bot.chat
    chat.gateway.heartbeat_interval = 0.02
    await bot.start()
    identifies = chat.gateway.identifies
    bot.provider.hold("bob")
    await ana.command("ask", QUESTION)
    status = await ana.sees(button="Stop")
    beats = len(chat.gateway.heartbeats)
    await chat.until(lambda: len(chat.gateway.heartbeats) >= beats + 3, "heartbeats")

    await ana.click("Stop", status)
    await bot.provider.until(lambda: not bot.provider.open_calls)
    await settled(bot, status)
    assert (chat.gateway.identifies, chat.gateway.resumes) == (identifies, 0)
