from decimal import Decimal
from itertools import product

import pytest

from engine.errors import CouncilError
from engine.planner import Advice, Pick, advice_options, check_advice, propose
from engine.seats import Dials, Target
from tests.engine.planner.plans import line_up, models, row, thinkers

TRIO = "alder/ada birch/bob cedar/cyd"


def advice(judge, names):
    picks = [Pick(provider="openrouter", model=name) for name in names.split()]
    why = "Knows\n its  stuff. " * 50
    return Advice(
        judge=judge and Pick(provider="openrouter", model=judge, reason=why), thinkers=picks
    )


async def test_good_advice_becomes_a_plan_with_one_line_reasons(catalog, loaded):
    plan = check_advice(catalog, [await loaded()], Dials(), advice("alder/ada", TRIO))

    assert line_up(plan) == ("alder/ada", *TRIO.split())
    assert row(plan, "judge").reason.startswith("Knows its stuff. Knows")
    assert len(row(plan, "judge").reason) <= 120
    assert "Knows" not in row(plan, "thinker1").reason
    assert row(plan, "helper").info.reasons is False


@pytest.mark.parametrize(
    ("dials", "judge", "names", "fault"),
    [
        (Dials(), "alder/ada-max", TRIO, "do not allow"),
        (Dials(), "made/up", TRIO, "do not allow"),
        (Dials(), "alder/ada", "alder/ada birch/bob fir/fay:free", "do not allow"),
        (Dials(), None, TRIO, "no judge"),
        (Dials(), "alder/ada", "alder/ada birch/bob", "number of thinkers"),
        (Dials(), "cedar/cyd", TRIO, "strongest"),
        (Dials(), "alder/ada", "alder/ada birch/bob birch/bob", "twice"),
        (Dials(reasoning="advanced"), "damson/dot", TRIO, "does not reason"),
        (Dials(reasoning="maximum"), "alder/ada", "alder/ada damson/dot elm/eve", "too few"),
        (Dials(budget="custom", max_cost=Decimal("0.01")), "alder/ada", TRIO, "costs more"),
        (Dials(budget="free"), "fir/fay:free", "fir/fay:free gum/gus:free", "quotas"),
    ],
)
async def test_advice_is_held_to_the_rules(catalog, loaded, dials, judge, names, fault):
    keys = [await loaded(), await loaded("groq", free_tier=True)]
    with pytest.raises(CouncilError, match=fault):
        check_advice(catalog, keys, dials, advice(judge, names))


async def test_the_planners_own_plans_pass_the_check(catalog, loaded):
    keys = [await loaded(), await loaded("groq", free_tier=True), await loaded("deepseek")]
    pins = ({}, {"thinker2": Target(provider="openrouter", model="damson/dot")})
    budgets = ("free", "low", "medium", "high", "custom")
    for budget, reasoning, pinned in product(budgets, ("standard", "advanced", "maximum"), pins):
        dials = Dials(budget=budget, reasoning=reasoning, max_cost=Decimal("0.1"))
        plan = propose(catalog, keys, dials, pinned=pinned)
        judge, *picks = (
            Pick(provider=seat.target.provider, model=seat.target.model)
            for seat in (row(plan, "judge"), *thinkers(plan))
            if not seat.is_pinned
        )
        options = advice_options(catalog, keys, dials, pinned=pinned)

        assert options.fewest_thinkers <= len(picks) <= options.most_thinkers
        assert judge.model in {model.id for model in options.models}
        given = Advice(judge=judge, thinkers=picks)
        checked = check_advice(catalog, keys, dials, given, pinned=pinned)
        assert (models(checked), checked.estimate) == (models(plan), plan.estimate)
