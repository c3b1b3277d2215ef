import asyncio
import time

import pytest
from sqlalchemy import update

from engine.keys import Key
from engine.store.opening import open_store
from engine.store.schema import records
from engine.store.vault import Damaged
from tests.engine.store.stored import KEY, MEMBER, SECRET, Note, execute


async def test_records_are_kept_by_account_and_kind(store):
    await store.records.put(MEMBER, KEY, Note(text="first"))
    await store.records.replace(MEMBER, [KEY], [Note(text="second")])
    await store.records.put("other", KEY)

    assert await asyncio.gather(
        store.records.of_accounts([MEMBER, "nobody"], [Key, Note]),
        store.records.of_accounts(["other", MEMBER], [Key]),
    ) == [[[Note(text="second")], []], [[KEY], []]]
    assert (await store.records.get("other", Key, KEY.id)).secret.get_secret_value() == SECRET


async def test_a_key_moved_to_another_account_does_not_open_and_fails_nobody_else(store):
    await store.records.put(MEMBER, KEY)
    await execute(store, update(records).values(account="other"))
    await store.records.put(MEMBER, KEY)

    moved, untouched = await asyncio.gather(
        store.records.of_accounts(["other"], [Key]),
        store.records.of_accounts([MEMBER], [Key]),
        return_exceptions=True,
    )
    assert isinstance(moved, Damaged)
    assert untouched == [[KEY]]


async def test_changes_from_two_processes_all_count(config, store):
    def grow(note):
        return Note(text=(note.text if note else "") + "x")

    async with open_store(config) as second:
        await asyncio.gather(
            *(each.records.change(MEMBER, Note, "", grow) for each in [store, second] * 10)
        )
    assert await store.records.get(MEMBER, Note) == Note(text="x" * 20)


async def test_deleting_accounts_spares_their_neighbours(store):
    for account in ("slack:T1", "slack:T1:U1", "slack:T10", "slack:T10:U1"):
        await store.records.put(account, KEY, Note())

    async def holders(model):
        return {account for account, _ in await store.records.everyone(model)}

    await store.records.delete_accounts(["slack:T1"], only=[Key], with_members=True)
    assert await holders(Key) == {"slack:T10", "slack:T10:U1"}
    assert len(await holders(Note)) == 4
    await store.records.delete_accounts(["slack:T10"])
    assert await holders(Key) == {"slack:T10:U1"}
    assert len(await holders(Note)) == 3


@pytest.mark.parametrize(("offset", "left"), [(-60, Note()), (60, None)])
async def test_old_records_of_one_kind_expire(sqlite_store, offset, left):
    await sqlite_store.records.put(MEMBER, KEY, Note())
    await sqlite_store.records.delete_older(Note, time.time() + offset)
    assert await sqlite_store.records.get(MEMBER, Note) == left
    assert await sqlite_store.records.all(MEMBER, Key) == [KEY]
