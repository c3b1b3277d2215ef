"""The job queue on PostgreSQL. A job carries a run's id and nothing else.

A job is only an invitation to claim the run. So a repeated job does nothing, and a lost one is
made again from the runs table.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager
from sqlalchemy import (
    Connection,
    bindparam,
    column,
    func,
    inspect,
    literal_column,
    select,
    table,
    update,
)

from engine.config import EngineConfig
from engine.errors import StoreUnavailable
from engine.store.database import AnyRow, Database, lock
from engine.store.leases import IS_OPEN, locked
from engine.store.schema import runs

log = logging.getLogger(__name__)

CONNECTIONS = 4
CONNECTION_PATIENCE = 5
POLL = 1
RESTART_AFTER = 1
HEARTBEATS_PER_LEASE = 5
_JOBS = table("procrastinate_jobs", column("id"), column("priority"))
_WORKERS = table("procrastinate_workers", column("last_heartbeat"))
_IS_WAITING = literal_column("status") == literal_column("'todo'")
_WAITING_JOBS = select(_JOBS, literal_column("args ->> 'run_id'").label("run_id")).where(
    _IS_WAITING
)


def priorities(open_runs: Iterable[AnyRow]) -> dict[str, int]:
    """For runs given oldest first: workspaces take turns, and so do the members of each."""
    asked: Counter[tuple[str, str]] = Counter()
    turns = []
    for run in open_runs:
        workspace = run.workspace or run.member
        turns.append((asked[workspace, run.member], workspace, run.id))
        asked[workspace, run.member] += 1
    ahead: Counter[str] = Counter()
    ranked = {}
    for _, workspace, run_id in sorted(turns, key=lambda turn: turn[0]):
        ranked[run_id] = -ahead[workspace]
        ahead[workspace] += 1
    return ranked


class JobQueue:
    def __init__(
        self, database: Database, config: EngineConfig, carry: Callable[[str], Awaitable[None]]
    ) -> None:
        self._database, self._config = database, config
        options = database.connect_options
        connector = PsycopgConnector(
            conninfo=options.pop("conninfo"),
            kwargs=options,
            min_size=1,
            max_size=CONNECTIONS,
            timeout=CONNECTION_PATIENCE,
        )
        self._app = App(connector=connector)

        @self._app.task(name="run")
        async def run(run_id: str) -> None:
            await carry(run_id)

        self._task = run

    async def install(self) -> None:
        def work(connection: Connection) -> None:
            lock(connection, "job queue")
            if not inspect(connection).has_table(_JOBS.name):
                connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))

        await self._database.write(work)

    async def hand_over(self, run_id: str, owner: str) -> None:
        """Release a run and queue its job, in one transaction."""
        await self._database.write_together(self._hand_over, (run_id, owner))

    async def line_up(self, due: Collection[str]) -> int:
        """Queue a job for each of these runs that has none, and put all jobs in a fair order.

        Returns how many workers are alive.
        """
        lease = timedelta(seconds=self._config.lease_seconds)
        alive = select(func.count()).where(_WORKERS.c.last_heartbeat > func.now() - lease)

        def work(connection: Connection) -> None:
            lock(connection, "job queue")
            ranked, waiting = _ranked(connection), connection.execute(_WAITING_JOBS).all()
            if moved := [
                {"job": job.id, "rank": ranked[job.run_id]}
                for job in waiting
                if ranked.get(job.run_id, job.priority) != job.priority
            ]:
                move = update(_JOBS).where(_JOBS.c.id == bindparam("job"), _IS_WAITING)
                connection.execute(move.values(priority=bindparam("rank")), moved)
            queued = {job.run_id for job in waiting}
            self._defer(connection, [run_id for run_id in due if run_id not in queued], ranked)

        if due:
            await self._database.write(work)
        return int((await self._database.rows(alive))[0][0])

    async def work(self) -> None:
        """Take jobs until cancelled. The runs that were taken go on without their jobs."""
        while True:
            try:
                async with self._app.open_async():
                    tidying = asyncio.create_task(self._drop_stalled_jobs())
                    try:
                        await self._run_worker()
                    finally:
                        tidying.cancel()
            except ConnectorException:
                log.warning("the job queue is out of reach")
            task = asyncio.current_task()
            if task and task.cancelling():
                return
            await asyncio.sleep(RESTART_AFTER)  # a worker stops by itself when the database does

    async def _run_worker(self) -> None:
        await self._app.run_worker_async(
            concurrency=self._config.max_running,
            delete_jobs="always",
            fetch_job_polling_interval=POLL,
            install_signal_handlers=False,
            shutdown_graceful_timeout=0,
            stalled_worker_timeout=self._config.lease_seconds,
            update_heartbeat_interval=self._config.lease_seconds / HEARTBEATS_PER_LEASE,
        )

    async def _drop_stalled_jobs(self) -> None:
        manager, lease = self._app.job_manager, self._config.lease_seconds
        while True:
            await asyncio.sleep(lease)
            with suppress(ConnectorException):  # an outage, or another worker was quicker
                for job in await manager.get_stalled_jobs(seconds_since_heartbeat=lease):
                    await manager.finish_job(job, Status.FAILED, delete_job=True)

    def _hand_over(self, connection: Connection, handed: list[tuple[str, str]]) -> list[None]:
        owner = handed[0][1]
        held = locked(runs.c.id.in_([run_id for run_id, _ in handed]) & (runs.c.owner == owner))
        release = update(runs).where(runs.c.id.in_(held)).values(owner=None, lease_until=None)
        released = set(connection.scalars(release.returning(runs.c.id)))
        in_order = [run_id for run_id, _ in handed if run_id in released]
        self._defer(connection, in_order, _ranked(connection))
        return [None] * len(handed)

    def _defer(self, connection: Connection, run_ids: list[str], ranked: dict[str, int]) -> None:
        jobs = [
            self._task.configure(priority=ranked[run_id]).make_new_job(run_id=run_id)
            for run_id in run_ids
            if run_id in ranked
        ]
        if not jobs:
            return
        adapted: Any = connection.connection.dbapi_connection
        try:
            adapted.run_async(lambda own: self._app.job_manager.batch_defer_jobs_async(jobs, own))
        except ConnectorException as error:
            raise StoreUnavailable from error


def _ranked(connection: Connection) -> dict[str, int]:
    query = select(*runs.c["id", "workspace", "member"]).where(IS_OPEN).order_by(runs.c.created_at)
    return priorities(connection.execute(query))
