import pytest

from engine.seats import Options
from tests.harness import MEMBER_KEY

STRONG = "alder/ada-max"


@pytest.fixture(autouse=True)
async def seated(bot, kim):
    await bot.seat("ada", "bob", account=kim.account)


def boosted(calls):
    return sum(call.model == STRONG for call in calls)


async def test_a_boost_chosen_from_the_list_lasts_one_question(bot, kim):
    assert "Boost is off" in await kim.command("boost")
    await kim.click("Choose a model")
    assert "for the next question" in await kim.click(STRONG)
    assert (await kim.command("seats")).count(f"served by {STRONG} for now (boost)") == 3

    assert boosted(await kim.ask()) == 3
    assert "Boost is off" in await kim.command("boost")
    assert "has ended" in await kim.act("boost_span|m", "always")


async def test_a_boost_can_be_narrowed_counted_down_and_turned_off(bot, kim):
    assert "next 7 calls" in await kim.command("boost", f"openrouter {STRONG} --next 7")
    assert "turned off" in await kim.click("Until it is turned off")
    await kim.fill("Seats and calls", {"Seats": ["judge"], "Number of calls": "2"})
    calls = await kim.ask()
    assert boosted(calls) == 1 and calls[-1].model == STRONG
    assert "next 1 call:" in await kim.command("boost")
    assert "No seat would take it" in await kim.fill("Seats and calls", {"Seats": ["thinker5"]})
    assert "Boost is off" in await kim.click("Turn off")
    assert "next 3 calls" in await kim.command("boost", f"openrouter {STRONG}", next=3)
    assert "Boost is off" in await kim.command("boost", "off")


async def test_a_bad_boost_is_not_saved(bot, kim, ana):
    for typed, cause in [
        (STRONG, "provider and a model"),
        (f"groq {STRONG}", "No Groq key"),
        (f"openrouter {STRONG} --next 0", "1 to 10,000"),
        (f"openrouter {STRONG} --next lots", "whole number"),
        (f"openrouter {STRONG} --nxet 3", "provider and a model"),
        (f"openrouter {STRONG} --seats helper", "takes these seats"),
        (f"openrouter {MEMBER_KEY}", "rotate"),
    ]:
        assert cause in await kim.command("boost", typed)
    assert (await kim.profile()).boost is None
    assert "your own keys" in await ana.command("boost")
    assert "No OpenRouter key" in await ana.command("boost", f"openrouter {STRONG}")


async def test_saved_defaults_apply_unless_a_question_says_otherwise(bot, kim):
    assert "on, except on free quotas" in await kim.command("defaults")
    await kim.click("1 critique round")
    assert "unusual ideas: on" in await kim.click("Turn on")
    await kim.fill("Supercharge", {"Seats": ["judge"]})

    calls = await kim.ask()
    assert len(calls) == 2 + 2 + 5 and "unusual ideas" in calls[0].prompt
    assert len(await kim.ask(rounds=0)) == 2 + 5
    assert "0 to 5" in await kim.act("default_rounds|m", "9")
    assert "out of date" in await kim.act("default|m|built_ins|off")
    await kim.click("Reset")
    assert (await kim.profile()).settings().options == Options()


async def test_every_option_and_free_model_detour_has_a_control(bot, kim):
    async def detours():
        judge = (await bot.council.lineup(kim.account)).seat("judge")
        return {route.via for route in judge.routes}

    await bot.set_seat("judge", "fir/fay:free", account=kim.account)
    assert await detours() == {"own", "free model", "free router"}
    await kim.command("defaults")
    for action in [a for a in kim.screen.buttons.values() if a.startswith("default|")]:
        await kim.act(action)

    unset = {name for name, value in (await kim.profile()).settings().options if value is None}
    assert unset == {"rounds", "supercharge"}
    assert await detours() == {"own"}
