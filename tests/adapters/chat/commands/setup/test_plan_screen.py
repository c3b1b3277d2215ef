"""Smart setup, with and without the AI advisor."""

import json
from datetime import UTC, datetime
from decimal import Decimal

from engine.funding.caps import daily_ledger
from engine.funding.rules import Caps, Preferences, Rules
from tests.harness import MEMBER_KEY
from tests.standins.provider import Refuse, Say


def advice(judge, *thinkers):
    def pick(model):
        return {"provider": "openrouter", "model": model, "reason": "Advised, @everyone."}

    plan = {"judge": pick(judge), "thinkers": [pick(model) for model in thinkers]}
    return Say(f"Here you are:\n```json\n{json.dumps(plan)}\n```")


async def smart_setup(user):
    await user.command("seats")
    return await user.click("Smart setup")


async def test_nothing_changes_until_apply_and_the_dials_are_remembered(bot, kim):
    before = await kim.seated()
    await smart_setup(kim)
    await kim.click("Budget: High")
    best = await kim.click("Reasoning: Advanced")
    assert "alder/ada-max · $5.00/$25.00 · your OpenRouter key" in best
    rolled = await kim.click("Re-roll")
    assert rolled != best and await smart_setup(kim) == rolled
    assert await kim.seated() == before

    await kim.click("Apply")
    *drafts, answer = await kim.ask()
    assert len(drafts) >= 4 and all(call.model in rolled for call in drafts)
    assert answer.body["reasoning"]["effort"] == "high"
    assert await smart_setup(kim) == best


async def test_rows_picked_by_hand_become_manual_and_outlast_plans(bot, kim):
    before = await kim.seated()
    await smart_setup(kim)
    await kim.click("helper")
    assert "manual" in await kim.click("elm/eve")
    assert "manual" not in await kim.click("Undo my picks")
    await kim.click("judge")
    await kim.click("elm/eve")
    await kim.click("Add a thinker")
    assert "mine" in await kim.fill("Type an id", {"Model id": "mine"})
    assert await kim.seated() == before
    await kim.click("Apply")

    await kim.click("Smart setup")
    assert (await kim.click("Budget: Free")).count("manual") == 2
    await kim.click("Apply")
    seated = await kim.seated()
    assert (seated["judge"], seated["thinker4"]) == ("elm/eve", "mine")
    assert seated["thinker1"].endswith(":free")
    await kim.click("Clear auto")
    assert {b.seat for b in (await kim.profile()).bindings} == {"judge", "thinker4"}


async def test_apply_seats_only_what_its_screen_showed(bot, kim):
    await smart_setup(kim)
    stale = kim.screen.buttons["Apply"]
    await kim.click("Budget: High")

    assert "has changed" in await kim.act(stale)
    assert not (await kim.profile()).bindings


async def test_a_custom_budget_says_which_dial_to_move(bot, kim):
    bot.provider.models["openrouter"] = bot.provider.models["openrouter"][:15]
    await smart_setup(kim)
    assert "Budget dial" in await kim.click("Budget: Free") and "Apply" not in kim.screen.buttons
    await kim.click("Budget: Custom")
    for bad in ("lots", "-1", "NaN", "1e99"):
        assert "positive number" in await kim.fill("Set the maximum", {"Dollars per run": bad})
    assert "Raise that maximum" in await kim.fill("Set the maximum", {"Dollars per run": "0.00001"})
    assert "Cost per run" in await kim.fill("Set the maximum", {"Dollars per run": "$0,02"})
    await kim.click("Apply")
    assert (await kim.profile()).settings().dials.max_cost == Decimal("0.02")
    assert "out of date" in await kim.act("plan_dial|m|advisor", "yes")


async def test_a_plan_keeps_to_the_providers_that_the_workspace_allows(bot, kim):
    await bot.council.keyring.add(kim.account, "gemini", "AIza" + "g" * 35)
    await bot.council.records.put(kim.member.workspace_account, Rules(providers=("gemini",)))

    plan = await smart_setup(kim)
    assert "your Gemini key" in plan and "OpenRouter" not in plan


async def test_the_advisors_call_costs_the_payer_but_is_no_question(bot, kim):
    helper = (await kim.seated())["helper"]
    bot.provider.script(helper, advice("cedar/cyd", "cedar/cyd-mini", "damson/dot-mini", "elm/eve"))
    await smart_setup(kim)
    plan = await kim.click("Turn the AI advisor on", "advisor proposed")
    await kim.act("plan_advisor|m|on")
    assert await smart_setup(kim) == plan and "Advised" in plan

    [call] = bot.provider.calls
    assert call.key == MEMBER_KEY and "damson/dot-mini" in call.prompt
    store, now = bot.council.store, datetime.now(UTC)
    [(questions, spent)] = (
        await store.runs.used([daily_ledger(kim.account, None, now.timestamp())])
    ).values()
    usage = await store.usage.report(
        member=kim.account, payer=None, since=now.date(), until=now.date()
    )
    assert (questions, usage.total.questions, usage.total.calls) == (0, 0, 1)
    assert usage.total.cost == spent > 0
    assert not (await store.search.of_member(kim.account, limit=5)).found
    assert not await store.runs.undelivered([bot.chat.name])

    await kim.click("Apply")
    assert (await kim.seated())["judge"] == "cedar/cyd"
    await kim.click("Smart setup", "Cost per run")
    assert "advisor proposed" not in await kim.click("Re-roll")
    assert len(bot.provider.calls) == 2


async def test_bad_advice_falls_back_to_councils_own_plan(bot, kim):
    own_plan = (await smart_setup(kim)).partition("thinker1")[2]
    helper = (await kim.seated())["helper"]
    for reply, cause in [
        (advice("alder/ada-max", "cedar/cyd", "damson/dot", "elm/eve"), "do not allow"),
        (Say("I would go for the big ones {"), "not a plan"),
        (Refuse(402), "did not answer"),
    ]:
        bot.provider.script(helper, reply)
        plan = await kim.click("Turn the AI advisor on", "own plan instead")
        assert cause in plan and plan.endswith(own_plan)
        await kim.click("Turn the AI advisor off")

    calls = len(bot.provider.calls)
    await bot.council.records.put(kim.account, Preferences(caps=Caps(daily=Decimal("0.000001"))))
    assert "daily cap" in await kim.click("Turn the AI advisor on", "own plan instead")
    assert len(bot.provider.calls) == calls
