"""Asking, as people see it on both platforms."""

import pytest

from tests.harness import MEMBER_KEY, QUESTION
from tests.standins.provider import Say


@pytest.fixture
async def ana(bot):
    await bot.seat()
    return bot.chat.person("ana")


async def answer_for(member, text="judy0000"):
    return await member.sees(text, button="Follow up", private=False)


async def test_a_question_gets_one_answer_in_its_thread_with_each_draft_a_click_away(bot, ana):
    await ana.command("ask", QUESTION)

    question = await ana.sees("queue or cron", private=False)
    answer = await answer_for(ana)
    assert answer.thread and answer is not question
    assert "the operator's key" in answer.text
    await bot.chat.until(lambda: bot.chat.public(answer.thread) == [answer], "a calm thread")
    assert sorted(call.model for call in bot.provider.calls) == ["ada", "bob", "cy", "judy"]

    colleague = bot.chat.person("ben")
    await colleague.click("thinker2", answer)
    draft = await colleague.sees("bob0000", private=True)
    assert "bob at OpenRouter" in draft.text and "specialty" in draft.text


async def test_one_key_in_the_environment_is_enough(bot):
    ana = bot.chat.person("ana")
    await ana.command("ask", QUESTION)

    await ana.sees("default council", button="Follow up")


async def test_the_first_draft_shows_while_the_others_work(bot, ana):
    bot.provider.hold("bob")
    bot.provider.hold("cy")
    await ana.command("ask", QUESTION)

    status = await ana.sees("ada0000", button="Stop")
    assert "draft" in status.text.lower()
    await ana.click("Answer now")
    answer = await answer_for(ana)
    assert "no consensus" in answer.text
    await bot.provider.until(lambda: not bot.provider.open_calls)


async def test_a_mention_and_a_direct_message_ask_too(bot, ana):
    await bot.council.keyring.add(ana.account, "openrouter", MEMBER_KEY)
    await bot.seat(account=ana.account)
    bot.provider.script("judy", Say("first reply"), Say("second reply"))

    await ana.say(QUESTION, mention=True)
    await answer_for(ana, "first reply")
    await ana.dm("And what about in private?")
    answer = await ana.sees("second reply", button="Follow up")

    assert "ana's key" in answer.text
    assert {call.key for call in bot.provider.calls} == {MEMBER_KEY}
    assert QUESTION not in bot.provider.calls[-1].prompt


async def test_a_long_question_comes_from_a_form_and_is_posted_as_an_excerpt(bot, ana):
    await ana.command("ask")
    await ana.sees_form("Ask")
    await ana.submit({"Question": "Why? " * 500 + "THE END"})

    await answer_for(ana)
    assert "THE END" in bot.provider.calls[0].prompt
    assert not any("THE END" in message.text for message in bot.chat.public())
    await ana.click("Whole question")
    await ana.sees("THE END", private=True)


async def test_follow_ups_know_the_conversation_and_chatter_costs_nothing(bot, ana):
    bot.provider.script("judy", Say("Use a queue."), Say("It scales."), Say("Redis."))
    await ana.command("ask", QUESTION)
    answer = await answer_for(ana, "Use a queue.")

    await ana.say("I am not sure about that", thread=answer.thread)
    await ana.click("Follow up", answer)
    await ana.sees_form("Follow up")
    await ana.submit({"Question": "Why"})
    await answer_for(ana, "It scales.")
    await ana.say("Which one?", thread=answer.thread, mention=True)
    last = await answer_for(ana, "Redis.")

    assert last.thread == answer.thread
    assert len(bot.calls_to("judy")) == 3
    prompt = bot.calls_to("ada")[-1].prompt
    for earlier in (QUESTION, "Use a queue.", "Why", "It scales.", "not sure about that"):
        assert earlier in prompt


async def test_buttons_work_after_a_restart(bot, ana):
    await ana.command("ask", QUESTION)
    answer = await answer_for(ana)

    await bot.start()
    await ana.click("thinker1", answer)

    await ana.sees("ada0000", private=True)


async def test_only_the_asker_or_an_admin_stops_and_what_was_written_stays(bot, ana):
    bot.provider.hold("judy", after=3)
    await ana.command("ask", QUESTION)
    await ana.sees("judy0001")
    running = await ana.sees(button="Stop")

    other = bot.chat.person("ben")
    await other.click("Stop", running)
    await other.sees("Only the asker or an admin", private=True)
    assert bot.provider.open_calls
    await bot.chat.person("boss", admin=True).click("Stop", running)

    stopped = await answer_for(ana, "judy0002")
    assert "stopped" in stopped.text.lower()
    await bot.provider.until(lambda: not bot.provider.open_calls)


async def test_a_double_click_on_retry_starts_one_run(bot, ana):
    bot.provider.script("*", "status=404")
    await ana.command("ask", QUESTION)
    failed = await ana.sees("retired", button="Retry")
    bot.provider.script("*", "")

    await ana.click("Retry", failed)
    await ana.click("Retry", failed)

    await answer_for(ana)
    await ana.sees("asked for already", private=True)
    assert len(bot.calls_to("judy")) == 1


async def test_a_redelivered_question_is_billed_once_even_after_a_restart(bot, ana):
    await ana.say(QUESTION, mention=True)
    await answer_for(ana)
    await bot.start()

    await bot.chat.redeliver()
    await ana.command("help")
    await ana.sees("Several models draft")

    assert len(bot.provider.calls) == 4


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [("why", {}, "at least 5 characters"), (QUESTION, {"rounds": 9}, "from 0 to 5")],
)
async def test_bad_input_is_refused_privately_and_handed_back(bot, ana, text, options, reason):
    await ana.command("ask", text, **options)

    refusal = await ana.sees(reason, private=True)
    assert text in refusal.text
    assert not bot.provider.calls and not bot.chat.public()


async def test_where_the_bot_cannot_post_it_says_so_and_spends_nothing(bot, ana):
    closed = await bot.chat.channel("closed", bot_may_post=False)
    await ana.command("ask", QUESTION, channel=closed)

    await ana.sees(QUESTION, private=True)
    assert not bot.provider.calls


async def test_without_any_key_the_asker_is_offered_the_form(bot, ana):
    await bot.start(OPENROUTER_API_KEY="")
    await ana.command("ask", QUESTION)

    await ana.sees("No API key", button="Add a key", private=True)
    assert not bot.chat.public()


async def test_a_token_in_a_question_reaches_no_model_and_no_message(bot, ana):
    await ana.command("ask", f"Why does this trace fail with {MEMBER_KEY} in the header?")

    await ana.sees("rotate it", private=True)
    await answer_for(ana)
    assert not any(MEMBER_KEY in call.prompt for call in bot.provider.calls)
    assert MEMBER_KEY not in str([request["body"] for request in bot.chat.requests])


async def test_a_bare_key_in_a_direct_message_is_no_question(bot, ana):
    await ana.dm(f"my key is {MEMBER_KEY}")

    warning = await ana.sees("rotate it", button="Add a key")
    assert "Delete your message" in warning.text and MEMBER_KEY not in warning.text
    assert not bot.provider.calls


async def test_a_greeting_opens_help(bot, ana):
    await ana.dm("Hello!")

    await ana.sees("Several models draft", button="Keys")
    assert not bot.provider.calls


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_an_unknown_subcommand_lists_the_known_ones(bot, ana):
    await ana.command("what", "is a monad?")

    refusal = await ana.sees("Start with one of these", private=True)
    assert "what is a monad?" in refusal.text


async def test_the_stop_command_ends_ones_own_questions_and_nobody_elses(bot, ana):
    bot.provider.hold("*")
    ben = bot.chat.person("ben")
    await ana.command("ask", QUESTION)
    await ben.command("ask", QUESTION)
    await bot.provider.until(lambda: len(bot.provider.open_calls) == 6)

    await ana.command("stop")
    await ana.sees("Stopped 1 question", private=True)
    await bot.provider.until(lambda: len(bot.provider.open_calls) == 3)
    bot.provider.release("*")
    assert (await answer_for(ben)).thread != (await answer_for(ana, "Stopped")).thread


async def test_a_withdrawn_model_is_replaced_from_under_the_answer(bot, ana):
    await bot.council.keyring.add(ana.account, "openrouter", MEMBER_KEY)
    gone, *others = ("cedar/cyd-mini", "birch/bob-mini", "alder/ada-mini")
    await bot.seat(gone, *others, judge=others[0], account=ana.account)
    listed = bot.provider.models["openrouter"]
    listed[:] = [model for model in listed if model["id"] != gone]
    bot.provider.script(gone, "status=404")
    await ana.command("ask", QUESTION)

    answer = await answer_for(ana, "may be retired")
    await bot.council.drain(5)
    await ana.click("Seats", answer)
    seats = await ana.sees("has retired it", private=True)
    await ana.click(next(label for label in seats.buttons if label.startswith("thinker1: use")))
    await ana.sees("Replaced", private=True)
