"""Carries the runs that this process owns, each to exactly one end."""

import asyncio
import logging
from collections.abc import Callable

from engine.context import current_run
from engine.council.deliberation import deliberate
from engine.council.history import prompt_for
from engine.council.queue import FairQueue
from engine.council.session import Halt, Means, Session
from engine.events import CallChanged, Ended, Feed, Waiting
from engine.funding.profile import Profiles
from engine.providers.exchange import Failure
from engine.snapshot import Snapshot
from engine.wording import count

log = logging.getLogger(__name__)

CRASHES_TO_CLOSE = 2
TOO_OLD = 3600
LAST_WRITES = 5
"""Seconds that a shutdown gives the database."""


class Runner:
    def __init__(self, means: Means, profiles: Profiles) -> None:
        self._means = means
        self._profiles = profiles
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.sessions: dict[str, Session] = {}
        self.queue = FairQueue(means.config.max_running)
        self.observers: list[Callable[[Snapshot], None]] = []
        """Each gets every run that ends here, once it is stored."""

    def hold(self, session: Session) -> None:
        self.sessions[session.run.id] = session

    def start(self, run_id: str) -> None:
        if run_id in self.sessions and run_id not in self._tasks:
            self._tasks[run_id] = asyncio.create_task(self._carry(self.sessions[run_id]))

    def halt(self, run_id: str, why: Halt) -> None:
        if session := self.sessions.get(run_id):
            session.halt(why)
            self.start(run_id)

    async def finished(self, run_id: str) -> None:
        if task := self._tasks.get(run_id):
            await asyncio.wait([task])

    async def take_up(self, run: Snapshot, crashes: int, now: float) -> Session:
        """Hold a stored run that this process has claimed."""
        runs = self._means.store.runs
        asked, _ = await prompt_for(runs, run.question, run.conversation, run.created_at)
        session = Session(self._means, Feed(run), await self._profiles.of(run.plan.payer), asked)
        for call in run.calls:
            if call.is_open:
                call.state, call.failure, call.ended_at = "failed", Failure(kind="interrupted"), now
                session.publish(CallChanged(call))
        if run.phase != "queued":
            session.note(detour="resumed after a restart")
        if not run.is_question:
            session.halt("failed")
        elif crashes >= CRASHES_TO_CLOSE:
            session.note("Council went down twice during this question, so it was closed.")
            session.halt("failed")
        elif now - run.created_at > TOO_OLD:
            session.note("Council was down for too long to finish this question. Retry if needed.")
            session.halt("failed")
        self.hold(session)
        return session

    async def drain(self, grace: float) -> None:
        """Let runs finish for a while, then leave the rest for the next start."""
        if self._tasks and grace:
            await asyncio.wait(self._tasks.values(), timeout=grace)
        for run_id in list(self.sessions):
            self.halt(run_id, "left")
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=LAST_WRITES)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _carry(self, session: Session) -> None:
        run = session.run
        current_run.set(run.id)
        try:
            if ended := await self._outcome(session):
                session.publish(ended)
            await session.saved()
            if session.halted == "lost":
                log.warning("the run has another owner now")
            elif not ended:
                await self._means.store.leases.release(run.id, self._means.owner)
            else:
                log.info("run ended: %s after %d calls", run.status, len(run.calls))
                for observe in self.observers:
                    observe(run)
        except Exception:
            log.exception("the run's end could not be recorded")
        finally:
            del self.sessions[run.id], self._tasks[run.id]

    async def _outcome(self, session: Session) -> Ended | None:
        """None if the run is for someone else to finish."""
        try:
            if not session.halted:
                async with session.whole:
                    return await self._in_turn(session)
        except Exception:
            log.exception("the run failed")
            session.note(
                "Council hit an error of its own. Retry, and tell the operator if it lasts."
            )
            return Ended("failed")
        halted = session.halted
        return Ended(halted) if halted in ("stopped", "refused", "failed") else None

    async def _in_turn(self, session: Session) -> Ended:
        asker = session.run.question.asker
        if is_queued := self.queue.is_full:
            ahead = count(self.queue.waiting, "other question")
            session.publish(Waiting(f"Council is busy; this is in the queue with {ahead}"))
        async with self.queue.place(asker.workspace or asker.member, asker.member):
            if is_queued:
                session.publish(Waiting())
                session.payer = await self._profiles.of(session.payer.account)
            return await deliberate(session)
