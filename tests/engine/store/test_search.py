import asyncio

from engine.store import search
from tests.engine.store.stored import MEMBER, OTHER, OWNER, finish
from tests.samples import PLACE, new_run


def ids(results):
    return [found.run_id for found in results.found]


async def test_a_member_finds_their_own_runs_by_every_word(store):
    elsewhere = PLACE.model_copy(update={"workspace": "slack:T2"})
    await finish(store, id="old", created_at=1, text="Which STRASSE?", tags=("maps",))
    await finish(store, id="new", created_at=2, text="Which Straße?", place=elsewhere)
    await finish(store, text="Which Straße?", asker=OTHER)

    async def find(text):
        return ids(await store.search.of_member(MEMBER, text, limit=5))

    assert await find("straße which") == await find("") == ["new", "old"]
    assert await find("strasse maps") == ["old"]
    assert await find("%") == []


async def test_pages_reach_every_run_and_a_long_search_says_where_it_stopped(store, monkeypatch):
    monkeypatch.setattr(search, "BATCH", 2)
    monkeypatch.setattr(search, "MOST_SEARCHED", 5)
    await asyncio.gather(
        *(finish(store, id=f"r{n}", created_at=n, text=f"topic{n}") for n in range(6))
    )

    first = await store.search.of_member(MEMBER, limit=3)
    last = await store.search.of_member(MEMBER, limit=3, before=first.older)
    assert (ids(first), first.stopped_short) == (["r5", "r4", "r3"], False)
    assert (ids(last), last.older) == (["r2", "r1", "r0"], None)

    short = await store.search.of_member(MEMBER, "topic0", limit=3)
    rest = await store.search.of_member(MEMBER, "topic0", limit=3, before=short.older)
    assert (ids(short), short.stopped_short) == ([], True)
    assert (ids(rest), rest.stopped_short, rest.older) == (["r0"], False, None)


async def test_memory_sees_only_answers_that_this_audience_could_read(store):
    private = PLACE.model_copy(update={"thread": "1", "is_private_thread": True})
    wanted = await finish(store, asker=OTHER, place=PLACE.model_copy(update={"thread": "2"}))
    await finish(store, place=private)
    await finish(store, place=PLACE.model_copy(update={"channel": "C2"}))
    await finish(store, conversation="this one")
    await finish(store, status="failed")
    await store.runs.open(new_run(), OWNER)

    found = await store.search.in_audience(PLACE.audience, exclude_conversation="this one", limit=9)
    assert ids(found) == [wanted.id]
