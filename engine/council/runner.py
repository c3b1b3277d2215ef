"""Carries the runs that this process owns, each to exactly one end."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from engine.context import current_run
from engine.council.deliberation import deliberate
from engine.council.history import prompt_for
from engine.council.prompts import Prompt
from engine.council.queue import FairQueue
from engine.council.session import Halt, Means, Session
from engine.errors import StoreUnavailable
from engine.events import CallChanged, Ended, Feed, Waiting
from engine.funding.profile import Profile, Profiles
from engine.people import TERMINAL
from engine.providers.exchange import Failure
from engine.snapshot import Snapshot
from engine.wording import count

log = logging.getLogger(__name__)

CRASHES_TO_CLOSE = 2
TOO_OLD = 3600
LAST_WRITES = 5
"""Seconds that a shutdown gives the database."""
OPENING_PAUSE = 0.05
"""Between a shutdown's looks at the runs whose question is still being posted."""


@dataclass(frozen=True)
class Stored:
    run: Snapshot
    payer: Profile
    asked: Prompt


class Runner:
    def __init__(
        self, means: Means, profiles: Profiles, when_lost: Callable[[Feed], object]
    ) -> None:
        self._means = means
        self._when_lost = when_lost
        self._profiles = profiles
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.sessions: dict[str, Session] = {}
        self.queue = FairQueue(means.config.max_running)
        self.observers: list[Callable[[Snapshot], None]] = []
        """Each gets every run that ends here, once it is stored."""

    def hold(self, session: Session) -> None:
        self.sessions[session.run.id] = session

    def unstarted(self, run_id: str) -> Session | None:
        return None if run_id in self._tasks else self.sessions.get(run_id)

    def start(self, run_id: str) -> None:
        if session := self.unstarted(run_id):
            self._tasks[run_id] = asyncio.create_task(self._carry(session))

    def halt(self, run_id: str, why: Halt) -> None:
        if session := self.sessions.get(run_id):
            session.halt(why)
            self.start(run_id)

    async def finished(self, run_id: str) -> None:
        if task := self._tasks.get(run_id):
            await asyncio.wait([task])

    async def load(self, run_id: str) -> Stored | None:
        runs = self._means.store.runs
        if not (run := await runs.load(run_id)):
            return None
        asked, _ = await prompt_for(runs, run.question, run.conversation, run.created_at)
        return Stored(run, await self._profiles.of(run.plan.payer), asked)

    def take_up(self, feed: Feed, stored: Stored, crashes: int, why: Halt | None) -> Session:
        """Hold a stored run that this process has claimed."""
        run, now = stored.run, time.time()
        feed.replace(run)
        session = Session(self._means, feed, stored.payer, stored.asked)
        for call in run.calls:
            if call.is_open:
                call.state, call.failure, call.ended_at = "failed", Failure(kind="interrupted"), now
                session.publish(CallChanged(call))
        if run.waiting:
            session.publish(Waiting())
        if why:
            session.halt(why)
        elif reason := _reason_to_close(run, crashes, now):
            session.note(reason)
            session.halt("failed")
        elif run.phase != "queued":
            session.note(detour="resumed after a restart")
        self.hold(session)
        return session

    async def drain(self, grace: float) -> None:
        """Let runs finish for a while, then leave the rest for the next start."""
        with suppress(TimeoutError):
            async with asyncio.timeout(grace):
                while self.sessions and grace:
                    if self._tasks:
                        await asyncio.wait(self._tasks.values())
                    else:
                        await asyncio.sleep(OPENING_PAUSE)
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
                self._when_lost(session.feed)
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
            session.publish(Waiting(waiting_among(self.queue.waiting)))
        async with self.queue.place(asker.workspace or asker.member, asker.member):
            if is_queued:
                session.publish(Waiting())
                with suppress(StoreUnavailable):
                    session.payer = await self._profiles.of(session.payer.account)
            with session.sharing_text():
                return await self._through_outages(session)

    async def _through_outages(self, session: Session) -> Ended:
        """Deliberating again costs nothing for the calls that have finished."""
        while True:
            try:
                return await deliberate(session)
            except* StoreUnavailable:
                await asyncio.sleep(self._means.config.patience.retry)


def waiting_among(others: int) -> str:
    return f"Council is busy; this is in the queue with {count(others, 'other question')}"


def _reason_to_close(run: Snapshot, crashes: int, now: float) -> str:
    if not run.is_question or run.question.place.platform == TERMINAL:
        return "The command that started this was ended before it had an answer."
    if crashes >= CRASHES_TO_CLOSE:
        return "Council went down twice during this question, so it was closed."
    if now - run.created_at > TOO_OLD:
        return "Council was down for too long to finish this question. Retry if needed."
    return ""
