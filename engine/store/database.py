"""Connections and transactions. Work that waits together shares one transaction.

Store code is written as plain functions of a connection. They may be run again after a fault,
so they must have no effect outside the database.
"""

import asyncio
import contextvars
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

import stamina
from sqlalchemy import Connection, Executable, Row, Table, event, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as NoFreeConnection
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from engine.errors import StoreUnavailable

log = logging.getLogger(__name__)

AnyRow = Row[*tuple[Any, ...]]
T = TypeVar("T")
Item = TypeVar("Item")
Batch = Callable[[Connection, list[Item]], Sequence[T]]
"""Handles many callers' items at once, and returns a result for each."""
WhenPresent = Literal["replace", "add", "keep"]

OUTAGE_PATIENCE = 10
SCRUB_PATIENCE = 5
CONNECTIONS = 8
MOST_TOGETHER = 32
"""So that in a burst the first questions are on their way while the last are being recorded."""
SQLITE_PRAGMAS = (
    "busy_timeout=5000",
    "journal_mode=WAL",
    "synchronous=NORMAL",
    "foreign_keys=ON",
    "secure_delete=ON",
)
POSTGRES_OPTIONS = {"application_name": "council", "connect_timeout": 5, "tcp_user_timeout": 15_000}
FROZEN_AFTER = 5
"""Seconds of silence in a transaction, after which a process loses its locks to the others."""
POSTGRES_SETTING = f"SET idle_in_transaction_session_timeout = '{FROZEN_AFTER}s'"


def upsert(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    when_present: WhenPresent = "replace",
) -> None:
    connection.execute(_upsert(connection.dialect.name, table, when_present), rows)


@cache  # building such a statement costs more than running it
def _upsert(dialect: str, table: Table, when_present: WhenPresent) -> Executable:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    if when_present == "keep":
        return insert.on_conflict_do_nothing()
    pairs = [(old, insert.excluded[old.name]) for old in table.c if not old.primary_key]
    changes = {old.name: old + new if when_present == "add" else new for old, new in pairs}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


def lock(connection: Connection, name: str) -> None:
    """Hold a named lock until the transaction ends. SQLite has one writer at a time anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def _is_outage(error: BaseException) -> bool:
    return isinstance(error, OperationalError | InterfaceError | NoFreeConnection) or (
        isinstance(error, DBAPIError) and error.connection_invalidated
    )


@dataclass(frozen=True, slots=True)
class _Job:
    batch: Batch[Any, Any]
    item: Any
    result: asyncio.Future[Any]


def _each(connection: Connection, works: list[Callable[[Connection], T]]) -> list[T]:
    return [work(connection) for work in works]


def _by_kind(jobs: list[_Job]) -> list[list[_Job]]:
    """Lone writes go last, so that releasing a run never overtakes its queued save."""
    groups: dict[Batch[Any, Any], list[_Job]] = {}
    for job in jobs:
        groups.setdefault(job.batch, []).append(job)
    return sorted(groups.values(), key=lambda group: group[0].batch is _each)


def _run_jobs(connection: Connection, jobs: list[_Job]) -> list[tuple[_Job, Any]]:
    return [
        done
        for group in _by_kind(jobs)
        for done in zip(group, group[0].batch(connection, [j.item for j in group]), strict=True)
    ]


class _Lane:
    """Runs one transaction at a time, each holding the jobs that waited for it."""

    def __init__(
        self, transact: Callable[[Callable[[Connection], Any]], Any], *, mix_kinds: bool = True
    ) -> None:
        self._transact = transact
        self._mix_kinds = mix_kinds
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
            jobs, self._waiting = self._waiting[:MOST_TOGETHER], self._waiting[MOST_TOGETHER:]
            for together in [jobs] if self._mix_kinds else _by_kind(jobs):
                await self._commit(together)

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
        self.is_sqlite = url.startswith("sqlite")
        self.engine: AsyncEngine = create_async_engine(
            url,
            hide_parameters=True,
            pool_size=CONNECTIONS,
            max_overflow=0,
            connect_args={} if self.is_sqlite else POSTGRES_OPTIONS,
        )
        prepare = _prepare_sqlite if self.is_sqlite else _prepare_postgres
        event.listen(self.engine.sync_engine, "connect", prepare)
        self._reads = _Lane(self.read)
        # Each kind of write takes row locks in one order; two kinds together could deadlock.
        self._writes = _Lane(self._write_now, mix_kinds=self.is_sqlite)

    @property
    def connect_options(self) -> dict[str, Any]:
        """For a PostgreSQL connection outside the pool."""
        address = self.engine.url.set(drivername="postgresql")
        return {"conninfo": address.render_as_string(hide_password=False), **POSTGRES_OPTIONS}

    async def read(self, work: Callable[[Connection], T]) -> T:
        try:
            async for attempt in stamina.retry_context(
                on=_is_outage, attempts=None, timeout=OUTAGE_PATIENCE, wait_max=1, wait_jitter=0.1
            ):
                with attempt:
                    async with self.engine.connect() as connection:
                        result = await connection.run_sync(work)
        except Exception as error:
            if not _is_outage(error):
                raise
            log.error("the database is unavailable: %s", getattr(error, "orig", error))
            raise StoreUnavailable from error
        return result

    async def rows(self, query: Executable) -> list[AnyRow]:
        return await self.read(lambda connection: list(connection.execute(query).all()))

    def write(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        """The write is queued at once, and goes ahead even if its caller is cancelled."""
        return self._writes.submit(_each, work)

    def read_together(self, batch: Batch[Item, T], item: Item) -> asyncio.Future[T]:
        return self._reads.submit(batch, item)

    def write_together(self, batch: Batch[Item, T], item: Item) -> asyncio.Future[T]:
        return self._writes.submit(batch, item)

    async def scrub(self) -> bool:
        """Move SQLite's log into the database and empty it, as it still holds deleted rows.

        False if a long read, such as a backup, was in the way; the next scrub makes up for it.
        """
        if not self.is_sqlite:
            return True
        deadline = time.monotonic() + SCRUB_PATIENCE
        # SQLite waits for readers, but gives up at once if another checkpoint is under way.
        while await self.read(_checkpoint_is_blocked):
            if time.monotonic() > deadline:
                log.warning("deleted rows stay in the database's log until a long read ends")
                return False
            await asyncio.sleep(0.02)
        return True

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


def _checkpoint_is_blocked(connection: Connection) -> bool:
    return bool(connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    cursor = connection.cursor()
    for pragma in SQLITE_PRAGMAS:
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()


def _prepare_postgres(connection: Any, _record: object) -> None:
    cursor = connection.cursor()
    cursor.execute(POSTGRES_SETTING)
    cursor.close()
    connection.commit()
