"""Connections and transactions. Work that waits together shares one transaction.

Store code is written as plain functions of a connection. They may be run again after a fault,
so they must have no effect outside the database.
"""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import stamina
from sqlalchemy import Connection, Executable, Row, Table, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from engine.errors import StoreUnavailable

log = logging.getLogger(__name__)

T = TypeVar("T")
Item = TypeVar("Item")
Batch = Callable[[Connection, list[Item]], Sequence[T]]
"""Handles many callers' items at once, and returns a result for each."""

OUTAGE = (OperationalError, InterfaceError)
OUTAGE_PATIENCE = 10
SQLITE_PRAGMAS = (
    "busy_timeout=5000",
    "journal_mode=WAL",
    "synchronous=NORMAL",
    "foreign_keys=ON",
    "secure_delete=ON",
)


def insert_into(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that takes an ON CONFLICT clause."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class _Job:
    batch: Batch[Any, Any]
    item: Any
    result: asyncio.Future[Any]


def _each(connection: Connection, works: list[Callable[[Connection], T]]) -> list[T]:
    return [work(connection) for work in works]


def _run_jobs(connection: Connection, jobs: list[_Job]) -> list[tuple[_Job, Any]]:
    groups: dict[Batch[Any, Any], list[_Job]] = {}
    for job in jobs:
        groups.setdefault(job.batch, []).append(job)
    return [
        done
        for batch, group in groups.items()
        for done in zip(group, batch(connection, [job.item for job in group]), strict=True)
    ]


class _Lane:
    """Runs one transaction at a time, each holding every job that waited for it."""

    def __init__(self, transact: Callable[[Callable[[Connection], Any]], Any]) -> None:
        self._transact = transact
        self._waiting: list[_Job] = []
        self._task: asyncio.Task[None] | None = None

    def submit(self, batch: Batch[Item, T], item: Item) -> asyncio.Future[T]:
        job = _Job(batch, item, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._work(), context=contextvars.Context())
        return job.result

    async def finish(self) -> None:
        if self._task:
            await self._task

    async def _work(self) -> None:
        while self._waiting:
            jobs, self._waiting = self._waiting, []
            await self._commit(jobs)

    async def _commit(self, jobs: list[_Job]) -> None:
        try:
            results = await self._transact(lambda connection: _run_jobs(connection, jobs))
        except Exception as error:
            for job in jobs:
                if len(jobs) > 1 and not isinstance(error, StoreUnavailable):
                    await self._commit([job])  # one caller's fault must not fail the others
                elif not job.result.done():
                    job.result.set_exception(error)
        else:
            for job, result in results:
                if not job.result.done():
                    job.result.set_result(result)


class Database:
    def __init__(self, url: str) -> None:
        self.engine: AsyncEngine = create_async_engine(url, hide_parameters=True)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        if self.is_sqlite:
            event.listen(self.engine.sync_engine, "connect", _prepare_sqlite)
        self._reads = _Lane(self.read)
        self._writes = _Lane(self._write_now)

    async def read(self, work: Callable[[Connection], T]) -> T:
        try:
            async for attempt in stamina.retry_context(
                on=OUTAGE, attempts=None, timeout=OUTAGE_PATIENCE, wait_max=1, wait_jitter=0.1
            ):
                with attempt:
                    async with self.engine.connect() as connection:
                        result = await connection.run_sync(work)
        except OUTAGE as error:
            log.error("the database is unavailable: %s", error.orig)
            raise StoreUnavailable from error
        return result

    async def rows(self, query: Executable) -> list[Row[Any]]:
        return await self.read(lambda connection: list(connection.execute(query).all()))

    def write(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        """The write is queued at once, and goes ahead even if its caller is cancelled."""
        return self._writes.submit(_each, work)

    def read_together(self, batch: Batch[Item, T], item: Item) -> asyncio.Future[T]:
        return self._reads.submit(batch, item)

    def write_together(self, batch: Batch[Item, T], item: Item) -> asyncio.Future[T]:
        return self._writes.submit(batch, item)

    async def close(self) -> None:
        await self._writes.finish()
        await self._reads.finish()
        await self.engine.dispose()

    async def _write_now(self, work: Callable[[Connection], T]) -> T:
        def transaction(connection: Connection) -> T:
            if self.is_sqlite:
                # Take the lock first: upgrading a read fails at once if another process wrote.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            result = work(connection)
            connection.commit()
            return result

        return await self.read(transaction)


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    cursor = connection.cursor()
    for pragma in SQLITE_PRAGMAS:
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()
