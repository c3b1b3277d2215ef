"""The seats screen shows what would run, and a change applies to the next question."""

import time

from engine.funding.rules import Rules
from engine.funding.troubles import Cooldown, Strikes
from engine.providers.exchange import Failure
from engine.seats import ANGLES, SEATS, Target
from tests.adapters.chat.commands.setup.user import words
from tests.harness import MEMBER_KEY, OPERATOR_KEY, WORKSPACE_KEY
from tests.standins.provider import Refuse, openrouter_model

GEMINI_KEY = "AIza" + "g" * 31 + "mine"
GROQ_KEY = "gsk_" + "q" * 30 + "mine"
SECOND_KEY = MEMBER_KEY[:-4] + "next"


def row(screen, seat):
    return next(line for line in screen.splitlines() if line.lstrip("-• ").startswith(seat))


async def test_a_member_without_a_key_sees_the_shared_council_but_not_its_keys(bot, ana):
    shown = await ana.command("seats")
    assert "the operator's key pays" in shown and not ana.screen.choices
    assert all(call.model in shown for call in await ana.ask())

    workspace = ana.member.workspace_account
    await bot.council.keyring.add(workspace, "openrouter", WORKSPACE_KEY, label="company card")
    await bot.seat(account=workspace)
    shown = await ana.command("seats")
    assert "the workspace's key pays" in shown and "judy" in row(shown, "judge")
    await bot.council.records.put(workspace, Rules(providers=("groq",)))
    assert "does not allow OpenRouter" in row(await ana.command("seats"), "judge")
    assert not any(map(ana.has_seen, ("company card", "…team", "…" + OPERATOR_KEY[-4:])))


async def test_a_key_holder_can_switch_to_the_workspaces_council_and_back(bot, kim):
    assert "Your keys pay" in await kim.command("seats")
    await kim.click("Use the workspace's council")
    assert "the operator's key pays" in await kim.command("seats")
    await kim.click("Use my own keys")
    assert "Your keys pay" in await kim.command("seats")


async def test_the_first_manual_seat_leaves_the_rest_of_the_default_council(bot, kim):
    before = await kim.seated()
    await kim.seat("judge")
    await kim.click("Change model")
    assert {"alder/ada-max", "fir/fay:free"} <= kim.screen.choices.keys()
    assert "birch/bob-image" not in kim.screen.choices
    await kim.fill("Search", {"Search": "cyd MINI"})
    assert list(kim.screen.choices) == ["cedar/cyd-mini"]
    assert "$0.10/$0.40 · 200k context · text only" in str(kim.screen.raw)
    assert "manual" in await kim.click("cedar/cyd-mini")

    assert await kim.seated() == before | {"judge": "cedar/cyd-mini"}
    assert (await kim.ask())[-1].model == "cedar/cyd-mini"
    assert "auto" in row(await kim.click("Clear"), "judge")
    assert await kim.seated() == before


async def test_a_named_council_is_edited_apart_from_the_main_one(bot, kim):
    name, before = "n" * 20, await kim.seated()
    await bot.council.seating.change(kim.account, name, lambda settings: settings)
    await kim.command("seats")
    assert name in await kim.act(f"seats|m{name}") and "Ask" not in kim.screen.buttons
    await kim.click("judge")
    await kim.click("Change model")
    await kim.click("alder/ada-max")

    assert await kim.seated() == before
    assert (await kim.ask(council=name))[-1].model == "alder/ada-max"


async def test_each_setting_of_a_seat_reaches_its_calls(bot, kim):
    await bot.seat("alder/ada", "bob", account=kim.account)
    await bot.council.keyring.add(kim.account, "openrouter", SECOND_KEY)
    await kim.seat("thinker1")
    await kim.click("OpenRouter (sk-or…mine)")
    assert ANGLES[4] in await kim.click(f"Specialty: {ANGLES[4]}")
    await kim.fill("Write a specialty", {"Specialty": "tax law, @everyone"})
    assert "Effort: max" not in kim.screen.choices
    await kim.click("Effort: high")
    assert "8k context · 2k output" in await kim.click("Host: tinyhost")
    await kim.click("Turn Supercharge on")

    calls = await kim.ask()
    own = [call for call in calls if call.model == "alder/ada"]
    assert len(own) == 5 and {call.key for call in own} == {MEMBER_KEY}
    assert {call.key for call in calls if call not in own} == {SECOND_KEY}
    assert "tax law" in own[0].prompt and own[0].body["reasoning"]["effort"] == "high"
    assert "tinyhost" in str(own[0].body["provider"]) and own[0].body["max_tokens"] <= 2000

    await kim.click("Change model")
    changed = await kim.click("birch/bob")
    assert "tax law" in changed and "tinyhost" not in changed and "sk-or…mine" in changed


async def test_the_screen_says_who_would_serve_a_seat_in_trouble(bot, kim):
    await bot.seat("alder/ada", "birch/bob", "elm/eve", judge="cedar/cyd", account=kim.account)
    await kim.seat("thinker1")
    await kim.click("Choose a fallback")
    assert "fallback spare" in await kim.fill("Type an id", {"Model id": " spare "})
    [key], later = (await kim.profile()).keys, time.time() + 3600
    down = {"count": 3, "last_at": 0, "rests_until": later, "failure": Failure(kind="unavailable")}
    await bot.council.records.put(
        kim.account,
        Cooldown(
            key_id=key.id, subject="alder/ada", until=later, failure=Failure(kind="rate_limit")
        ),
        Strikes(key_id=key.id, model="birch/bob", **down),
        Strikes(key_id=key.id, model="cedar/cyd", **down),
    )

    shown = await kim.command("seats")
    assert "rate limited until" in row(shown, "thinker1") and "served by spare" in shown
    assert "resting" in row(shown, "thinker2") and "skipped" in row(shown, "thinker2")
    assert "served by elm/eve for now (stand-in)" in row(shown, "judge")
    assert sorted(call.model for call in await kim.ask()) == ["elm/eve", "elm/eve", "spare"]
    await kim.click("thinker1")
    assert "spare" not in await kim.click("Remove the fallback")


async def test_a_retired_model_is_replaced_in_one_click(bot, kim):
    await bot.seat("alder/ada", "birch/bob", judge="elm/eve", account=kim.account)
    await kim.command("seats")
    listed = bot.provider.models["openrouter"]
    listed[:] = [model for model in listed if model["id"] != "birch/bob"]
    listed.append(openrouter_model("birch/bob-2", (0.8, 3), 51))
    await bot.council.refresh_models()

    assert "retired" in row(await kim.command("seats"), "thinker2")
    assert "retired" not in await kim.click("thinker2: use birch/bob-2")
    assert (await kim.seated())["thinker2"] == "birch/bob-2"


async def test_built_in_thinkers_can_be_repointed_and_turn_off_together(bot, ana):
    await bot.council.keyring.add(ana.account, "gemini", GEMINI_KEY)
    await bot.council.keyring.add(ana.account, "groq", GROQ_KEY)
    shown = await ana.command("seats")
    assert "Judge ✓, Thinkers 2/3" in shown and "own provider" in row(shown, "gemini")
    assert "unavailable: no DeepSeek key" in shown and "cheapest provider" in row(shown, "judge")

    await ana.click("deepseek")
    await ana.click("Change model")
    await ana.click("Gemini")
    await ana.click("gemini-3.8-flash")
    assert "Thinkers 3/3" in await ana.click("Back")
    await ana.click("Add a thinker")
    await ana.click("Choose a model")
    await ana.click("qwen/qwen3.8-27b")
    assert "Thinkers 4/4" in await ana.click("Back")
    shown = await ana.click("Turn built-in thinkers off")
    assert "Thinkers 1/1" in shown and "needs a judge and 2 thinkers" in shown
    assert "Thinkers 4/4" in await ana.click("Turn built-in thinkers on")


async def test_one_seats_provider_and_key_fill_the_rest(bot, kim):
    await bot.council.keyring.add(kim.account, "gemini", GEMINI_KEY)
    await bot.council.keyring.add(kim.account, "gemini", GEMINI_KEY + "2")
    older = [key for key in (await kim.profile()).keys if key.provider == "gemini"][-1]
    target = Target(provider="gemini", model="gemini-3.8-flash", key_id=older.id)
    await bot.council.seating.set(kim.account, "thinker1", target)
    await bot.set_seat("helper", "alder/ada-mini", account=kim.account)

    await kim.seat("thinker1")
    assert "they stay: helper" in await kim.click("Use this provider and key for all seats")
    calls = await kim.ask()
    assert len(calls) == 4 and {call.key for call in calls} == {GEMINI_KEY}


async def test_a_list_that_fails_leaves_the_key_usable(bot, ana):
    await bot.council.keyring.add(ana.account, "groq", GROQ_KEY)
    bot.provider.models["groq"] = Refuse(500)
    await ana.seat("judge")
    assert "did not load" in await ana.click("Change model")
    await ana.fill("Type an id", {"Model id": "unlisted"})
    assert (await ana.ask())[-1].model == "unlisted"


async def test_the_largest_council_and_catalogue_fit(bot, kim):
    many = [
        openrouter_model(f"vendor{n % 9}/{'m' * (n % 120)}{n}", quality=n % 60) for n in range(400)
    ]
    bot.provider.models["openrouter"] = many
    fallback = Target(provider="openrouter", model="f" * 300)
    for seat in SEATS:
        await bot.set_seat(
            seat, "<!channel>" * 30, account=kim.account, specialty="s " * 150, fallback=fallback
        )

    await kim.command("seats")
    await kim.member.sees(button="Smart setup")
    await kim.click("judge")
    assert "400 models" in await kim.click("Change model")
    assert "first 25" in await kim.fill("Search", {"Search": "vendor"})
    assert "No model matches" in await kim.fill("Search", {"Search": "absent"})


async def test_bad_input_changes_no_seat(bot, kim):
    await bot.seat(account=kim.account)
    before = (await kim.profile()).bindings
    await kim.seat("thinker1")
    assert "at most 300" in await kim.fill("Write a specialty", {"Specialty": "x" * 301})
    assert "rotate" in await kim.fill("Write a specialty", {"Specialty": f"use {MEMBER_KEY}"})
    await kim.click("Change model")
    assert "rotate" in await kim.fill("Type an id", {"Model id": MEMBER_KEY})
    assert "1 to 300" in await kim.fill("Type an id", {"Model id": "x" * 301})
    for action, choice, cause in [
        ("seat|m", "jugde", "no such seat"),
        ("seat|mgone", "judge", "deleted"),
        ("seat_set|m|judge|effort", "lots", "effort is one of"),
        ("seat_set|m|judge|host", "nowhere", "out of date"),
        ("seat_set|m|judge|key", "env-openrouter", "not there"),
        ("model|m|seat|judge|groq|newest", "any", "No Groq key"),
        ("model|m|other|judge", "any", "out of date"),
        ("supercharge|m|thinker5|on", None, "empty"),
        ("seat_clear|w|judge", None, "Only an admin"),
    ]:
        assert cause in await kim.act(action, choice)
    assert (await kim.profile()).bindings == before and not kim.has_seen(MEMBER_KEY)


async def test_help_states_the_retention_and_home_the_readiness(bot, ana):
    await bot.start(COUNCIL_RETENTION_DAYS="30", OPENROUTER_API_KEY="")
    shown = await ana.command("help")
    assert "30 days" in shown and "/council boost" in shown
    assert "No API key pays" in await ana.click("Seats")
    if bot.chat.name == "slack":
        assert "No API key pays" in await ana.step(ana.member.open_home())
        home = ana.screen
        await ana.click("Keys")
        await ana.fill("Add a key", {"Provider": "OpenRouter", "Key": MEMBER_KEY})
        assert "Cost per run" in words(home)
        assert "Ready. Judge ✓, Thinkers 3/3" in await ana.step(ana.member.open_home())
