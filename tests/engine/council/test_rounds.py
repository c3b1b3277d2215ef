"""Critique rounds, Supercharge, creative mode, angles and web search."""

import json
import re

import pytest

from engine.errors import Refused
from tests.standins.provider import Say


def critique(revision, changed="yes", remark="A is vague."):
    return Say(
        f"<council-critique>{remark}</council-critique><council-changed>{changed}"
        f"</council-changed><council-revision>{revision}</council-revision>"
    )


@pytest.fixture(autouse=True)
async def _seated(engine):
    await engine.seat()
    await engine.set_seat("categorizer", "cat")


async def test_each_critic_reads_the_others_blind_and_the_judge_reads_revisions(engine, provider):
    for name in ("ada", "bob", "cy"):
        provider.script(name, Say(f"first of {name[::-1]}"), critique(f"second of {name[::-1]}"))

    run = await engine.ask(options={"rounds": 1})

    prompt = engine.calls_to("bob")[1].prompt
    assert sorted(re.findall(r'label="[AB]">\nfirst of (\w+)', prompt)) == ["ada", "yc"]
    assert "thinker" not in prompt and "<council-own-draft>\nfirst of bob" in prompt
    judged = engine.calls_to("judy")[0].prompt
    assert judged.count("second of") == 3 and "first of" not in judged and "vague" not in judged
    assert [draft.critique for draft in run.drafts] == ["A is vague."] * 3


async def test_rounds_end_early_and_a_failed_or_untidy_critic_keeps_its_draft(engine, provider):
    provider.script("ada", Say("queue"), critique("queue, reworded", changed="No."))
    provider.script("bob", Say("cron"), "status=400")
    provider.script("cy", Say("both"), Say("I ignore the form."))

    run = await engine.ask(options={"rounds": 5})

    assert [draft.text for draft in run.drafts] == ["queue, reworded", "cron", "both"]
    assert (run.status, len(provider.calls)) == ("answered", 7)
    assert "nobody changed position" in run.notes[-1] and "thinker2 failed" in run.notes[0]


@pytest.mark.parametrize(("seats", "calls"), [(("judge",), 8), (("thinkers",), 16)])
async def test_supercharge_makes_four_different_attempts_and_a_merge(
    engine, provider, seats, calls
):
    run = await engine.ask(options={"supercharge": seats})

    *attempts, merge = engine.calls_to("judy" if seats == ("judge",) else "ada")
    assert len({attempt.prompt for attempt in attempts}) == 4
    assert not any("VERDICT-JSON" in attempt.prompt for attempt in attempts)
    assert merge.prompt.count("<council-attempt ") == 4
    assert len(run.calls) == run.plan.estimate.calls == calls and run.status == "answered"


async def test_supercharging_an_empty_seat_is_refused(engine):
    with pytest.raises(Refused, match="thinker1, thinker2, thinker3, judge"):
        await engine.ask(options={"supercharge": ("gemini",)})


async def test_creative_changes_only_the_prompts(engine):
    await engine.ask()
    await engine.ask(options={"creative": True})

    plain, creative = engine.calls_to("ada")
    assert "unusual ideas" in creative.prompt and "unusual" not in plain.prompt
    assert plain.body | {"messages": []} == creative.body | {"messages": []}


async def test_the_categorizer_fills_only_the_angles_that_nobody_chose(engine, provider):
    await engine.set_seat("thinker2", "bob", specialty="security")
    said = {"title": "Queue or cron", "tags": ["jobs", "ops"], "angles": ["latency", "on-call"]}
    provider.script("cat", Say(f"Sure!\n```json\n{json.dumps(said)}\n```"))

    plain = await engine.ask()
    assert not engine.calls_to("cat") and len({d.specialty for d in plain.drafts}) == 3
    run = await engine.ask(options={"categorize": True})

    assert [draft.specialty for draft in run.drafts] == ["latency", "security", "on-call"]
    assert "on-call" in engine.calls_to("cy")[1].prompt
    assert (run.title, run.tags) == ("Queue or cron", ("jobs", "ops"))


@pytest.mark.parametrize(
    "reply",
    ["status=400", Say("Use cron."), Say('{"title": 3, "angles": "x", "tags": [{}]}'), None],
)
async def test_a_failed_untidy_or_slow_categorizer_changes_nothing(engine, provider, reply):
    if reply:
        provider.script("cat", reply)
    else:
        await engine.start(COUNCIL_STRAGGLER_SECONDS="0.3")
        provider.hold("cat")

    run = await engine.ask(options={"categorize": True})

    assert [d.specialty for d in run.drafts] == [seat.specialty for seat in run.plan.thinkers]
    assert (run.title, run.tags) == ("", ()) and run.answer


async def test_web_sources_reach_the_judge(engine, provider):
    provider.script("ada", Say("See this.", sources=[("https://example.com/q", "Queues")]))

    await engine.ask()
    run = await engine.ask(options={"web_search": True})

    without, searching = engine.calls_to("ada")
    assert searching.body.keys() - without.body.keys()
    assert "Queues: https://example.com/q" in engine.calls_to("judy")[1].prompt
    assert [source.url for source in run.sources] == ["https://example.com/q"]


async def test_a_follow_up_keeps_the_council_that_its_asker_named(engine):
    await engine.seat("dee", "eve", judge="jim", council="deep")

    first = await engine.ask(council="deep")
    second = await engine.ask("Why?", parent_id=first.id)
    third = await engine.ask("And?", parent_id=second.id, council="")
    fourth = await engine.ask("So?", parent_id=third.id)

    assert [run.plan.council for run in (second, third, fourth)] == ["deep", "", ""]
