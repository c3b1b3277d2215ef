from dataclasses import replace

import pytest
from sqlalchemy import text

from engine.errors import CouncilError
from engine.keys import Key
from engine.store.ledger import Allowance
from engine.store.opening import open_store
from engine.store.presence import AlreadyRunning, hold_presence
from engine.store.transfer import copy_to_postgres
from engine.store.verification import verify
from tests.engine.store.stored import KEY, MEMBER, OTHER, execute, finish


@pytest.fixture
def target(sqlite_config, postgres_url):
    return replace(sqlite_config, database_url=postgres_url)


async def test_everything_arrives_once(sqlite_config, sqlite_store, target):
    run = await finish(sqlite_store, allowances=[Allowance("day")])
    await sqlite_store.runs.save_reply(run.id, {"z": 1, "parts": ["1.5"]})
    await sqlite_store.records.put(MEMBER, KEY)
    await sqlite_store.usage.rate(run.id, MEMBER, True)
    await sqlite_store.audit.append(MEMBER, OTHER, "Added a key")

    copied = await copy_to_postgres(sqlite_config, target.database_url)

    assert all(copied.values())
    async with open_store(target) as store:
        await verify(store)
        assert await store.runs.load(run.id) == run
        assert await store.records.all(MEMBER, Key) == [KEY]
        assert await store.usage.report() == await sqlite_store.usage.report()
        await finish(store)
    with pytest.raises(CouncilError, match="already holds"):
        await copy_to_postgres(target, target.database_url)


async def test_neither_side_may_be_in_use(sqlite_config, sqlite_store, target):
    with hold_presence(sqlite_config), pytest.raises(AlreadyRunning):
        await copy_to_postgres(sqlite_config, target.database_url)
    async with open_store(target):
        with pytest.raises(CouncilError, match="running on that PostgreSQL"):
            await copy_to_postgres(sqlite_config, target.database_url)


async def test_a_copy_that_differs_is_undone(sqlite_config, sqlite_store, target):
    await finish(sqlite_store)
    async with open_store(target) as store:
        await execute(store, text("ALTER TABLE calls ALTER started_at TYPE real"))
        await execute(store, text("DELETE FROM data_keys"))
        with pytest.raises(CouncilError, match="`calls` differs"):
            await copy_to_postgres(sqlite_config, target.database_url)
        assert await store.runs.ids_of(MEMBER) == []


async def test_both_sides_must_be_what_they_claim(sqlite_config):
    with pytest.raises(CouncilError, match="target must look like"):
        await copy_to_postgres(sqlite_config, "sqlite:///other.db")
    with pytest.raises(CouncilError, match="There is no database"):
        await copy_to_postgres(sqlite_config, "postgresql://db.invalid/council")
