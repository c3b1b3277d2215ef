"""Work that the bot does on a schedule. A new job is one row of JOBS."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from adapters.chat.commands.retry_later import start_due_retries
from adapters.chat.notices import deliver_notices
from engine.privacy.deletion import finish_deletions
from engine.privacy.retention import delete_expired
from engine.setup.signing_in import forget_expired
from engine.teams.alerts import CapAlerts
from engine.workers.schedule import claim_turn

if TYPE_CHECKING:
    from bot.app import App

log = logging.getLogger(__name__)

LOOK_EVERY = timedelta(minutes=5)
"""How often a bot that shares its database asks whether a long-period job is due."""


@dataclass(frozen=True)
class Job:
    name: str
    every: timedelta
    work: Callable[["App"], Awaitable[object]]
    first_after: timedelta = timedelta(minutes=1)
    """Short, so that a bot which is restarted often still gets to its long-period jobs."""
    once_per: Literal["installation", "platform", "process"] = "platform"
    """Where several bots share a database. A job that delivers is for each platform's holder."""


JOBS = (
    Job(
        "refresh model lists",
        timedelta(hours=6),
        lambda app: app.council.refresh_models(),
        once_per="installation",
    ),
    Job(
        "forget old sign-ins",
        timedelta(hours=1),
        lambda app: forget_expired(app.council.records),
        once_per="installation",
    ),
    Job(
        "deliver waiting answers",
        timedelta(seconds=5),
        lambda app: app.replies.resume(),
        first_after=timedelta(seconds=1),
        once_per="process",
    ),
    Job(
        "delete what has expired",
        timedelta(hours=1),
        lambda app: delete_expired(app.council),
        once_per="installation",
    ),
    Job(
        "look for uninstalls",
        timedelta(hours=1),
        lambda app: app.front.look_for_uninstalls(app.platforms),
        first_after=timedelta(seconds=10),
    ),
    Job(
        "finish deletions",
        timedelta(seconds=10),
        lambda app: finish_deletions(app.council, app.replies.erase),
        first_after=timedelta(0),
    ),
    Job(
        "check monthly caps",
        timedelta(seconds=30),
        lambda app: CapAlerts(app.council.store, app.council.profiles).check(),
        first_after=timedelta(seconds=5),
    ),
    Job(
        "deliver notices",
        timedelta(seconds=10),
        lambda app: deliver_notices(app.council, app.replies, app.platforms),
        first_after=timedelta(seconds=10),
    ),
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
    is_alone = app.council.store.database.is_sqlite

    async def do(job: Job) -> None:
        task = asyncio.current_task()
        assert task
        working.add(task)
        task.add_done_callback(working.discard)
        with suppress(asyncio.CancelledError):  # APScheduler would log a shutdown as a fault
            try:
                if is_alone or await _is_my_turn(app, job):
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
            seconds=(job.every if is_alone else min(job.every, LOOK_EVERY)).total_seconds(),
            next_run_time=datetime.now(UTC) + job.first_after,
        )
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)  # cancels running jobs, on the loop's next turn
        await asyncio.sleep(0)
        await asyncio.gather(*working, return_exceptions=True)


async def _is_my_turn(app: "App", job: Job) -> bool:
    if job.once_per == "process":
        return True
    scopes = app.platforms if job.once_per == "platform" else [job.once_per]
    records, every = app.council.records, job.every.total_seconds()
    turns = [await claim_turn(records, f"{job.name}/{scope}", every) for scope in scopes]
    return any(turns)
