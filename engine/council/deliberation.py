"""One question's trip through the council."""

import time
from collections.abc import Sequence
from dataclasses import replace

from engine.council import path_keeping, thinking
from engine.council.calls import price_the_rest
from engine.council.categorizing import categorize
from engine.council.judging import judge
from engine.council.memory import recalling
from engine.council.prompts import Exhibit, Prompt
from engine.council.session import Session
from engine.events import Answered, Ended, PhaseBegan
from engine.funding.routing import choose_route
from engine.plan import PlannedSeat
from engine.providers.advice import brief, seat_trouble
from engine.seats import FEWEST_THINKERS
from engine.snapshot import Call, Status
from engine.wording import clock


async def deliberate(session: Session) -> Ended:
    run = session.run
    if run.outcome:  # a run that is taken up again skips what it has left behind
        return Ended(run.outcome)
    if keeps_path := path_keeping.keeps_path(session):
        session.asked = _with(session.asked, await path_keeping.path_exhibits(session))
    async with recalling(session) as recalled:
        if run.phase != "judging":
            await _think(session)
    drafts = run.finished_drafts
    for seat in run.plan.thinkers:
        _account_for(session, seat.name, run.draft_of(seat.name), has_others=bool(drafts))
    if not drafts:
        # Enough seats for a council are worth a retry, though others may reset later.
        retry_at = max(_resets(session, run.plan.thinkers)[:FEWEST_THINKERS], default=None)
        _tell_of_reset(session, retry_at)
        return Ended("failed", retry_at=retry_at)
    is_judged, verdict = await judge(session, drafts, _with(session.asked, recalled))
    status: Status = (
        "answered" if is_judged and len(drafts) == len(run.plan.thinkers) else "degraded"
    )
    if status == "degraded":
        seats = (*run.plan.thinkers, run.plan.judge)
        _tell_of_reset(session, max(_resets(session, seats), default=None))
    if keeps_path:
        session.publish(Answered(status, verdict))
        await path_keeping.after_answer(session)
    await price_the_rest(session)
    return Ended(status, verdict)


async def _think(session: Session) -> None:
    session.publish(PhaseBegan("drafting"))
    thinkers = await categorize(session)
    await thinking.draft(session, thinkers)
    if session.run.finished_drafts:
        await thinking.critique(session, thinkers)


def _with(asked: Prompt, exhibits: list[Exhibit]) -> Prompt:
    """The new exhibits go first, since that is the order in which they are cut to fit."""
    return replace(asked, background=[*exhibits, *asked.background])


def _account_for(session: Session, seat: str, draft: Call | None, *, has_others: bool) -> None:
    """Say what is missing from a thinker, and why."""
    if draft and draft.state == "done":
        if draft.cut_off:
            session.note(f"The draft by {seat} was cut off at its output limit.")
        return
    calls = [call for call in session.run.calls if call.seat == seat]
    # A detour's failure comes later, but the seat's own model is what its owner can fix.
    last = next((call for call in reversed(calls) if call.via == "own"), None)
    if last and last.failure:
        session.note(
            seat_trouble(seat, last.failure, last.provider, last.model),
            f"without {seat} ({brief(last.failure)})" if has_others else "",
        )
    else:
        session.note(f"{seat} had not finished when the answer was called for.")


def _resets(session: Session, seats: Sequence[PlannedSeat]) -> list[float]:
    """When each seat that a rate limit holds up can work again, soonest first."""
    troubles, now = session.payer.troubles, time.time()
    choices = [
        choose_route([r for r in seat.routes if r.via != "stand-in"], troubles, now, is_needed=True)
        for seat in seats
    ]
    return sorted(choice.not_before for choice in choices if choice and choice.not_before > now)


def _tell_of_reset(session: Session, at: float | None) -> None:
    if at:
        session.note(f"The rate limits reset at {clock(at)}.")
