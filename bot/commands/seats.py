"""`council seats`."""

from decimal import Decimal
from typing import TYPE_CHECKING

from cyclopts import App

from adapters.terminal.output import print_json, print_table, remark, say
from bot.commands.keys import describe, find_key
from bot.commands.opening import AsJson, CouncilName, operators_council
from engine.errors import CouncilError
from engine.people import OPERATOR
from engine.providers.table import provider_named
from engine.seats import Budget, Reasoning, Target
from engine.wording import cost_range, money

if TYPE_CHECKING:
    from engine.funding.lineup import Lineup, SeatView
    from engine.planner import Proposal, ProposedSeat
    from engine.service import Council

seats = App(name="seats", help="Choose the models that sit on the operator's council.")


@seats.command(name="set")
async def set_seat(
    seat: str,
    provider: str,
    model: str,
    /,
    *,
    key: str | None = None,
    specialty: str = "",
    effort: str = "auto",
    supercharge: bool = False,
    fallback_provider: str | None = None,
    fallback_model: str | None = None,
    host: str | None = None,
    council_name: CouncilName = "",
) -> None:
    """Put a model in a seat.

    Args:
        seat: `judge`, `thinker1` to `thinker5`, `gemini`, `deepseek`, `gptoss`, `categorizer`,
            `helper` or `assistant`.
        provider: A provider's id.
        model: Any model id, listed or not.
        key: The label of the key to use, in place of the provider's newest.
        specialty: The angle that this thinker takes.
        effort: Reasoning effort: `auto`, `none`, or a level such as `low` or `high`.
        supercharge: Always make four attempts and merge them.
        fallback_provider: Where to turn on an outage, exhausted credit or a retired model.
        fallback_model: The model to use there.
        host: The one OpenRouter host to use.
    """
    provider = provider_named(provider).id
    fallback = None
    if fallback_provider and fallback_model:
        fallback = Target(provider=provider_named(fallback_provider).id, model=fallback_model)
    elif fallback_provider or fallback_model:
        raise CouncilError("A fallback needs both --fallback-provider and --fallback-model.")
    async with operators_council() as council:
        key_id = find_key(await council.keyring.keys(OPERATOR), key, provider).id if key else None
        await council.seating.set(
            OPERATOR,
            seat.lower(),
            Target(provider=provider, model=model, key_id=key_id),
            council=council_name,
            specialty=specialty,
            effort=effort.lower(),
            supercharge=supercharge,
            fallback=fallback,
            host=host,
        )
        print_lineup(await council.lineup(OPERATOR, council_name))


@seats.command(name="list")
async def list_seats(*, council_name: CouncilName = "") -> None:
    """Show every seat as it would really run."""
    async with operators_council() as council:
        await _check_council(council, council_name)
        print_lineup(await council.lineup(OPERATOR, council_name))


@seats.command
async def clear(
    seat: str | None = None, /, *, auto: bool = False, council_name: CouncilName = ""
) -> None:
    """Clear one seat, or all of them.

    Args:
        seat: Left out, every seat.
        auto: Clear only what `seats plan` applied, and leave manual seats alone.
    """
    async with operators_council() as council:
        await _check_council(council, council_name)
        await council.seating.clear(
            OPERATOR, seat and seat.lower(), council=council_name, source="auto" if auto else None
        )
        print_lineup(await council.lineup(OPERATOR, council_name))


@seats.command
async def plan(
    *,
    budget: Budget | None = None,
    reasoning: Reasoning | None = None,
    max_cost: Decimal | None = None,
    roll: int = 0,
    apply: bool = False,
    as_json: AsJson = False,
    council_name: CouncilName = "",
) -> None:
    """Propose a council from the models that your keys can fund. Manual seats are kept.

    Args:
        budget: Left out, the one last applied, or `medium`.
        reasoning: Left out, the one last applied, or `standard`.
        max_cost: Dollars per run, for the custom budget.
        roll: 1 gives the next-best plan, 2 the one after it, and so on.
        apply: Seat the plan. Without this nothing changes.
    """
    from engine.planner import propose

    if roll < 0 or (max_cost is not None and max_cost <= 0):
        raise CouncilError("--roll and --max-cost take positive numbers.")
    if max_cost and budget not in (None, "custom"):
        raise CouncilError("--max-cost goes with --budget custom.")
    given = {
        "budget": "custom" if max_cost else budget,
        "reasoning": reasoning,
        "max_cost": max_cost,
    }
    moved = {dial: value for dial, value in given.items() if value}
    async with operators_council() as council:
        profile = await council.profiles.of(OPERATOR)
        dials = profile.settings(council_name).dials.model_copy(update=moved)
        bindings = profile.bindings_of(council_name).values()
        pinned = {b.seat: b.target for b in bindings if b.source == "manual"}
        keys = profile.keys
        await council.catalog.warm(keys)
        proposal = propose(council.catalog, keys, dials, pinned=pinned, roll=roll)
        if apply:
            await council.seating.apply(OPERATOR, proposal, dials, council=council_name)
    if as_json:
        facts = {"budget": dials.budget, "reasoning": dials.reasoning, "applied": apply}
        print_json(_plan_json(proposal) | facts)
        return
    print_table(
        ("Seat", "Provider", "Model", "Price in/out", "Why"), map(_plan_row, proposal.seats)
    )
    say(f"Cost per run: {cost_range(proposal.estimate)}. Prices are per million tokens.")
    remark("Applied." if apply else "Nothing has changed. Add --apply to seat this plan.")


async def _check_council(council: "Council", name: str) -> None:
    if name and name not in (await council.profiles.of(OPERATOR)).councils:
        raise CouncilError("No council has that name. `seats set` with --council makes one.")


def print_lineup(lineup: "Lineup") -> None:
    headings = ("Seat", "Model", "Source", "Provider", "Settings")
    print_table(headings, (_seat_row(lineup, seat) for seat in lineup.seats))
    say(lineup.readiness + (" (default council)" if lineup.is_default else ""), "bold")
    if keys := dict.fromkeys(describe(seat.key) for seat in lineup.seats if seat.key):
        say(f"Paid with {', '.join(keys)}", "dim")
    for warning in lineup.warnings:
        say(warning, "yellow")


def _seat_row(lineup: "Lineup", seat: "SeatView") -> tuple[str, ...]:
    if not (seat.planned and seat.key):
        model = seat.binding.target.model if seat.binding else ""
        return seat.name, model, f"unavailable: {seat.why_not}", "", ""
    planned, own = seat.planned, seat.planned.own
    settings = [
        planned.specialty,
        f"effort {own.effort}" if own.effort else "",
        f"host {own.host}" if own.host else "",
        "supercharged" if planned.supercharge else "",
        *(f"{r.via} {r.model}" for r in planned.routes if r.via in ("boost", "fallback")),
    ]
    siblings = {s.key.id for s in lineup.seats if s.key and s.key.provider == own.provider}
    provider = own.provider
    if len(siblings) > 1:
        provider += f" ({seat.key.label or seat.key.masked})"
    choice = lineup.next_choice(planned)
    if choice is None:
        settings.append("resting for now")
    elif choice.route != own:
        settings.append(f"served by {choice.route.model} for now")
    return (
        seat.name,
        own.model,
        planned.source,
        provider,
        "; ".join(filter(None, settings)),
    )


def _plan_row(seat: "ProposedSeat") -> tuple[str, ...]:
    price = seat.info.price
    cost = f"{money(price.input)}/{money(price.output)}" if price else "unknown"
    return seat.seat, seat.target.provider, seat.target.model, cost, seat.reason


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
