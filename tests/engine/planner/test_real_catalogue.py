"""Every plan from OpenRouter's real list, checked against the raw entries."""

import random
from decimal import Decimal
from itertools import product

import pytest

from engine.errors import CouncilError
from engine.planner import default_council, propose
from engine.seats import Dials, Target
from tests.engine.catalog.fixtures import real_entries
from tests.engine.planner.plans import line_up, row, thinkers

BUDGETS = {"free": (2, 3), "low": (2,), "medium": (3,), "high": (4, 5), "custom": (2, 3, 4, 5)}
REASONING = ("standard", "advanced", "maximum")


def rate(entry):
    return Decimal(entry["pricing"]["prompt"]) + Decimal(entry["pricing"]["completion"])


def quality(entry):
    scores = entry.get("benchmarks", {}).get("artificial_analysis", {})
    return scores.get("intelligence_index") or 0


def reasons(entry):
    return "reasoning" in entry or "reasoning" in entry["supported_parameters"]


def is_eligible(entry):
    name = entry["id"]
    return (
        entry["architecture"]["output_modalities"] == ["text"]
        and not name.startswith(("~", "openrouter/"))
        and not any(word in name for word in (":batch", "guard", "safety"))
        and (entry["expiration_date"] or "9999") > "2026-08-18"
    )


def assert_obeys(plan, dials, entries):
    raw = {entry["id"]: entry for entry in entries}
    paid = sorted(rate(entry) for entry in entries if is_eligible(entry) and rate(entry) > 0)
    dearest = {"free": 0, "low": paid[len(paid) // 3], "medium": paid[len(paid) * 2 // 3]}
    for seat in plan.seats:
        entry = raw[seat.target.model]
        assert seat.reason
        if not seat.is_pinned:
            assert is_eligible(entry)
            assert rate(entry) <= dearest.get(dials.budget, paid[-1])
            assert (rate(entry) == 0) == (dials.budget == "free")

    drafting = [raw[seat.target.model] for seat in thinkers(plan)]
    chosen = [raw[seat.target.model] for seat in thinkers(plan) if not seat.is_pinned]
    judge = raw[row(plan, "judge").target.model]
    assert len(drafting) in BUDGETS[dials.budget]
    assert len({entry["id"] for entry in drafting}) == len(drafting)
    rivals = chosen if dials.reasoning == "standard" else filter(reasons, chosen)
    assert all(quality(judge) >= quality(entry) for entry in rivals)
    assert dials.reasoning == "standard" or reasons(judge)
    assert dials.reasoning != "maximum" or 2 * sum(map(reasons, drafting)) >= len(drafting)
    assert dials.budget != "custom" or plan.estimate.high <= dials.max_cost
    assert plan.estimate.calls == len(drafting) + 1
    assert plan.estimate.complete


@pytest.fixture
async def key(server, loaded):
    server.models["openrouter"] = real_entries()
    return await loaded()


async def test_every_setting_of_the_dials_and_its_re_rolls(server, catalog, key):
    entries = server.models["openrouter"]
    plain = {entry["id"] for entry in entries if not reasons(entry)}
    for budget, reasoning in product(BUDGETS, REASONING):
        dials = Dials(budget=budget, reasoning=reasoning, max_cost=Decimal("0.05"))
        plans = [propose(catalog, [key], dials, roll=roll) for roll in range(5)]

        assert len({line_up(plan) for plan in plans}) == 5
        assert plans[3] == propose(catalog, [key], dials, roll=3)
        for plan in plans:
            assert_obeys(plan, dials, entries)
            for seat in ("categorizer", "helper"):
                # Every free model can reason, so there it is one that is switched off.
                staff = row(plan, seat).info
                assert staff.id in plain or (budget == "free" and "none" in staff.efforts)


async def test_random_parts_of_the_list_with_random_pins(server, catalog, key):
    everything, chance = server.models["openrouter"], random.Random(7)
    for _ in range(6):
        server.models["openrouter"] = entries = chance.sample(everything, 250)
        await catalog.models(key, refresh=True)
        for budget, reasoning in product(BUDGETS, REASONING):
            most = Decimal(chance.randint(30, 500)) / 1000
            dials = Dials(budget=budget, reasoning=reasoning, max_cost=most)
            cheap = [entry["id"] for entry in entries if 0 < rate(entry) < Decimal("1e-6")]
            pin = Target(provider="openrouter", model=chance.choice(cheap))
            pinned = chance.choice([{}, {"thinker1": pin}, {"gemini": pin}, {"thinker4": pin}])

            plan = propose(catalog, [key], dials, pinned=pinned, roll=chance.randrange(3))
            assert_obeys(plan, dials, entries)
            assert {seat.seat: seat.target for seat in plan.seats if seat.is_pinned} == pinned


async def test_the_ready_plan_is_strong_varied_and_cheap(catalog, key):
    plan = default_council(catalog, [key])

    assert len({seat.info.vendor for seat in thinkers(plan)}) == 3
    assert min(seat.info.quality for seat in thinkers(plan)) > 50
    assert plan.estimate.high < Decimal("0.05")


async def test_a_maximum_that_nothing_fits_names_the_way_out(catalog, key):
    with pytest.raises(CouncilError, match=r"fits \$0\.00001 a run\. Raise that maximum"):
        propose(catalog, [key], Dials(budget="custom", max_cost=Decimal("0.00001")))
