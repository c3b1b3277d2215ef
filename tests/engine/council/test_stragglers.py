"""Silence: who is waited for, and who is not."""

import asyncio
import time

import pytest

from engine.config import Patience
from engine.council.silence import Silences
from engine.people import OPERATOR
from engine.plan import Attachment, Route
from engine.seats import Target

PATIENCE = 0.4


@pytest.fixture(autouse=True)
async def impatient(engine):
    await engine.start(COUNCIL_STRAGGLER_SECONDS=str(PATIENCE))
    await engine.seat()


async def test_with_enough_drafts_in_a_silent_seat_is_dropped(engine, provider):
    provider.hold("cy", after=2)
    run = await engine.ask()

    assert run.status == "degraded" and run.detours == ["without thinker3 (went silent)"]
    assert len(engine.calls_to("cy")) == 1 and "cy0001" not in engine.calls_to("judy")[0].prompt
    await provider.until(lambda: not provider.open_calls)


async def test_without_enough_drafts_a_silent_seat_is_retried_once(engine, provider):
    provider.script("bob", "stall=1")
    provider.script("cy", "status=404")
    run = await engine.ask()

    assert len(engine.calls_to("bob")) == 2
    assert "judy0000" in run.answer and "Only thinker1" in run.warning


@pytest.mark.parametrize("work", [f"think={PATIENCE * 3}", f"tokens=60~tps={20 / PATIENCE}"])
async def test_a_seat_that_reasons_or_writes_is_waited_for(engine, provider, work):
    provider.script("cy", work)

    assert (await engine.ask()).status == "answered"


async def test_a_standstill_of_the_bot_is_not_a_seats_silence(engine, provider):
    provider.hold("cy", after=2)
    feed = await engine.begin()

    await feed.until(lambda run: len(run.finished_drafts) == 2)
    time.sleep(PATIENCE * 1.5)
    provider.release("cy")

    assert (await engine.end(feed)).status == "answered"


async def test_a_local_model_that_is_loading_is_waited_for(engine, provider):
    await engine.start(OLLAMA_BASE_URL=provider.base_url("ollama"))
    await engine.set_seat("thinker3", "cy", provider="ollama")
    provider.hold("cy")
    feed = await engine.begin()

    await feed.until(lambda run: len(run.finished_drafts) == 2)
    await asyncio.sleep(PATIENCE * 2)
    provider.release("cy")

    assert (await engine.end(feed)).status == "answered"


@pytest.mark.parametrize(("secret", "status"), [("", "answered"), ("gateway-key", "degraded")])
async def test_a_nearby_server_is_waited_for_unless_it_is_a_gateway(
    engine, provider, secret, status
):
    await engine.council.keyring.add(
        OPERATOR, "custom", secret, base_url=provider.base_url("custom")
    )
    await engine.set_seat("thinker3", f"cy~ttft={PATIENCE * 3}", provider="custom")

    assert (await engine.ask()).status == status


class OneGpu:
    """An Ollama that loads one model at a time, slowly, and tells only that one's window."""

    def __init__(self, provider):
        self._provider, self._gpu = provider, asyncio.Lock()

    async def load(self, body):
        async with self._gpu:
            self._provider.pages["/ollama/api/ps"] = {"models": []}
            await asyncio.sleep(0.6)
            loaded = {"name": body["model"], "context_length": 4096}
            self._provider.pages["/ollama/api/ps"] = {"models": [loaded]}
        return {"done": True}


@pytest.mark.parametrize("tells_its_window", [True, False])
async def test_a_long_file_is_never_cut_in_silence_by_an_ollama_that_loads_slowly(
    engine, provider, monkeypatch, tells_its_window
):
    monkeypatch.setattr("engine.providers.http.WHOLE_REPLY_SECONDS", 0.5)
    if tells_its_window:
        provider.pages["/ollama/api/generate"] = OneGpu(provider).load
    await engine.start(OLLAMA_BASE_URL=provider.base_url("ollama"))
    await engine.seat("ada", "bob", "cyd", judge="jun", provider="ollama")
    run = await engine.ask(attachments=(Attachment(name="contract", text="Clause. " * 5000),))

    told = "To fit its window" if tells_its_window else "may have cut"
    assert run.status == "answered" and sum(told in note for note in run.notes) == 4


@pytest.mark.parametrize("fault", ["stall=0", "stall=5", "cut=5", "status=404", "status=503"])
async def test_a_stand_in_replaces_a_failed_judge_and_no_draft_is_paid_twice(
    engine, provider, fault
):
    provider.script("judy", fault)
    run = await engine.ask()

    assert run.status == "degraded" and "stand-in (ada)" in run.warning
    assert run.answer.split() == [f"ada{n:04d}" for n in range(40)]
    assert "judge: stand-in ada" in run.detours
    assert [len(engine.calls_to(model)) for model in ("ada", "bob", "cy")] == [2, 1, 1]


async def test_the_judges_fallback_comes_before_any_thinker(engine, provider):
    await engine.set_seat("judge", "judy", fallback=Target(provider="openrouter", model="fay"))
    provider.script("judy", "stall=3")

    assert (await engine.ask()).answer.startswith("fay0000")


def test_patience_follows_a_models_own_history():
    route = Route(provider="groq", model="slow", key_id="k", max_tokens=1)
    past = [("groq", "slow", 8), ("groq", "slow", 9), ("groq", "slow", 90), ("groq", "quick", 1)]
    silences = Silences(Patience(), past)

    def patience(*, has_written=False, **changes):
        return silences.overdue_after(route.model_copy(update=changes), 0, has_written)

    assert (patience(), patience(model="quick"), patience(model="new")) == (36, 10, 10)
    assert patience(model="quick", thinks_in_silence=True) == 600
    assert patience(model="quick", thinks_in_silence=True, has_written=True) == 10
