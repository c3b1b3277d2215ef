"""The thinkers' rounds: drafts first, then critiques."""

import asyncio
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from engine.council import prompts
from engine.council.job import Job, Stakes
from engine.council.path_keeping import keeps_path
from engine.council.session import Session
from engine.council.turns import take_turn
from engine.events import PhaseBegan
from engine.funding.routing import choose_route
from engine.plan import PlannedSeat, Route
from engine.providers.exchange import Failure
from engine.seats import FEWEST_THINKERS
from engine.snapshot import Call


class _Quorum(Stakes):
    """Two drafts, and at least half, are enough to stop waiting for a silent seat."""

    def __init__(self, session: Session, seats: Sequence[PlannedSeat]) -> None:
        self._session, self._seats = session, seats
        self.finished = 0

    def is_needed(self) -> bool:
        troubles, now = self._session.payer.troubles, time.time()
        choices = [choose_route(seat.routes, troubles, now) for seat in self._seats]
        return sum(bool(c and c.not_before <= now) for c in choices) < FEWEST_THINKERS

    def can_do_without(self) -> bool:
        return self.finished >= max(FEWEST_THINKERS, len(self._seats) / 2)

    def should_hurry(self, route: Route) -> bool:
        # While another seat is at work it may bring the quorum. While none has finished, the
        # question itself is probably slow.
        watches = self._session.watches.values()
        return self.finished > 0 and all(watch.is_overdue for watch in watches)


class _HasADraft(_Quorum):
    """In a critique round every seat has its last draft to fall back on."""

    def is_needed(self) -> bool:
        return False

    def can_do_without(self) -> bool:
        return self.finished > 0


def shuffled(drafts: Sequence[Call], *seed: object) -> list[Call]:
    """In an order that is this reader's own, and the same after a restart."""
    return random.Random("/".join(map(str, seed))).sample(drafts, len(drafts))


async def draft(session: Session, seats: Sequence[PlannedSeat]) -> None:
    await _round(session, _Quorum(session, seats), seats, partial(_draft_job, session))


async def critique(session: Session, seats: Sequence[PlannedSeat]) -> None:
    run = session.run
    rounds = run.plan.options.rounds or 0
    for number in range(1, rounds + 1):
        earlier = run.model_copy(update={"calls": [c for c in run.calls if c.round < number]})
        drafts = {call.seat: call for call in earlier.finished_drafts}
        if session.wants_answer.is_set():
            return None
        if len(drafts) < FEWEST_THINKERS:
            return session.note("There was no critique: it takes two drafts.")
        session.publish(PhaseBegan("critiquing", number))
        critics = [seat for seat in seats if seat.name in drafts]
        job_for = partial(_critique_job, session, number, drafts)
        calls = await _round(session, _HasADraft(session, critics), critics, job_for)
        for call in calls:
            if call.failure:
                session.note(f"{call.seat} failed in round {number}, and keeps its last draft.")
        has_moved = any(call.changed_position for call in calls)
        if number < rounds and not has_moved and not session.wants_answer.is_set():
            return session.note(f"Critique ended after round {number}: nobody changed position.")


async def _round(
    session: Session,
    quorum: _Quorum,
    seats: Sequence[PlannedSeat],
    job_for: Callable[[PlannedSeat, Stakes], Job],
) -> list[Call]:
    """All seats at once, until each has ended or the asker wants the answer now."""
    calls: list[Call] = []

    async def turn(seat: PlannedSeat) -> None:
        call = await take_turn(session, job_for(seat, quorum))
        calls.append(call)
        quorum.finished += not call.failure
        if len(calls) == len(seats):
            hurry.cancel()

    async def answer_now() -> None:
        await session.wants_answer.wait()
        await session.feed.until(lambda run: run.can_answer_now)
        if len(calls) < len(seats):
            session.note(detour="answered early")
        for task in turns:
            task.cancel()

    async with asyncio.TaskGroup() as group:
        turns = [group.create_task(turn(seat)) for seat in seats]
        hurry = group.create_task(answer_now())
    await session.keep_drafts()
    return calls


def _draft_job(session: Session, seat: PlannedSeat, stakes: Stakes) -> Job:
    job = replace(_thinker_job(session, seat, stakes), finish=_check_draft)
    if not keeps_path(session):
        return job
    return replace(job, prompt=prompts.with_proposal(job.prompt), may_propose=True)


def _check_draft(call: Call) -> None:
    if not call.failure and not call.text.strip():  # it was all tags, or all proposal
        call.failure = Failure(kind="empty")


def _thinker_job(session: Session, seat: PlannedSeat, stakes: Stakes) -> Job:
    prompt = prompts.for_draft(
        session.asked, seat.specialty, bool(session.run.plan.options.creative)
    )
    return Job(seat=seat, purpose="draft", prompt=prompt, routes=seat.routes, stakes=stakes)


def _critique_job(
    session: Session, number: int, drafts: dict[str, Call], seat: PlannedSeat, stakes: Stakes
) -> Job:
    job, own = _thinker_job(session, seat, stakes), drafts[seat.name]
    others = [call for call in drafts.values() if call is not own]
    texts = [call.text for call in shuffled(others, session.run.id, seat.name, number)]
    return replace(
        job,
        purpose="critique",
        round=number,
        prompt=prompts.for_critique(job.prompt, own.text, texts),
        finish=partial(_read_critique, own),
    )


def _read_critique(last_draft: Call, call: Call) -> None:
    """A reply with no whole revision in it leaves the last draft standing."""
    if call.failure:
        return
    reply = call.text
    revision = "" if call.cut_off else _tagged(prompts.REVISION_TAG, reply)
    changed = _tagged(prompts.CHANGED_TAG, reply).lower()
    call.critique = _tagged(prompts.CRITIQUE_TAG, reply) or reply.partition("<council-")[0].strip()
    call.text = revision or last_draft.text
    call.cut_off = last_draft.cut_off and not revision
    call.changed_position = call.text != last_draft.text and not changed.startswith("no")


def _tagged(tag: str, reply: str) -> str:
    found = re.search(rf"<{tag}>(.*?)(?:</?council-|\Z)", reply, re.DOTALL | re.IGNORECASE)
    return found[1].strip() if found else ""
