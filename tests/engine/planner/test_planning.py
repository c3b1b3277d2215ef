from decimal import Decimal
from itertools import product

import pytest

from engine.catalog.effort import choose_effort, output_cap, will_reason
from engine.errors import CouncilError
from engine.planner import default_council, propose, ready_dials
from engine.providers.table import PROVIDERS
from engine.seats import Dials, Target
from tests.engine.planner.plans import line_up, models, row, thinkers
from tests.standins.provider import Refuse, openrouter_model

CLOUD = [provider.id for provider in PROVIDERS.values() if provider.default_model]
ROOM, DAILY_CAP = 4096, 2


def pin(model, provider="openrouter"):
    return Target(provider=provider, model=model)


@pytest.mark.parametrize("list_loads", [True, False])
async def test_each_provider_alone_has_an_affordable_default_council(
    server, catalog, loaded, list_loads
):
    for provider in CLOUD:
        if not list_loads:
            server.models[provider] = Refuse(500)
        key = await loaded(provider)
        plan = default_council(catalog, [key])
        seats = [*thinkers(plan), row(plan, "judge")]

        assert plan == propose(catalog, [key], Dials(budget="medium"))
        assert len(seats) == 4
        assert not any(catalog.is_retired(key, seat.target.model) for seat in plan.seats)
        # The stand-in's Sakana list has one model below a flagship's price.
        assert len(set(line_up(plan))) >= (1 if provider == "sakana" and list_loads else 2)
        upper = sum(
            seat.info.price.of(
                2000 + 3 * ROOM * (seat.seat == "judge"), output_cap(seat.info, None, ROOM)
            )
            for seat in seats
            if seat.info.price
        )
        assert 4 * upper <= DAILY_CAP, provider


async def test_any_mix_of_keys_and_dials_gives_a_lawful_plan_or_names_a_dial(catalog, loaded):
    holdings = [[await loaded(provider)] for provider in PROVIDERS]
    holdings += [[await loaded(p, free_tier=True)] for p in CLOUD if PROVIDERS[p].has_free_tier]
    holdings.append([key for keys in holdings for key in keys])
    budgets = ("free", "low", "medium", "high", "custom")
    planned = 0
    for keys, budget, reasoning in product(holdings, budgets, ("standard", "advanced", "maximum")):
        dials = Dials(budget=budget, reasoning=reasoning, max_cost=Decimal("0.3"))
        try:
            plan = propose(catalog, keys, dials)
        except CouncilError as error:
            assert " dial" in str(error)
            continue
        planned += 1
        assert {seat.target.provider for seat in plan.seats} <= {key.provider for key in keys}
        assert budget != "free" or all(seat.info.is_free for seat in plan.seats)
        for seat in plan.seats:
            role = "judge" if seat.seat == "judge" else "staff"
            thinks = will_reason(seat.info, choose_effort(seat.info, "auto", reasoning, role))
            assert seat.seat not in ("categorizer", "helper") or not thinks
            assert seat.seat != "judge" or reasoning == "standard" or thinks
    assert planned > 170


@pytest.mark.parametrize("provider", ["ollama", "lmstudio", "custom", "gemini", "openrouter"])
@pytest.mark.parametrize("names", [["ada"], ["ada", "bob", "cyd", "jun"]])
async def test_a_list_of_bare_ids_still_makes_a_council(server, catalog, loaded, provider, names):
    server.models[provider] = [{"id": name} for name in (*names, "nomic-embed-text")]
    plan = default_council(catalog, [await loaded(provider)])

    assert len(thinkers(plan)) >= 2
    assert set(line_up(plan)) == set(names[:3])
    assert plan.estimate.complete == PROVIDERS[provider].is_local


async def test_the_largest_local_model_judges_and_none_is_relayed(server, catalog, loaded):
    sizes = {"a:1b": "1.2B", "b:8b": "8.0B", "c:30b": "30.5B", "d:tiny": "135M", "relayed": "1T"}
    tags = [{"name": name, "details": {"parameter_size": size}} for name, size in sizes.items()]
    tags[-1]["remote_host"] = "https://ollama.com"
    tags[3]["capabilities"] = ["completion", "thinking"]
    server.pages["/ollama/api/tags"] = {"models": tags}
    server.models["ollama"] = [{"id": name} for name in sizes]
    keys = [await loaded("ollama")]

    assert line_up(default_council(catalog, keys)) == ("c:30b", "a:1b", "b:8b", "c:30b")
    assert models(propose(catalog, keys, Dials(budget="low", reasoning="advanced")))["judge"] == (
        "d:tiny"
    )


async def test_no_usable_key_or_model_means_no_default(server, catalog, loaded):
    server.models["ollama"] = []

    assert default_council(catalog, []) is None
    assert default_council(catalog, [await loaded(state="rejected")]) is None
    assert default_council(catalog, [await loaded("ollama")]) is None


async def test_the_default_is_kept_until_the_list_changes(server, catalog, loaded):
    key = await loaded()
    plan = default_council(catalog, [key])
    await catalog.models(key, refresh=True)
    assert default_council(catalog, [await loaded(secret="another member")]) is plan

    server.models["openrouter"].append(openrouter_model("acme/bargain", (0.1, 0.3), 70))
    await catalog.models(key, refresh=True)
    assert models(default_council(catalog, [key]))["judge"] == "acme/bargain"


async def test_free_keys_are_spread_across_their_quotas(catalog, loaded):
    keys = [await loaded(provider, free_tier=True) for provider in ("gemini", "groq", "openrouter")]
    plan = default_council(catalog, keys)

    assert ready_dials(catalog, keys).budget == "free"
    assert {seat.target.provider for seat in thinkers(plan)} == {"gemini", "groq", "openrouter"}
    assert len(set(line_up(plan))) == 4
    assert models(plan)["judge"] == "gemini-3.8-flash"
    assert models(default_council(catalog, keys[1:]))["judge"] == "fir/fay:free"


async def test_a_free_plan_stays_on_the_free_key(catalog, loaded):
    free = await loaded("gemini", free_tier=True, added_at=1)
    paid = await loaded("gemini", secret="a-paid-secret", added_at=2)

    for keys in ([free], [free, paid]):
        plan = propose(catalog, keys, Dials(budget="free"))
        assert {seat.target.key_id for seat in plan.seats} == {free.id}
    assert {seat.target.key_id for seat in default_council(catalog, [free, paid]).seats} == {
        paid.id
    }


async def test_a_built_in_seat_takes_only_its_own_default_model(catalog, loaded):
    keys = [await loaded("groq")]
    seats = models(default_council(catalog, keys))
    assert (seats["gptoss"], seats["thinker1"]) == ("openai/gpt-oss-120b", "qwen/qwen3.8-27b")

    seats = models(propose(catalog, keys, Dials(), pinned={"gptoss": pin("other", "groq")}))
    assert (seats["gptoss"], seats["thinker2"]) == ("other", "openai/gpt-oss-120b")


async def test_one_dear_model_is_not_crowded_out_by_unrated_ones(server, catalog, loaded):
    pricing = {"prompt": "0.0000001", "completion": "0.0000001"}
    server.models["groq"] += [{"id": f"small-{n}", "pricing": pricing} for n in range(5)]

    assert models(default_council(catalog, [await loaded("groq")]))["judge"] == "qwen/qwen3.8-27b"


async def test_quality_comes_first_and_vendors_second(server, catalog, loaded):
    ratings = {"a/one": 60, "a/two": 59, "b/near": 57, "c/far": 30, "a/three": 58, "d/coder": 70}
    server.models["openrouter"] = [openrouter_model(m, (1, 2), q) for m, q in ratings.items()]

    plan = default_council(catalog, [await loaded()])
    assert line_up(plan) == ("a/one", "a/one", "a/two", "b/near")


async def test_pinned_rows_are_kept_and_counted(catalog, loaded):
    keys = [await loaded()]
    pinned = {"thinker1": pin("damson/dot"), "judge": pin("alder/ada-max"), "helper": pin("x/y")}
    plan = propose(catalog, keys, Dials(reasoning="maximum"), pinned=pinned)

    assert {seat.seat: seat.target for seat in plan.seats if seat.is_pinned} == pinned
    assert [seat.info.reasons for seat in thinkers(plan)] == [False, True, True]
    assert plan.estimate.high > propose(catalog, keys, Dials(reasoning="maximum")).estimate.high
    with pytest.raises(CouncilError, match="picked by hand"):
        propose(catalog, keys, Dials(budget="custom", max_cost=Decimal("0.01")), pinned=pinned)

    three = {seat: pin("cedar/cyd") for seat in ("gemini", "thinker2", "thinker5")}
    assert len(thinkers(propose(catalog, keys, Dials(budget="low"), pinned=three))) == 3


async def test_re_rolls_start_over_when_they_run_out(catalog, loaded):
    keys = [await loaded("deepseek")]
    rolls = [line_up(propose(catalog, keys, Dials(), roll=roll)) for roll in range(4)]

    assert len(set(rolls)) == 3
    assert rolls[3] == rolls[0]


@pytest.mark.parametrize(
    ("provider", "free_tier", "dials", "advice"),
    [
        ("openai", False, Dials(budget="free"), "Budget dial to Low"),
        ("openrouter", True, Dials(budget="high"), "Budget dial to Free"),
        ("custom", False, Dials(reasoning="advanced"), "Reasoning dial to Standard"),
        ("custom", False, Dials(budget="custom", max_cost=1), "known price"),
        ("openai", False, Dials(budget="custom"), "needs a maximum"),
    ],
)
async def test_a_refusal_says_what_to_change(catalog, loaded, provider, free_tier, dials, advice):
    with pytest.raises(CouncilError, match=advice):
        propose(catalog, [await loaded(provider, free_tier=free_tier)], dials)
