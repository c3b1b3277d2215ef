"""Sees that every open run has exactly one process working on it.

The runs table is the truth. A process renews its leases while it lives, and whatever has no lease
is taken up: by this process on SQLite, and through the job queue on PostgreSQL.
"""

import asyncio
import contextvars
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from engine.council.runner import LAST_WRITES, TOO_OLD, Runner, waiting_among
from engine.council.session import Halt, Means
from engine.errors import StoreUnavailable
from engine.events import Feed, Waiting
from engine.people import TERMINAL
from engine.store.changes import listen
from engine.store.database import AnyRow
from engine.store.frozen import end_frozen_transactions
from engine.workers.follower import Follower

if TYPE_CHECKING:
    from engine.workers.jobs import JobQueue

log = logging.getLogger(__name__)

T = TypeVar("T")
RENEWALS_PER_LEASE = 10
OBEY_EVERY = 0.25
"""Seconds between looks for a Stop or an Answer now that came through another process."""
NOTICEABLE_WAIT = 1
NO_WORKER = "No worker is running, so this waits until the operator starts one"


class Keeper:
    def __init__(self, means: Means, runner: Runner, follower: Follower) -> None:
        self._means, self._runner, self._follower = means, runner, follower
        self._leases, self._lease = means.store.leases, means.config.lease_seconds
        self._platforms: Collection[str] = ()
        self._jobs: JobQueue | None = None
        self._worker: asyncio.Task[None] | None = None
        self._loops: set[asyncio.Task[Any]] = set()
        self._chores: set[asyncio.Task[Any]] = set()
        self._taking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._with_a_job: set[str] = set()
        self._renewed_at = time.time()
        self._lenient_until = 0.0
        self._is_leaving = False
        self.workers: int | None = None
        """How many processes take jobs; None where there is no job queue."""
        self.waiting = 0
        """Runs in the job queue."""
        _spawn(self._loops, follower.keep_up())
        _spawn(self._loops, _every(OBEY_EVERY, self._obey))
        _spawn(self._loops, _every(self._lease / RENEWALS_PER_LEASE, self._renew))
        _spawn(self._loops, _every(self._lease / RENEWALS_PER_LEASE, self._sweep))
        if not means.store.database.is_sqlite:
            free_locks = partial(end_frozen_transactions, means.store.database)
            _spawn(self._loops, _every(self._lease / RENEWALS_PER_LEASE, free_locks))

    async def serve(self, platforms: Collection[str]) -> None:
        self._platforms = platforms
        if platforms and self._means.store.database.is_sqlite:
            await self._leases.oust_others(self._means.owner, platforms)
        elif platforms:
            _spawn(self._loops, listen(self._means.store.database, self._follower.hear))
            await self.join_queue(works=self._means.config.bot_works)
        await self._sweep()

    async def join_queue(self, *, works: bool) -> None:
        from engine.workers.jobs import JobQueue

        jobs = JobQueue(self._means.store.database, self._means.config, self._do_job)
        await jobs.install()
        self._jobs = jobs
        if works:
            self._worker = _spawn(self._loops, jobs.work())

    def start(self, run_id: str) -> None:
        """Start an admitted run, here or at whichever worker is free."""
        session = self._runner.unstarted(run_id)
        if not (session and self._jobs):
            return self._runner.start(run_id)
        del self._runner.sessions[run_id]
        self._follower.follow(session.feed, revision=0)
        jobs, owner = self._jobs, self._means.owner
        _spawn(self._chores, self._insist(lambda: jobs.hand_over(run_id, owner)))

    def take(self, run_id: str, why: Halt | None = None, *, force: bool = False) -> Awaitable[None]:
        """Take up a run if nobody holds it: to finish it, or with `why` to end it at once."""
        return asyncio.shield(_spawn(self._chores, self._take(run_id, why, force)))

    def stop_taking(self) -> None:
        if self._worker and not self._is_leaving:
            self._worker.cancel()
        self._is_leaving = True

    async def finish_chores(self) -> None:
        if self._chores:
            await asyncio.wait(self._chores, timeout=LAST_WRITES)

    async def close(self) -> None:
        last = [*filter(None, [self._worker])]
        if self._platforms:
            last.append(_spawn(self._chores, self._leases.give_up_deliveries(self._means.owner)))
        if last:
            await asyncio.wait(last, timeout=LAST_WRITES)
        tasks = [*self._loops, *self._chores]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _do_job(self, run_id: str) -> None:
        """A job lasts as long as its run, and so keeps one of this worker's places."""
        if run_id in self._with_a_job:
            return
        self._with_a_job.add(run_id)
        try:
            await self.take(run_id)
            await self._runner.finished(run_id)
        finally:
            self._with_a_job.remove(run_id)

    async def _take(self, run_id: str, why: Halt | None, force: bool) -> None:
        runner, owner = self._runner, self._means.owner
        async with self._taking.setdefault(run_id, asyncio.Lock()):
            if run_id in runner.sessions:
                return runner.halt(run_id, why) if why else None
            claimed = await self._insist(
                lambda: self._leases.claim(run_id, owner, self._lease, force=force)
            )
            if not claimed or not (stored := await self._insist(lambda: runner.load(run_id))):
                return None
            why = why or ("stopped" if claimed.stop_requested else None)
            feed = self._follower.let_go(run_id) or Feed(stored.run)
            session = runner.take_up(feed, stored, claimed.crashes, why)
            session.is_watched_elsewhere = bool(self._jobs) and claimed.front != owner
            if claimed.answer_now:
                session.wants_answer.set()
            if self._is_leaving:
                session.halt("left")
            runner.start(run_id)

    async def _obey(self) -> None:
        if not (sessions := dict(self._runner.sessions)):
            return
        held = await self._leases.held_by(self._means.owner)
        for run_id, session in sessions.items():
            row = held.get(run_id)
            if self._runner.sessions.get(run_id) is not session:
                continue
            if session.run.has_ended or session.halted:
                continue
            if not row or row.stop_requested:
                self._runner.halt(run_id, "stopped" if row else "lost")
            elif row.answer_now:
                session.wants_answer.set()

    async def _renew(self) -> None:
        await self._leases.renew(self._means.owner, self._lease)
        if self._has_been_away:
            self._lenient_until = time.time() + self._lease / 2
        self._renewed_at = time.time()

    @property
    def _has_been_away(self) -> bool:
        return time.time() - self._renewed_at > self._lease / 2

    async def _sweep(self) -> None:
        if self._is_leaving:
            return
        unheld = await self._leases.unheld()
        # After an outage every lease has lapsed, and its owner is probably alive and well.
        is_lenient = self._has_been_away or time.time() < self._lenient_until
        due, takings = [], []
        for row in unheld:
            if row.owner == self._means.owner or (row.owner and is_lenient):
                continue
            if row.platform != TERMINAL and not (self._platforms or self._jobs):
                continue
            if row.delivered and not row.has_place:
                takings.append(self.take(row.id, "failed"))
            elif _is_over(row):
                takings.append(self.take(row.id))
            elif not row.has_place:
                continue  # nothing more is spent until the bot has shown that it can post there
            elif self._jobs:
                due.append(row.id)
            elif row.platform in self._platforms:
                takings.append(self.take(row.id))
        await asyncio.gather(*takings)
        if self._jobs:
            self.workers = await self._jobs.line_up(due) or int(bool(self._worker))
            self._show_the_wait([row for row in unheld if not row.owner])

    def _show_the_wait(self, waiting: list[AnyRow]) -> None:
        self.waiting = len(waiting)
        busy = waiting_among(len(waiting) - 1)
        for row in waiting:
            feed = self._follower.feeds.get(row.id)
            if feed and time.time() - row.created_at > NOTICEABLE_WAIT:
                run, reason = feed.snapshot, busy if self.workers else NO_WORKER
                has_news = not run.waiting or (run.waiting == NO_WORKER) != (reason == NO_WORKER)
                if has_news and run.phase == "queued":
                    feed.publish(Waiting(reason))

    async def _insist(self, step: Callable[[], Awaitable[T]]) -> T:
        while True:
            with suppress(StoreUnavailable):
                return await step()
            await asyncio.sleep(self._means.config.patience.retry)


def _is_over(row: AnyRow) -> bool:
    """Whoever takes up such a run only closes it, which needs no place in any queue."""
    return bool(
        row.platform == TERMINAL or row.stop_requested or time.time() - row.created_at > TOO_OLD
    )


def _spawn(tasks: set[asyncio.Task[Any]], work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    async def logged() -> None:
        try:
            await work
        except Exception:
            log.exception("the upkeep of runs failed")

    task = asyncio.create_task(logged(), context=contextvars.Context())
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    task.add_done_callback(lambda _: work.close())  # it may be cancelled before it has begun
    return task


async def _every(seconds: float, step: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await step()
        except StoreUnavailable:
            pass  # the store has logged it
        except Exception:
            log.exception("the upkeep of runs failed, and will be tried again")
