from decimal import Decimal

from sqlalchemy import select

from engine.snapshot import Recalled
from engine.store import erasure
from engine.store.ledger import Allowance
from engine.store.schema import calls, records, texts
from tests.engine.store.stored import KEY, MEMBER, OTHER, OWNER, Note, asking, finish, on_disk
from tests.samples import PLACE, new_run, sample_run


async def test_each_selection_takes_its_own_runs(store):
    channel = PLACE.model_copy(update={"channel": "C2"})
    workspace = PLACE.model_copy(update={"workspace": "slack:T2"})
    await finish(store, asking(sample_run(id="a", created_at=1), message_id="1.5"))
    await finish(store, asking(sample_run(id="b", created_at=2, place=channel), message_id="1.5"))
    await finish(store, id="c", created_at=3, place=workspace)
    await finish(store, id="d", created_at=4, asker=OTHER)

    for selection, expected in [
        (erasure.of_run("b"), "b"),
        (erasure.of_message(PLACE, "1.5"), "a"),
        (erasure.of_member(MEMBER), "abc"),
        (erasure.of_member(MEMBER, "slack:T1"), "ab"),
        (erasure.of_workspace("slack:T1"), "abd"),
        (erasure.older_than(3), "ab"),
    ]:
        assert (await store.erasure.find(selection)).ended == list(expected)


async def test_erasing_keeps_the_trigger_and_resets_no_cap(store, monkeypatch):
    monkeypatch.setattr(erasure, "BATCH", 2)
    runs = [await finish(store, allowances=[Allowance("day")]) for _ in range(3)]
    kept = await finish(store, asker=OTHER)
    assert await store.runs.ids_of(MEMBER) == [run.id for run in runs]

    await store.erasure.erase(erasure.of_member(MEMBER))
    await store.runs.save_reply(runs[0].id, {"parts": ["late"]})

    assert [await store.runs.load(run.id) for run in [*runs, kept]] == [None, None, None, kept]
    assert await store.runs.ids_of(MEMBER) == []
    assert await store.runs.undelivered(["slack"]) == [kept.id]
    assert (
        await store.runs.open(asking(new_run(), trigger=runs[0].question.trigger), OWNER) is False
    )
    assert await store.runs.used(["day"]) == {"day": (3, Decimal("0.012"))}


async def test_copies_of_a_runs_text_go_with_it(store):
    first = await finish(store, text="A private matter")

    async def child(parent, relation):
        run = sample_run(asker=OTHER, conversation=first.id)
        return await finish(store, asking(run, parent_id=parent.id, relation=relation))

    deeper = await child(first, "deeper")
    retry, follow_up = await child(deeper, "retry"), await child(first, "follow up")
    recalling = await finish(store, recalled=(Recalled(run_id=first.id, title="A private matter"),))
    await store.records.put(first.conversation, Note(text="A summary"))
    await store.records.put(recalling.conversation, Note())
    assert await store.runs.load(recalling.id) == recalling

    erased = await store.erasure.erase(erasure.of_run(first.id))

    assert erased.ended == [first.id, deeper.id, retry.id]
    assert await store.runs.load(follow_up.id) == follow_up
    assert await store.records.everyone(Note) == [(recalling.conversation, Note())]
    assert (await store.runs.load(recalling.id)).recalled[0].title == "A deleted answer"


async def test_an_open_run_is_asked_to_stop_and_goes_at_the_next_sweep(store):
    run = new_run()
    await store.runs.open(run, OWNER)

    assert await store.erasure.erase(erasure.of_run(run.id)) == erasure.Selected([], [run.id])
    assert (await store.leases.held_by(OWNER))[run.id].stop_requested
    assert await store.runs.save(sample_run(id=run.id, status="stopped"), OWNER, [])
    assert await store.erasure.erase(erasure.requested()) == erasure.Selected([run.id], [])


async def test_no_ciphertext_stays_in_the_file_or_its_log(sqlite_config, sqlite_store):
    store = sqlite_store

    async def nonces(*columns):
        found = [await store.database.rows(select(column)) for column in columns]
        return [sealed[:12] for rows in found for (sealed,) in rows]

    def remains(pieces):
        written = on_disk(sqlite_config)
        return [piece for piece in pieces if piece in written]

    run = new_run(text="long " * 5000)
    await store.runs.open(run, OWNER)
    text = await nonces(texts.c.digest, texts.c.progress, texts.c.request)
    await store.database.scrub()
    ended = sample_run(id=run.id)
    await store.runs.save(ended, OWNER, ended.calls)
    text += await nonces(texts.c.digest, texts.c.progress, texts.c.exchange, calls.c.body)
    assert remains(text) == text
    await store.erasure.erase(erasure.of_run(run.id))
    assert remains(text) == []

    await store.records.put(MEMBER, KEY)
    key = await nonces(records.c.body)
    assert remains(key) == key
    await store.records.delete_accounts([MEMBER])
    assert remains(key) == []
