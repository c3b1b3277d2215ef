import time

import pytest

from adapters.chat.commands.retry_later import PlannedRetry, start_due_retries
from engine.funding.troubles import Cooldown
from engine.people import OPERATOR
from tests.harness import QUESTION


@pytest.fixture
async def ana(bot):
    """Her question has failed on a rate limit, and she has pressed Retry then."""
    await bot.seat()
    ana = bot.chat.person("ana")
    bot.provider.script("*", "status=429~retry_after=3600")
    await ana.command("ask", QUESTION)
    ana.failed = await ana.sees("reset at", button="Retry then")
    await ana.click("Retry then", ana.failed)
    await ana.sees("will ask again", private=True)
    bot.provider.script("*", "")
    return ana


async def let_the_hour_pass(bot):
    records = bot.council.records
    await records.delete(OPERATOR, Cooldown)
    for run_id, planned in await records.everyone(PlannedRetry):
        await records.put(run_id, planned.model_copy(update={"at": time.time()}))


async def test_it_asks_again_once_at_the_reset_even_after_a_restart(bot, ana):
    await start_due_retries(bot.council, bot.app.replies, bot.app.platforms)
    assert len(bot.provider.calls) == 3

    await let_the_hour_pass(bot)
    await bot.start()

    answer = await ana.sees("judy0000", button="Follow up")
    assert answer.thread == ana.failed.thread
    await ana.click("Retry then", ana.failed)
    await ana.sees("asked for already", private=True)
    assert len(bot.calls_to("judy")) == 1


async def test_it_can_be_cancelled(bot, ana):
    await ana.click("Cancel")

    await ana.sees("no retry waiting")
    assert not await bot.council.records.everyone(PlannedRetry)


async def test_a_refusal_at_the_reset_reaches_the_asker(bot, ana):
    await let_the_hour_pass(bot)
    await bot.start(OPENROUTER_API_KEY="")

    await ana.sees("could not ask your question again", private=True)
    assert len(bot.provider.calls) == 3
