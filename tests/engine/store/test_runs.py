import asyncio
from decimal import Decimal

import pytest
from sqlalchemy import select, update

from engine.plan import Attachment
from engine.store.ledger import Allowance, Overdrawn
from engine.store.opening import open_store
from engine.store.schema import texts
from engine.store.vault import Damaged
from tests.engine.store.stored import OWNER, asking, execute, finish, planning
from tests.samples import PLACE, new_run, sample_call, sample_run

CENT = Decimal("0.01")


async def test_a_run_loads_as_it_was_saved(store):
    picture = Attachment(name="a.png", image=bytes(range(256)), media_type="image/png")
    run = await finish(store, asking(sample_run(text="nul \0, 你好 🙂"), attachments=(picture,)))
    assert await store.runs.load(run.id) == run
    assert await store.runs.load("unknown") is None


async def test_inherited_drafts_are_recorded_with_the_run(store):
    run = new_run(calls=[sample_call(0, inherited=True)])
    await store.runs.open(run, OWNER)
    assert await store.runs.load(run.id) == run


async def test_text_opens_only_in_its_own_row(store):
    mine, theirs = await finish(store), await finish(store)
    copied = select(texts.c.progress).where(texts.c.run_id == theirs.id)
    [(sealed,)] = await store.database.rows(copied)
    await execute(store, update(texts).where(texts.c.run_id == mine.id).values(progress=sealed))
    with pytest.raises(Damaged):
        await store.runs.load(mine.id)


async def test_one_trigger_starts_one_run_across_processes(config, store):
    async with open_store(config) as second:
        for trigger in "abcde":
            opened = await asyncio.gather(
                *(
                    s.runs.open(asking(new_run(), trigger=trigger), OWNER)
                    for s in [store, second] * 2
                )
            )
            assert sorted(opened) == [False, False, False, True]


async def test_only_the_owner_writes_and_never_after_the_end(store):
    run = new_run()
    await store.runs.open(run, OWNER)
    ended = sample_run(id=run.id, created_at=run.created_at)

    saved = await asyncio.gather(
        store.runs.save(ended.model_copy(update={"answer": "intruder"}), "another", []),
        store.runs.save(ended, OWNER, ended.calls),
        store.runs.save(run, OWNER, []),
    )
    assert saved == [False, True, False]
    assert not await store.runs.save(run, OWNER, [])
    assert await store.runs.load(run.id) == ended


@pytest.mark.parametrize("cap", [{"questions": 8}, {"dollars": Decimal("0.075")}], ids=str)
async def test_200_questions_at_once_never_pass_a_nearly_spent_cap(config, store, cap):
    allowances = [Allowance("month", **cap), Allowance("day")]
    await finish(store, allowances=allowances)

    async with open_store(config) as second:
        results = await asyncio.gather(
            *(
                each.runs.open(planning(new_run(), ceiling=CENT), OWNER, allowances[::order])
                for each, order in [(store, 1), (second, -1)] * 100
            )
        )
    assert results.count(True) == 7
    assert sum(isinstance(result, Overdrawn) for result in results) == 193
    assert await store.runs.used(["month", "day"]) == dict.fromkeys(
        ["month", "day"], (8, Decimal("0.074"))
    )


async def test_a_reservation_settles_to_the_charge_of_the_calls_made(store):
    unknown = sample_call(1, cost=None, charge=Decimal("0.003"))
    unpaid = [sample_call(2, inherited=True), sample_call(3, sent=False)]
    for ledger, calls in {"some": [unknown, *unpaid], "none": unpaid}.items():
        await finish(store, planning(sample_run(calls=calls), ceiling=CENT), [Allowance(ledger)])

    assert await store.runs.used(["some", "none", "new"]) == {
        "some": (1, Decimal("0.003")),
        "none": (0, 0),
        "new": (0, 0),
    }


async def test_history_is_the_latest_ended_turns_in_order(store):
    for turn in range(1, 6):
        await finish(store, conversation="c", created_at=turn, text=f"turn {turn}")
    await finish(store, conversation="c", created_at=3.1, status="refused")
    await finish(store, conversation="elsewhere", created_at=3.2)
    await store.runs.open(new_run(conversation="c", created_at=3.3), OWNER)

    turns = await store.runs.history("c", before=5, limit=3)
    assert [turn.question for turn in turns] == ["turn 2", "turn 3", "turn 4"]


async def test_a_run_moves_into_its_thread_and_is_undelivered_until_told(store):
    run, thread = new_run(), PLACE.model_copy(update={"thread": "1.2"})
    await store.runs.open(run, OWNER)
    await store.runs.save_reply(run.id, {"parts": ["1.3"]}, place=thread)

    assert await store.runs.reply_state(run.id) == {"parts": ["1.3"]}
    assert (await store.runs.latest_at(thread), await store.runs.latest_at(PLACE)) == (run.id, None)
    assert await store.runs.open_at(thread) == await store.runs.undelivered(["slack"]) == [run.id]
    assert await store.runs.undelivered(["discord"]) == []
    await store.runs.save_reply(run.id, {}, delivered=True)
    assert await store.runs.undelivered(["slack"]) == []
