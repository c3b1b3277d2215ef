"""A process that freezes with a lock must not hold up the others."""

import asyncio
from contextlib import asynccontextmanager

import psycopg
import pytest

from engine.store import frozen
from tests.recovery.fleet import eventually

LOCK_THE_LEDGERS = "UPDATE ledgers SET spent = spent"
HUGE_REPLY = "SELECT repeat('x', 1000000) FROM generate_series(1, 100)"


@pytest.fixture
async def bot(postgres_fleet, monkeypatch):
    monkeypatch.setattr(frozen, "FROZEN_AFTER", 0.5)
    return await postgres_fleet.here(postgres_fleet.chats[0], COUNCIL_LEASE_SECONDS="3")


@asynccontextmanager
async def connected(bot, **options):
    options = bot.council.store.database.connect_options | options
    connection = await psycopg.AsyncConnection.connect(**options)
    try:
        yield connection
    finally:
        await connection.close()


async def between_statements(connection):
    await connection.execute(LOCK_THE_LEDGERS)


async def within_a_batch(connection):
    await connection.execute(LOCK_THE_LEDGERS)
    connection.pgconn.enter_pipeline_mode()
    connection.pgconn.send_query_params(LOCK_THE_LEDGERS.encode(), None)
    connection.pgconn.flush()


async def within_a_reply(connection):
    await connection.execute(LOCK_THE_LEDGERS)
    connection.pgconn.send_query(HUGE_REPLY.encode())


@pytest.mark.parametrize("freeze", [between_statements, within_a_batch, within_a_reply])
async def test_questions_are_answered_wherever_a_process_froze(postgres_fleet, bot, freeze):
    fleet, chat = postgres_fleet, postgres_fleet.chats[0]
    await fleet.ask(chat)
    await fleet.all_delivered(1)
    async with connected(bot) as connection:
        await freeze(connection)
        asked = await fleet.ask(chat)
        await fleet.all_delivered(2)
    asked.assert_whole()
    await fleet.assert_settled()


async def test_only_councils_own_silent_lock_holders_are_ended(bot, caplog):
    async with (
        connected(bot, application_name="psql") as operator,
        connected(bot) as reader,
        connected(bot) as waiter,
        connected(bot) as stuck,
    ):
        await operator.execute("SELECT pg_advisory_xact_lock(1)")
        await reader.execute("SELECT count(*) FROM runs")
        waiting = asyncio.create_task(waiter.execute("SELECT pg_advisory_xact_lock(1)"))
        await stuck.execute("SELECT pg_advisory_xact_lock(2)")
        await eventually(lambda: "frozen process" in caplog.text, "one ended")

        with pytest.raises(psycopg.OperationalError):
            await stuck.commit()
        await operator.commit()
        await reader.commit()
        await waiting
