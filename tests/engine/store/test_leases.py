import asyncio

from engine.store.opening import open_store
from tests.engine.store.stored import OWNER, finish
from tests.samples import new_run


async def opened(store, owner, seconds=None):
    run = new_run()
    await store.runs.open(run, owner, lease_seconds=seconds)
    return run


async def test_one_of_many_claims_wins(config, store):
    run = await opened(store, None)
    async with open_store(config) as second:
        claims = await asyncio.gather(
            *(
                each.leases.claim(run.id, f"worker {number}", seconds=60)
                for number, each in enumerate([store, second] * 3)
            )
        )
    assert (claims.count(0), claims.count(None)) == (1, 5)


async def test_a_lapsed_owner_is_replaced_and_writes_nothing_more(store):
    held, lapsed = await opened(store, "frozen", 60), await opened(store, "frozen", -1)

    assert await store.leases.claim(held.id, OWNER, seconds=60) is None
    assert await store.leases.claim(lapsed.id, OWNER, seconds=60) == 1
    assert list(await store.leases.renew("frozen", 60)) == [held.id]
    assert not await store.runs.save(lapsed, "frozen", [])
    await store.leases.release(lapsed.id, "frozen")
    assert await store.runs.save(lapsed, OWNER, [])


async def test_only_an_unreleased_run_counts_as_crashed(store):
    run, ended = await opened(store, "first"), await finish(store)

    assert await store.leases.claim(run.id, "second", seconds=None) is None
    assert await store.leases.claim(run.id, "second", seconds=None, force=True) == 1
    await store.leases.release(run.id, "second")
    assert await store.leases.claim(run.id, "third", seconds=None) == 1
    assert await store.leases.claim(run.id, "last", seconds=None, force=True, crashed=False) == 1
    assert await store.leases.claim(ended.id, "third", seconds=None, force=True) is None


async def test_renewing_keeps_a_run_and_brings_its_requests(store):
    stopped, hurried = await opened(store, OWNER, -1), await opened(store, OWNER, -1)
    ended = await finish(store)
    assert await store.leases.request_stop(stopped.id)
    assert await store.leases.request_answer(hurried.id)
    assert not await store.leases.request_stop(ended.id)

    requests = await store.leases.renew(OWNER, 60)
    assert requests == {stopped.id: (True, False), hurried.id: (False, True)}
    assert await store.leases.claim(stopped.id, "another", seconds=60) is None
    assert [row.id for row in await store.leases.open_runs()] == [stopped.id, hurried.id]
    assert await store.leases.open_runs(["discord"]) == []


async def test_a_release_never_overtakes_a_queued_save(store):
    run = await opened(store, OWNER)

    async def save():
        return await store.runs.save(run, OWNER, [])

    _, saved, _ = await asyncio.gather(
        store.leases.request_answer(run.id), save(), store.leases.release(run.id, OWNER)
    )
    assert saved
