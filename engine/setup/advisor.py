"""Asks the helper model for a plan. Caps and usage count the call."""

import asyncio
from collections.abc import Mapping

from pydantic import ValidationError

from engine.catalog.models import ModelInfo
from engine.council.errands import run_errand
from engine.council.prompts import for_advice
from engine.errors import CouncilError
from engine.funding.payer import Payer
from engine.planner import Advice, advice_options
from engine.providers.advice import brief
from engine.seats import HELPER, Dials, Target
from engine.setup.editor import Editor, usable_keys
from engine.setup.facts import model_facts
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
    try:
        async with asyncio.timeout(LONGEST_WAIT):
            call = await run_errand(editor.council.means, payer, editor.actor, helper, prompt)
    except TimeoutError:
        raise CouncilError("The AI advisor took too long.") from None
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
