"""Fallbacks, free tiers, rests and Boost."""

import time

import pytest

from engine.errors import CouncilError, NotFunded
from engine.people import OPERATOR
from engine.seats import Boost, Target
from engine.wording import clock
from tests.standins.provider import Refuse

BUSY = Refuse(429, {"error": {"metadata": {"raw": "temporarily rate-limited upstream"}}})
CROWDED = Refuse(402, {"error": {"metadata": {"reason": "in_flight_budget_exhausted"}}})


def daily_cap(reset):
    metadata = {"headers": {"X-RateLimit-Reset": str(int(reset * 1000))}}
    return Refuse(429, {"error": {"message": "free-models-per-day", "metadata": metadata}})


@pytest.fixture(autouse=True)
async def seated(engine):
    await engine.seat()


async def seat_free_models(engine):
    await engine.seat("x/ada:free", "x/bob:free", judge="x/judy:free")
    await engine.council.seating.clear(OPERATOR, "thinker3")


@pytest.mark.parametrize("status", [402, 404, 503])
async def test_a_fallback_serves_when_the_seats_model_cannot(engine, provider, status):
    await engine.start(LMSTUDIO_BASE_URL=provider.base_url("lmstudio"))
    await engine.set_seat("thinker1", "ada", fallback=Target(provider="lmstudio", model="home"))
    provider.script("ada", f"status={status}")
    run = await engine.ask()

    assert run.status == "answered" and run.detours == ["thinker1: fallback home"]
    assert [(call.provider, call.key) for call in engine.calls_to("home")] == [("lmstudio", "")]


async def test_a_balance_too_small_for_one_model_still_runs_others_on_that_key(engine, provider):
    await engine.set_seat("thinker1", "ada", fallback=Target(provider="openrouter", model="x:free"))
    provider.script("ada", "status=402")
    provider.script("judy", "status=402")
    run = await engine.ask()

    assert run.detours == ["thinker1: fallback x:free", "judge: stand-in bob"]


async def test_an_overdrawn_account_tries_no_other_free_model(engine, provider):
    await seat_free_models(engine)
    provider.script("*", "status=402")

    assert (await engine.ask()).status == "failed" and len(provider.calls) == 2


@pytest.mark.parametrize("model", ["cy", "judy"])
async def test_one_seats_spent_quota_gives_its_reset_time(engine, provider, model):
    provider.script(model, "status=429~retry_after=7200")
    run = await engine.ask()

    (cooldown,) = (await engine.council.profiles.of(OPERATOR)).troubles.cooldowns.values()
    assert run.status == "degraded" and clock(cooldown.until) in run.notes[-1]


async def test_a_local_judge_never_moves_to_the_cloud(engine, provider):
    await engine.start(OLLAMA_BASE_URL=provider.base_url("ollama"))
    await engine.set_seat("judge", "judy", provider="ollama")
    provider.script("judy", "status=404")
    run = await engine.ask()

    assert "most complete draft" in run.warning and len(provider.calls) == 4


async def test_a_free_judge_never_moves_to_a_paid_model(engine, provider):
    await engine.set_seat("judge", "x/judy:free")
    provider.script("*", lambda call: "status=404" if "free" in call.model else "")
    run = await engine.ask()

    assert "most complete draft" in run.warning
    assert all("free" in call.model for call in provider.calls[3:])


async def test_a_busy_free_model_gives_way_to_others_and_then_the_router(engine, provider):
    await seat_free_models(engine)
    spared = ("x/bob:free", "x/judy:free", "openrouter/free")
    provider.script("*", lambda call: "" if call.model in spared else BUSY)
    run = await engine.ask()

    tried = [call.via for call in run.calls if call.seat == "thinker1"]
    assert tried == ["own", "free model", "free model", "free router"]
    assert run.status == "answered"


async def test_each_free_step_can_be_switched_off(engine, provider):
    await seat_free_models(engine)
    off = {"other_free_models": False, "free_router": False}
    await engine.council.seating.change(OPERATOR, "", lambda c: c.model_copy(update=off))
    provider.script("x/ada:free", "status=429~retry_after=600")
    await engine.ask()

    assert sorted(call.model for call in provider.calls) == [
        "x/ada:free",
        "x/bob:free",
        "x/judy:free",
    ]


async def test_the_daily_cap_stops_all_free_calls_until_its_reset_across_restarts(engine, provider):
    await seat_free_models(engine)
    reset = time.time() + 7200
    provider.script("*", daily_cap(reset))
    first = await engine.ask()
    await engine.start()
    second = await engine.ask()

    assert len(provider.calls) <= 2
    for run in (first, second):
        assert run.status == "failed" and run.retry_at == pytest.approx(reset, abs=30)
        assert "limit for free models" in run.notes[0] and "reset at" in run.notes[-1]


async def test_a_short_rate_limit_is_waited_out_visibly(engine, provider):
    provider.script("*", *["status=429~retry_after=0.3"] * 3, "")
    feed = await engine.begin()

    waiting = await feed.until(lambda run: run.waiting or run.has_ended)
    assert "rate limited" in waiting.waiting
    assert (await engine.end(feed)).status == "answered"


async def test_a_small_balance_runs_fewer_calls_at_once(engine, provider):
    provider.script("*", lambda call: CROWDED if len(provider.open_calls) > 1 else "ttft=0.05")
    run = await engine.ask()

    assert run.status == "answered" and "fewer calls at once" in run.detours


async def test_a_balance_too_small_for_one_call_is_not_hammered(engine, provider):
    provider.script("*", CROWDED)

    assert (await engine.ask()).status == "failed"
    assert len(provider.calls) <= 12


async def test_a_seat_that_keeps_failing_rests_and_its_owner_hears_once(engine, provider):
    provider.script("cy", "status=404")
    for _ in range(5):
        run = await engine.ask(options={"memory": False})

    assert len(engine.calls_to("cy")) == 3 and "thinker3: resting" in run.detours
    (notice,) = await engine.council.outbox.waiting()
    assert notice.to == OPERATOR and "cy" in notice.text and "retired" in notice.text


async def test_a_rested_seat_is_probed_later(engine, provider):
    await engine.start(COUNCIL_REST_SECONDS="0.001")
    provider.script("cy", *["status=404"] * 4, "")
    runs = [await engine.ask() for _ in range(5)]

    assert runs[-1].status == "answered"
    assert len(await engine.council.outbox.waiting()) == 1
    assert not (await engine.council.profiles.of(OPERATOR)).troubles.strikes


async def boost(engine, **fields):
    target = Target(provider="openrouter", model="max")
    await engine.council.records.put(OPERATOR, Boost(target=target, **fields))


async def boosts_left(engine):
    return (await engine.council.records.get(OPERATOR, Boost)).calls_left


async def test_a_boost_lasts_for_its_calls(engine):
    await boost(engine, calls_left=5)
    await engine.ask()
    await engine.ask()

    assert len(engine.calls_to("max")) == 5 and await boosts_left(engine) == 0


async def test_a_boost_for_one_question_ends_with_it(engine):
    await boost(engine, one_question=True)
    await engine.ask()
    await engine.ask()

    assert len(engine.calls_to("max")) == 4


async def test_a_failed_boost_falls_back_and_uses_no_count(engine, provider):
    await boost(engine, calls_left=1, seats=("judge",))
    provider.script("max", "status=402")
    run = await engine.ask()

    assert run.answer.startswith("judy") and run.detours == ["judge: boost failed"]
    assert await boosts_left(engine) == 1


async def test_supercharge_takes_the_boost_five_times_and_counts_once(engine):
    await boost(engine, calls_left=2, seats=("judge",))
    await engine.ask(options={"supercharge": ("judge",)})

    assert len(engine.calls_to("max")) == 5 and await boosts_left(engine) == 1


async def test_hosted_mode_reaches_nothing_but_openrouter(engine, provider):
    await engine.start(OLLAMA_BASE_URL=provider.base_url("ollama"))
    await engine.set_seat("thinker1", "ada", fallback=Target(provider="ollama", model="home"))
    await engine.set_seat("thinker3", "cy", provider="ollama")
    await engine.start(COUNCIL_MODE="hosted")
    provider.script("ada", "status=404")
    await engine.ask()

    assert {call.provider for call in provider.calls} == {"openrouter"}
    with pytest.raises(CouncilError, match="OpenRouter only"):
        await engine.council.keyring.add(OPERATOR, "ollama", "")
    await engine.start(OPENROUTER_API_KEY="")
    with pytest.raises(NotFunded):
        await engine.ask()
