"""`council seats plan`: Smart setup."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, Token, convert

from adapters.terminal.output import print_json, print_table, remark, say
from bot.commands.editing import editing
from bot.commands.opening import AsJson, CouncilName
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError
from engine.seats import Budget, Reasoning
from engine.setup.facts import price_of
from engine.wording import cost_range

if TYPE_CHECKING:
    from engine.planner import Proposal, ProposedSeat


def _in_any_case(dial: Any, tokens: Sequence[Token]) -> Any:
    """The screens and the docs write Medium."""
    return convert(dial, [token.evolve(value=token.value.lower()) for token in tokens])


async def plan(
    *,
    budget: Annotated[Budget | None, Parameter(converter=_in_any_case)] = None,
    reasoning: Annotated[Reasoning | None, Parameter(converter=_in_any_case)] = None,
    max_cost: Decimal | None = None,
    roll: int = 0,
    advisor: bool = False,
    apply: bool = False,
    as_json: AsJson = False,
    council_name: CouncilName = "",
    workspace: WorkspaceName = None,
) -> None:
    """Propose a council from the models that your keys can fund. Manual seats are kept.

    Args:
        budget: Left out, the one last applied, else `medium`, or `free` on free keys.
        reasoning: Left out, the one last applied, or `standard`.
        max_cost: Dollars per run, for the custom budget.
        roll: 1 gives the next-best plan, 2 the one after it, and so on.
        advisor: Let the helper model propose the plan, which takes one call.
        apply: Seat the plan. Without this nothing changes.
    """
    from engine.setup.smart import SmartSetup, checked_cost

    if roll < 0:
        raise CouncilError("--roll takes a positive number.")
    if max_cost is not None and checked_cost(max_cost) and budget not in (None, "custom"):
        raise CouncilError("--max-cost goes with --budget custom.")
    given = {
        "budget": "custom" if max_cost else budget,
        "reasoning": reasoning,
        "max_cost": max_cost,
    }
    moved = {dial: value for dial, value in given.items() if value}
    async with editing(workspace, council_name, may_be_new=True) as editor:
        smart = SmartSetup(editor)
        draft = await smart.fresh_draft()
        dials = draft.dials.model_copy(update={**moved, "advisor": advisor})
        if dials.budget == "custom" and not dials.max_cost:
            raise CouncilError("--budget custom needs --max-cost, such as --max-cost 0.05.")
        draft = draft.model_copy(update={"dials": dials, "roll": roll})
        preview = await smart.preview(await smart.advised(draft) if advisor else draft)
        if apply:
            await smart.apply(preview)
    proposal = preview.proposal
    if preview.note:
        remark(preview.note, "yellow")
    if as_json:
        facts = {"budget": dials.budget, "reasoning": dials.reasoning, "applied": apply}
        print_json(_plan_json(proposal) | facts)
        return
    headings = ("Seat", "Provider", "Model", "Vendor", "Price in/out", "Why")
    print_table(headings, map(_plan_row, proposal.seats))
    say(f"Cost per run: {cost_range(proposal.estimate)}. Prices are per million tokens.")
    remark("Applied." if apply else "Nothing has changed. Add --apply to seat this plan.")


def _plan_row(seat: "ProposedSeat") -> tuple[str, ...]:
    target, info = seat.target, seat.info
    return seat.seat, target.provider, target.model, info.vendor, price_of(info.price), seat.reason


def _plan_json(proposal: "Proposal") -> dict[str, object]:
    estimate = proposal.estimate
    return {
        "seats": [
            {
                "seat": seat.seat,
                "provider": seat.target.provider,
                "model": seat.target.model,
                "reason": seat.reason,
                "vendor": seat.info.vendor,
                "manual": seat.is_pinned,
            }
            for seat in proposal.seats
        ],
        "cost_usd": {"low": float(estimate.low), "high": float(estimate.high)}
        if estimate.complete
        else None,
    }
