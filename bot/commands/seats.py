"""`council seats`."""

from typing import TYPE_CHECKING, Literal

from cyclopts import App

from adapters.terminal.output import print_table, remark, say
from bot.commands.editing import editing
from bot.commands.keys import target_of
from bot.commands.opening import CouncilName
from bot.commands.seat_models import hosts, models
from bot.commands.seat_plans import plan
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError
from engine.setup.facts import key_name, seat_settings, seat_state

if TYPE_CHECKING:
    from engine.catalog.catalog import Catalog
    from engine.funding.lineup import Lineup, SeatView
    from engine.setup.editor import Editor

seats = App(name="seats", help="Choose the models that sit on the operator's council.")
for command in (plan, models, hosts):
    seats.command(command)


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
    fallback_key: str | None = None,
    host: str | None = None,
    council_name: CouncilName = "",
    workspace: WorkspaceName = None,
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
        fallback_key: The label of the key to use there.
        host: The one OpenRouter host to use, as `seats hosts` lists it.
    """
    async with editing(workspace, council_name, may_be_new=True) as editor:
        fallback = None
        if fallback_provider and fallback_model:
            fallback = await target_of(editor, fallback_provider, fallback_model, fallback_key)
        elif fallback_provider or fallback_model or fallback_key:
            raise CouncilError("A fallback needs both --fallback-provider and --fallback-model.")
        await editor.council.seating.set(
            editor.account,
            seat.lower(),
            await target_of(editor, provider, model, key),
            council=editor.name,
            specialty=specialty,
            effort=effort.lower(),
            supercharge=supercharge,
            fallback=fallback,
            host=host,
        )
        await _print_seats(editor)


@seats.command(name="list")
async def list_seats(*, council_name: CouncilName = "", workspace: WorkspaceName = None) -> None:
    """Show every seat as it would really run."""
    async with editing(workspace, council_name) as editor:
        await _print_seats(editor)


@seats.command
async def clear(
    seat: str | None = None,
    /,
    *,
    auto: bool = False,
    council_name: CouncilName = "",
    workspace: WorkspaceName = None,
) -> None:
    """Clear one seat, or all of them.

    Args:
        seat: Left out, every seat.
        auto: Clear only what `seats plan` applied, and leave manual seats alone.
    """
    async with editing(workspace, council_name) as editor:
        await editor.council.seating.clear(
            editor.account,
            seat and seat.lower(),
            council=editor.name,
            source="auto" if auto else None,
        )
        await _print_seats(editor)


@seats.command
async def fill(
    seat: str, /, *, council_name: CouncilName = "", workspace: WorkspaceName = None
) -> None:
    """Use one seat's provider and key for all seats, but for manual ones on other providers.

    Args:
        seat: The seat whose key fills the rest.
    """
    from engine.setup.smart import SmartSetup

    async with editing(workspace, council_name) as editor:
        await SmartSetup(editor).fill_from(seat.lower())
        await _print_seats(editor)


@seats.command
async def replace(
    seat: str, /, *, council_name: CouncilName = "", workspace: WorkspaceName = None
) -> None:
    """Replace a seat's retired model with the listed one that is most like it.

    Args:
        seat: The seat whose model was retired.
    """
    async with editing(workspace, council_name) as editor:
        await editor.replace_retired(seat.lower())
        await _print_seats(editor)


@seats.command
async def built_ins(
    state: Literal["on", "off"],
    /,
    *,
    council_name: CouncilName = "",
    workspace: WorkspaceName = None,
) -> None:
    """Turn the thinkers `gemini`, `deepseek` and `gptoss` on or off together.

    Args:
        state: Under a plan from `seats plan`, exactly its seats and the manual ones run either way.
    """
    async with editing(workspace, council_name) as editor:
        await editor.switch(built_ins=state == "on")
        await _print_seats(editor)


async def _print_seats(editor: "Editor") -> None:
    lineup = await editor.lineup()
    print_lineup(lineup, editor.council.catalog)
    for seat in lineup.seats:
        if model := editor.replacement(seat):
            remark(f"`council seats replace {seat.name}` would seat {model.id}.")


def print_lineup(lineup: "Lineup", catalog: "Catalog") -> None:
    headings = ("Seat", "Model", "Source", "Provider", "Settings")
    print_table(headings, (_seat_row(lineup, seat, catalog) for seat in lineup.seats))
    say(lineup.readiness + (" (default council)" if lineup.is_default else ""), "bold")
    if keys := dict.fromkeys(key_name(seat.key) for seat in lineup.seats if seat.key):
        say(f"Paid with {', '.join(keys)}", "dim")
    for warning in lineup.warnings:
        say(warning, "yellow")


def _seat_row(lineup: "Lineup", seat: "SeatView", catalog: "Catalog") -> tuple[str, ...]:
    if not (seat.planned and seat.key):
        model = seat.binding.target.model if seat.binding else ""
        return seat.name, model, f"unavailable: {seat.why_not}", "", ""
    planned, provider = seat.planned, seat.key.provider
    if len({s.key.id for s in lineup.seats if s.key and s.key.provider == provider}) > 1:
        provider += f" ({seat.key.label or seat.key.masked})"
    settings = (planned.specialty, *seat_settings(seat), seat_state(lineup, seat, catalog))
    return seat.name, planned.own.model, planned.source, provider, "; ".join(filter(None, settings))
