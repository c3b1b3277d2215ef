"""One call to one seat, outside any question. It is a run, so that caps and usage count it."""

import time
from decimal import Decimal

from engine.council.calls import price_the_rest
from engine.council.fitting import size_of
from engine.council.job import Job, Stakes
from engine.council.prompts import Prompt
from engine.council.serving import call_seat
from engine.council.session import Means, Session
from engine.events import Ended, Feed
from engine.funding.caps import CapCheck
from engine.funding.costs import most_a_call_costs
from engine.funding.payer import Payer
from engine.people import Person, Place
from engine.plan import Plan, PlannedSeat, Question
from engine.snapshot import Call, Snapshot
from engine.store.ledger import Overdrawn
from engine.store.search import ERRAND
from engine.values import new_id


async def run_errand(
    means: Means, payer: Payer, asker: Person, seat: PlannedSeat, prompt: Prompt
) -> Call:
    """Raises Refused if a cap has no room for it."""
    session = await _open(means, payer, asker, seat, prompt)
    routes = [route for route in seat.routes if route.via not in ("boost", "stand-in")]
    job = Job(seat=seat, purpose="advice", prompt=prompt, routes=routes, stakes=Stakes())
    try:
        call = await call_seat(session, job)
        await price_the_rest(session)
        return call
    finally:
        has_answered = any(call.state == "done" for call in session.run.calls)
        session.publish(Ended("answered" if has_answered else "failed"))
        await session.saved()


async def _open(
    means: Means, payer: Payer, asker: Person, seat: PlannedSeat, prompt: Prompt
) -> Session:
    run_id, now = new_id(), time.time()
    caps = CapCheck(payer, asker, now)
    dearest = max(most_a_call_costs(route, size_of(prompt)) for route in seat.routes)
    plan = Plan(
        payer=payer.profile.account,
        payer_kind=payer.kind,
        thinkers=(),
        judge=seat,
        no_retention=payer.rules.no_retention,
        # Any seat but the judge is called only while there is room left for the judge.
        ceiling=caps.ceiling(2 * dearest, Decimal(0)),
    )
    question = Question(
        text="",
        asker=asker,
        place=Place(platform=asker.platform, workspace=asker.workspace, is_direct=True),
        trigger=f"{ERRAND}{run_id}",
        relation="advice",
    )
    run = Snapshot(id=run_id, conversation=run_id, created_at=now, question=question, plan=plan)
    lease = means.config.lease_seconds
    opened = await means.store.runs.open(run, means.owner, caps.allowances, lease)
    if isinstance(opened, Overdrawn):
        raise caps.refusal(opened, plan.ceiling)
    return Session(means, Feed(run), payer.profile, prompt)
