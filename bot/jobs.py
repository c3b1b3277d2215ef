"""Work that the bot does on a schedule. A new job is one row of JOBS."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from adapters.chat.commands.retry_later import start_due_retries
from engine.setup.signing_in import forget_expired

if TYPE_CHECKING:
    from bot.app import App

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    name: str
    every: timedelta
    work: Callable[["App"], Awaitable[object]]
    first_after: timedelta = timedelta(minutes=1)
    """Short, so that a bot which is restarted often still gets to its long-period jobs."""


JOBS = (
    Job("refresh model lists", timedelta(hours=6), lambda app: app.council.refresh_models()),
    Job("forget old sign-ins", timedelta(hours=1), lambda app: forget_expired(app.council.records)),
    Job("deliver waiting answers", timedelta(minutes=1), lambda app: app.replies.resume()),
    Job(
        "start planned retries",
        timedelta(seconds=15),
        lambda app: start_due_retries(app.council, app.replies, app.platforms),
        first_after=timedelta(0),
    ),
)


@asynccontextmanager
async def scheduled(app: "App") -> AsyncIterator[None]:
    working: set[asyncio.Task[Any]] = set()

    async def do(job: Job) -> None:
        task = asyncio.current_task()
        assert task
        working.add(task)
        task.add_done_callback(working.discard)
        with suppress(asyncio.CancelledError):  # APScheduler would log a shutdown as a fault
            try:
                await job.work(app)
            except Exception:
                log.exception("the job '%s' failed, and will run again", job.name)

    scheduler = AsyncIOScheduler(
        timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None}
    )
    for job in JOBS:
        scheduler.add_job(
            do,
            "interval",
            [job],
            name=job.name,
            seconds=job.every.total_seconds(),
            next_run_time=datetime.now(UTC) + job.first_after,
        )
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)  # cancels running jobs, on the loop's next turn
        await asyncio.sleep(0)
        await asyncio.gather(*working, return_exceptions=True)
