"""Asks the helper model for a plan. The call is a run of its own, so caps and usage count it."""

import asyncio
import time
from collections.abc import Mapping
from decimal import Decimal

from pydantic import ValidationError

from engine.catalog.models import ModelInfo
from engine.council.fitting import size_of
from engine.council.job import Job, Stakes
from engine.council.prompts import Prompt, for_advice
from engine.council.serving import call_seat
from engine.council.session import Session
from engine.errors import CouncilError
from engine.events import Ended, Feed
from engine.funding.caps import CapCheck
from engine.funding.costs import most_a_call_costs
from engine.funding.payer import Payer
from engine.people import Place
from engine.plan import Plan, PlannedSeat, Question
from engine.planner import Advice, advice_options
from engine.providers.advice import brief
from engine.seats import HELPER, Dials, Target
from engine.setup.editor import Editor, usable_keys
from engine.setup.facts import model_facts
from engine.snapshot import Call, Snapshot
from engine.store.ledger import Overdrawn
from engine.values import new_id
from engine.wording import money

MOST_MODELS = 40
LONGEST_WAIT = 120


async def advise(
    editor: Editor, payer: Payer, dials: Dials, pinned: Mapping[str, Target]
) -> Advice:
    """What the helper proposes, still to be held to the rules. Raises CouncilError."""
    options = advice_options(editor.council.catalog, usable_keys(payer), dials, pinned=pinned)
    if not (helper := (await editor.lineup()).seat(HELPER)):
        raise CouncilError("The AI advisor needs a helper seat, and none is available.")
    prompt = for_advice(
        [_line(model) for model in options.models[:MOST_MODELS]],
        options.fewest_thinkers,
        options.most_thinkers,
        options.needs_judge,
        dials.reasoning,
        money(dials.max_cost) if dials.budget == "custom" else "",
    )
    call = await _call(await _open_run(editor, payer, helper, prompt), helper)
    if call.failure:
        raise CouncilError(f"The AI advisor did not answer ({brief(call.failure)}).")
    try:
        return Advice.model_validate_json(call.text[call.text.find("{") : call.text.rfind("}") + 1])
    except ValidationError:
        raise CouncilError("The AI advisor's reply was not a plan.") from None


def _line(model: ModelInfo) -> str:
    facts = [f"provider {model.provider}", f"model {model.id}", f"by {model.vendor}"]
    facts += [f"quality {model.quality:g}"] if model.quality else []
    return "; ".join([*facts, *model_facts(model), *["reasons"] * bool(model.reasons)])


async def _open_run(editor: Editor, payer: Payer, helper: PlannedSeat, prompt: Prompt) -> Session:
    means, actor, run_id, now = editor.council.means, editor.actor, new_id(), time.time()
    caps = CapCheck(payer, actor, now)
    dearest = max(most_a_call_costs(route, size_of(prompt)) for route in helper.routes)
    plan = Plan(
        payer=editor.account,
        payer_kind=payer.kind,
        council=editor.name,
        thinkers=(),
        judge=helper,
        helper=helper,
        no_retention=payer.rules.no_retention,
        # Any seat but the judge is called only while there is room left for the judge.
        ceiling=caps.ceiling(2 * dearest, Decimal(0)),
    )
    question = Question(
        text="Smart setup",
        asker=actor,
        place=Place(platform=actor.platform, workspace=actor.workspace, is_direct=True),
        trigger=f"advice:{run_id}",
        relation="advice",
    )
    run = Snapshot(id=run_id, conversation=run_id, created_at=now, question=question, plan=plan)
    opened = await means.store.runs.open(run, means.owner, caps.allowances)
    if isinstance(opened, Overdrawn):
        raise caps.refusal(opened, plan.ceiling)
    return Session(means, Feed(run), payer.profile, prompt)


async def _call(session: Session, helper: PlannedSeat) -> Call:
    routes = [route for route in helper.routes if route.via != "boost"]
    job = Job(seat=helper, purpose="advice", prompt=session.asked, routes=routes, stakes=Stakes())
    try:
        async with asyncio.timeout(LONGEST_WAIT):
            return await call_seat(session, job)
    except TimeoutError:
        raise CouncilError("The AI advisor took too long.") from None
    finally:
        has_answered = any(call.state == "done" for call in session.run.calls)
        session.publish(Ended("answered" if has_answered else "failed"))
        await session.saved()
