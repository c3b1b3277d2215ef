import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import event, text

from engine.errors import StoreUnavailable
from engine.store import database
from engine.store.ledger import Allowance
from engine.store.location import sqlite_path
from engine.store.opening import open_store
from tests.engine.store.stored import MEMBER, OWNER, Note, finish
from tests.samples import new_run


def next_fault(store):
    fault = asyncio.Event()
    event.listen(store.database.engine.sync_engine, "handle_error", lambda _: fault.set())
    return fault


@pytest.fixture
def no_busy_wait(monkeypatch):
    monkeypatch.setattr(database, "SQLITE_PRAGMAS", (*database.SQLITE_PRAGMAS, "busy_timeout=0"))


async def test_a_burst_shares_transactions(store):
    commits = []
    event.listen(store.database.engine.sync_engine, "commit", commits.append)
    assert all(await asyncio.gather(*(store.runs.open(new_run(), OWNER) for _ in range(50))))
    assert len(commits) == 2


async def test_one_callers_fault_fails_nobody_else(store):
    def fail(note):
        raise ValueError

    results = await asyncio.gather(
        store.records.put("before", Note()),
        store.records.change(MEMBER, Note, "", fail),
        store.records.put("after", Note()),
        return_exceptions=True,
    )
    assert isinstance(results[1], ValueError)
    assert {account for account, _ in await store.records.everyone(Note)} == {"before", "after"}


async def test_a_write_outlives_its_caller_and_finishes_before_the_close(config):
    run = new_run()
    async with open_store(config) as store:
        await store.runs.open(run, OWNER)
        run.answer = "last words"
        store.runs.save(run, OWNER, []).cancel()
    async with open_store(config) as store:
        assert await store.runs.load(run.id) == run


async def test_a_write_waits_out_a_lock_while_reads_go_on(no_busy_wait, sqlite_config):
    async with open_store(sqlite_config) as store:
        with closing(sqlite3.connect(sqlite_path(sqlite_config))) as other:
            other.execute("BEGIN IMMEDIATE")
            fault = next_fault(store)
            writing = asyncio.create_task(store.records.put(MEMBER, Note()))
            await fault.wait()
            assert await store.records.get(MEMBER, Note) is None
        await writing
        assert await store.records.get(MEMBER, Note) == Note()


async def test_a_lasting_lock_is_reported(no_busy_wait, sqlite_config, impatient):
    async with open_store(sqlite_config) as store:
        with closing(sqlite3.connect(sqlite_path(sqlite_config))) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(StoreUnavailable):
                await store.runs.open(new_run(), OWNER)
        await finish(store)


async def test_a_scrub_says_when_a_long_read_is_in_the_way(
    no_busy_wait, sqlite_config, monkeypatch
):
    async with open_store(sqlite_config) as store:
        with (
            closing(sqlite3.connect(sqlite_path(sqlite_config))) as reader,
            monkeypatch.context() as patch,
        ):
            patch.setattr(database, "SCRUB_PATIENCE", 0)
            reader.executescript("BEGIN; SELECT * FROM runs")
            await finish(store)
            assert not await store.database.scrub()
        assert await asyncio.gather(*(store.database.scrub() for _ in range(4))) == [True] * 4


async def test_a_full_disk_loses_nothing_and_reserves_nothing(
    sqlite_config, sqlite_store, impatient, monkeypatch, caplog
):
    earlier, large = await finish(sqlite_store), new_run(text="canary " * 10_000)
    monkeypatch.setattr(database, "SQLITE_PRAGMAS", (*database.SQLITE_PRAGMAS, "max_page_count=1"))
    async with open_store(sqlite_config) as full:
        with pytest.raises(StoreUnavailable):
            await full.runs.open(large, OWNER, [Allowance("day")])
        assert await full.runs.load(earlier.id) == earlier
        assert await full.runs.used(["day"]) == {"day": (0, 0)}
    assert "disk is full" in caplog.text
    assert "canary" not in caplog.text

    monkeypatch.undo()
    assert await sqlite_store.runs.open(large, OWNER) is True


async def test_lost_postgres_connections_are_replaced(sqlite_config, postgres_url):
    config = replace(sqlite_config, database_url=postgres_url)
    drop_the_others = text(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    async with open_store(config) as store, open_store(config) as other:
        fault = next_fault(store)
        assert await other.database.rows(drop_the_others)
        run = await finish(store, allowances=[Allowance("day")])
        assert fault.is_set()
        assert await other.database.rows(drop_the_others)
        assert await store.runs.load(run.id) == run


async def test_a_process_frozen_in_a_transaction_loses_its_locks_and_tries_again(
    sqlite_config, postgres_url
):
    import psycopg

    tries = []

    def work(connection):
        database.lock(connection, "a run")
        tries.append(connection.scalar(text("SHOW idle_in_transaction_session_timeout")))
        if len(tries) == 1:
            connection.execute(text("SET idle_in_transaction_session_timeout = 1"))
            with psycopg.connect(postgres_url) as other:
                other.execute("SELECT pg_advisory_xact_lock(hashtext('a run'))")

    async with open_store(replace(sqlite_config, database_url=postgres_url)) as store:
        await store.database.write(work)
    assert tries == ["5s", "5s"]


async def test_opening_a_run_again_after_a_lost_confirmation_counts_once(store):
    run = new_run()
    for _ in range(2):
        assert await store.runs.open(run, OWNER, [Allowance("day", questions=1)]) is True
    assert await store.runs.used(["day"]) == {"day": (1, 0)}
