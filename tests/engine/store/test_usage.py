import asyncio
from datetime import UTC, date, datetime
from decimal import Decimal

from engine.people import THE_OPERATOR, THE_TERMINAL
from engine.store import erasure
from engine.store.opening import open_store
from engine.store.usage import Totals
from tests.engine.store.stored import MEMBER, OTHER, OWNER, finish, planning
from tests.samples import MODELS, PLACE, new_run, sample_call, sample_run

GEMINI, DEEPSEEK, GPTOSS, JUDGE = (f"openrouter/{model}" for model in MODELS.values())
FIRST, SECOND = date(2026, 3, 1), date(2026, 3, 2)
MIDNIGHT = datetime(2026, 3, 2, tzinfo=UTC).timestamp()


async def test_a_report_adds_up_what_was_really_called(store):
    assert (await store.usage.report()).total == Totals()
    await finish(store)
    calls = [
        sample_call(1, state="failed", cost=None, usage=None),
        sample_call(2, "deepseek", inherited=True),
        sample_call(3, "gptoss", state="failed", sent=False),
    ]
    await finish(store, calls=calls, status="failed", first_word_at=None, verdict=None)
    await finish(store, calls=[], status="refused")

    report = await store.usage.report(member=MEMBER)
    total, models = report.total, report.by_model
    assert (total.questions, total.unanswered, total.calls, total.failures) == (2, 1, 5, 1)
    assert (total.cost, total.unknown_costs) == (Decimal("0.004"), 1)
    assert (total.input_tokens, total.output_tokens, total.latency) == (800, 1600, 5)
    assert report.by_member == {MEMBER: total}
    assert report.by_channel == {"C1": total}
    assert {name: (m.calls, m.drafts, m.drafts_used, m.latency) for name, m in models.items()} == {
        GEMINI: (2, 1, 1, 4),
        DEEPSEEK: (1, 1, 1, 4),
        GPTOSS: (1, 1, 0, 4),
        JUDGE: (1, 0, 0, 4),
    }


async def test_a_report_holds_only_its_own_scope(store):
    elsewhere = PLACE.model_copy(update={"workspace": "slack:T2", "channel": "C2"})
    await finish(store, created_at=MIDNIGHT - 1)
    await finish(store, created_at=MIDNIGHT, place=elsewhere)
    await finish(store, created_at=MIDNIGHT, place=THE_TERMINAL, asker=THE_OPERATOR)
    for _ in range(2):
        shared = planning(sample_run(created_at=MIDNIGHT, asker=OTHER), payer_kind="workspace")
        await finish(store, shared)

    async def questions(facet, **scope):
        rows = getattr(await store.usage.report(**scope), facet)
        return [(name, totals.questions) for name, totals in rows.items()]

    assert await questions("by_day") == [(FIRST, 1), (SECOND, 4)]
    assert await questions("by_day", until=FIRST) == [(FIRST, 1)]
    assert await questions("by_day", since=SECOND, member=MEMBER) == [(SECOND, 1)]
    assert await questions("by_member", workspace="slack:T1") == [(OTHER.member, 2), (MEMBER, 1)]
    assert await questions("by_member", workspace="slack:T1", payer="member") == [(MEMBER, 1)]
    assert await questions("by_channel", member=MEMBER, workspace="slack:T2") == [("C2", 1)]
    assert await questions("by_channel", payer="operator") == [("", 1)]


async def test_runs_that_end_at_once_in_two_processes_all_count(config, store):
    async with open_store(config) as second:
        await asyncio.gather(*(finish(each) for each in [store, second] * 20))
    assert (await store.usage.report()).total.cost == Decimal("0.16")


async def test_each_person_has_one_vote_and_it_outlives_the_text(store):
    run, still_open = await finish(store), new_run()
    await store.runs.open(still_open, OWNER)
    for member, up in [("a", True), ("a", True), ("b", True), ("b", False), ("c", True)]:
        assert await store.usage.rate(run.id, member, up)
    assert not await store.usage.rate(still_open.id, "a", True)

    report = await store.usage.report()
    assert (report.total.up, report.total.down) == (2, 1)
    votes = {name: (totals.up, totals.down) for name, totals in report.by_model.items()}
    assert votes == {GEMINI: (2, 1), DEEPSEEK: (2, 1), JUDGE: (2, 1), GPTOSS: (0, 0)}

    await store.erasure.erase(erasure.of_run(run.id))
    assert not await store.usage.rate(run.id, "a", True)
    assert await store.usage.report() == report
