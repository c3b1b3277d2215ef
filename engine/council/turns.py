"""A seat's turn: one call or Supercharge's five, on the boost if there is one to take."""

import asyncio
from dataclasses import replace

from engine.council import prompts
from engine.council.job import Job
from engine.council.serving import call_seat
from engine.council.session import Session
from engine.errors import StoreUnavailable
from engine.funding.costs import SUPERCHARGE_ATTEMPTS
from engine.seats import Boost
from engine.snapshot import Call


async def take_turn(session: Session, job: Job) -> Call:
    """Raises nothing when the seat fails: the call says so."""
    if done := job.done_among(session.run.calls):
        return done
    is_boosted = job.routes[0].via == "boost" and await _take_boost(session)
    if not is_boosted:
        job = replace(job, routes=[route for route in job.routes if route.via != "boost"])
    first = len(session.run.calls)
    try:
        if job.seat.supercharge and job.purpose != "critique":
            return await _supercharged(session, job)
        return await call_seat(session, job)
    finally:
        made = [call for call in session.run.calls[first:] if call.seat == job.seat.name]
        if is_boosted and not any(call.via == "boost" and not call.failure for call in made):
            session.later(_return_boost(session))


async def _supercharged(session: Session, job: Job) -> Call:
    # A stand-in judges once; it does not make attempts of its own.
    routes = [route for route in job.routes if route.via != "stand-in"]

    async def attempt(number: int) -> Call:
        prompt = prompts.for_attempt(job.prompt, number)
        one = replace(job, prompt=prompt, routes=routes, attempt=number, listen=None, finish=None)
        return await call_seat(session, one)

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(attempt(n + 1)) for n in range(SUPERCHARGE_ATTEMPTS)]
    done = [call for task in tasks if not (call := task.result()).failure]
    if not done:
        spare = [route for route in job.routes if route.via == "stand-in"]
        return await call_seat(session, replace(job, routes=spare)) if spare else tasks[0].result()
    prompt = prompts.for_merge(job.prompt, [call.text for call in done])
    merged = await call_seat(session, replace(job, prompt=prompt))
    if not merged.failure:
        return merged
    session.note(f"{job.seat.name} could not merge its attempts, so its fullest one was used.")
    return max(done, key=lambda call: len(call.text))


async def _take_boost(session: Session) -> bool:
    boost, run_id = session.payer.boost, session.run.id
    if boost and boost.calls_left is None and not boost.one_question:
        return True
    is_taken = False

    def edit(boost: Boost | None) -> Boost | None:
        nonlocal is_taken
        is_taken = bool(boost and (boost.is_active or boost.taken_by == run_id))
        if not boost or not is_taken:
            return boost
        if boost.one_question:
            return boost.model_copy(update={"taken_by": run_id})
        return _counted(boost, -1)

    try:
        await session.means.store.records.change(session.payer.account, Boost, "", edit)
    except StoreUnavailable:
        session.note(detour="no boost: it could not be counted")
        return False
    return is_taken


async def _return_boost(session: Session) -> None:
    records, payer = session.means.store.records, session.payer.account
    await records.change(payer, Boost, "", lambda boost: boost and _counted(boost, 1))


def _counted(boost: Boost, calls: int) -> Boost:
    if boost.calls_left is None:
        return boost
    return boost.model_copy(update={"calls_left": boost.calls_left + calls})
