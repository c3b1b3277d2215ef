import asyncio

from engine.store.opening import open_store
from tests.engine.store.stored import OWNER, finish
from tests.samples import new_run


async def opened(store, owner, seconds=60, **fields):
    run = new_run(**fields)
    await store.runs.open(run, owner, lease_seconds=seconds)
    return run


async def test_one_of_many_claims_wins(config, store):
    run = await opened(store, None)
    async with open_store(config) as second:
        claims = await asyncio.gather(
            *(
                each.leases.claim(run.id, f"worker {number}", 60)
                for number, each in enumerate([store, second] * 3)
            )
        )
    assert sum(claim is not None for claim in claims) == 1


async def test_a_lapsed_owner_is_replaced_and_writes_nothing_more(store):
    held, lapsed = await opened(store, "frozen"), await opened(store, "frozen", -1)

    assert [row.id for row in await store.leases.unheld()] == [lapsed.id]
    assert await store.leases.claim(held.id, OWNER, 60) is None
    assert await store.leases.claim(lapsed.id, OWNER, 60)
    assert list(await store.leases.held_by("frozen")) == [held.id]
    assert not await store.runs.save(lapsed, "frozen", [])
    await store.leases.release(lapsed.id, "frozen")
    assert await store.runs.save(lapsed, OWNER, [])


async def test_only_a_started_and_unreleased_run_counts_as_crashed(store):
    run, queued = await opened(store, "first", -1, phase="drafting"), await opened(store, "x", -1)

    assert (await store.leases.claim(queued.id, "second", 60)).crashes == 0
    assert (await store.leases.claim(run.id, "second", 60)).crashes == 1
    await store.leases.release(run.id, "second")
    assert (await store.leases.claim(run.id, "third", 60)).crashes == 1
    assert (await store.leases.claim(run.id, "last", 60, force=True)).crashes == 1
    assert await store.leases.claim((await finish(store)).id, "third", 60, force=True) is None


async def test_renewing_keeps_a_run_and_its_owner_sees_its_requests(store):
    stopped, hurried = await opened(store, OWNER, -1), await opened(store, OWNER, -1)
    ended = await finish(store)
    assert await store.leases.request_stop(stopped.id)
    assert await store.leases.request_answer(hurried.id)
    assert not await store.leases.request_stop(ended.id)

    await store.leases.renew(OWNER, 60)
    requests = {i: row[1:] for i, row in (await store.leases.held_by(OWNER)).items()}
    assert requests == {stopped.id: (True, False), hurried.id: (False, True)}
    assert await store.leases.claim(stopped.id, "another", 60) is None
    assert await store.leases.count_open() == 2


async def test_a_delivery_is_adopted_only_once_its_front_is_gone(store):
    live, dead = await opened(store, "live", -1), await opened(store, "dead", -1)
    await store.leases.renew("live", 60)

    assert await store.leases.adopt("new", ["discord"], 60) == []
    assert await store.leases.adopt("new", ["slack"], 60) == [dead.id]
    assert await store.runs.undelivered(["slack"], "live") == [live.id]
    await store.leases.give_up_deliveries("live")
    assert await store.leases.adopt("new", ["slack"], 60) == [live.id]


async def test_a_release_never_overtakes_a_queued_save(store):
    run = await opened(store, OWNER)

    async def save():
        return await store.runs.save(run, OWNER, [])

    _, saved, _ = await asyncio.gather(
        store.leases.request_answer(run.id), save(), store.leases.release(run.id, OWNER)
    )
    assert saved
