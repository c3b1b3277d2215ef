"""`/council seats`: the council as it would run just now, and who pays."""

from dataclasses import replace

from adapters.chat.commands.admin import BACK
from adapters.chat.commands.setup.panel import Panel, brief, is_on, line
from adapters.chat.commands.sharing import USE_OWN, payer_switch
from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.scope import MINE
from adapters.chat.ui import Block, Button, Buttons, Choice, Select, Small, Text, action
from engine.errors import Refused
from engine.funding.lineup import Lineup, SeatView
from engine.funding.payer import Payer, find_payer
from engine.providers.table import PROVIDERS
from engine.seats import BUILT_IN, FEWEST_THINKERS, OPEN_THINKERS, CouncilSettings
from engine.setup.facts import boost_state, seat_settings, seat_state
from engine.wording import PAYERS

handlers = Handlers()

NOT_READY = f"A question needs a judge and {FEWEST_THINKERS} thinkers. Smart setup can choose them."


@handlers.command("seats", "See and choose the models on your council")
@handlers.action("seats")
async def open_seats(context: Context, scope: str = MINE) -> None:
    await show_seats(await Panel.of(context, scope))


async def payer_here(context: Context) -> Payer | str:
    """Who would pay for this person's question here, or why nobody would."""
    try:
        return await find_payer(
            context.council.profiles, context.person, context.turn.place, context.standing
        )
    except Refused as refusal:
        return str(refusal)


async def show_seats(panel: Panel, note: str = "") -> None:
    scope, own = panel.scope, await panel.editor.payer()
    here = own if scope.is_workspace or scope.council else await payer_here(panel.context)
    # A member who chose the workspace's council sees that one, whatever they have just changed.
    if isinstance(here, Payer) and here.profile.account != scope.account:
        blocks = await _shared(panel, here, has_own_keys=bool(own.keys))
    elif own.keys:
        blocks = [*([Text(prose(here))] if isinstance(here, str) else []), *await _own(panel, own)]
    else:
        why = here if isinstance(here, str) else "There is no key yet, so no seat can run."
        blocks = [
            Text(prose(why)),
            Buttons([panel.button("Add a key", "key_form", style="primary")]),
        ]
    await panel.show("Seats", blocks, note)


async def _shared(panel: Panel, payer: Payer, *, has_own_keys: bool) -> list[Block]:
    """Read-only, and with nothing about the keys but whose they are."""
    name = payer.default_council
    lineup = await panel.context.council.planner.lineup(payer, name)
    keeper = "An admin" if payer.kind == "workspace" else "The operator"
    pays = f"Here {PAYERS[payer.kind]} pays{f', for the {name} council' if name else ''}."
    own = USE_OWN if has_own_keys else panel.button("Add my own key", "key_form")
    return [
        *_summary(panel.context, lineup, payer, pays),
        Small(f"{keeper} chooses these seats. On your own key, you do."),
        Buttons([*(panel.ask_button("primary") if lineup.is_ready else []), own]),
    ]


async def _own(panel: Panel, payer: Payer) -> list[Block]:
    context, editor = panel.context, panel.editor
    lineup = await context.council.planner.lineup(payer, editor.name)
    settings = payer.profile.settings(editor.name)
    blocks = _summary(context, lineup, payer, f"{panel.whose.capitalize()} keys pay.")
    if not lineup.is_ready:
        blocks.append(Text(NOT_READY))
    replacements = [
        panel.button(brief(f"{seat.name}: use {model.id}"), "seat_replace", seat.name)
        for seat in lineup.seats
        if (model := editor.replacement(seat))
    ]
    has_plan = any(b.source == "auto" and b.council == editor.name for b in payer.profile.bindings)
    choices = [Choice(seat.name, seat.name, _model_of(seat)) for seat in lineup.seats]
    if vacant := _vacant_seat(lineup, settings, has_plan):
        choices.append(Choice(vacant, "Add a thinker"))
    main = [
        *(panel.ask_button("primary") if lineup.is_ready else []),
        panel.button("Smart setup", "plan", style="plain" if lineup.is_ready else "primary"),
        panel.button("Boost", "boost"),
        panel.button("Defaults", "defaults"),
        panel.button("Keys", "keys"),
    ]
    more = [Button("Councils", action("councils", replace(panel.scope, council="")))]
    if has_plan:
        more.append(panel.button("Clear auto", "seats_clear_auto"))
    # A plan names its own seats, so the switch would change nothing under one.
    if not settings.built_ins or not (has_plan or lineup.is_default):
        state = "off" if settings.built_ins else "on"
        more.append(panel.button(f"Turn built-in thinkers {state}", "built_ins", state))
    more += [BACK] if panel.scope.is_workspace else await payer_switch(context)
    return [
        *blocks,
        Buttons(replacements),
        Select("Change a seat", panel.scope.action("seat"), choices),
        Buttons(main),
        Buttons(more),
    ]


def _summary(context: Context, lineup: Lineup, payer: Payer, pays: str) -> list[Block]:
    default = " This is the default council." if lineup.is_default else ""
    boost = payer.profile.boost
    remarks = [*lineup.warnings, *([boost_state(boost)] if boost and boost.is_active else [])]
    return [
        Text(f"**{lineup.readiness}.** {literal(pays)}{default}"),
        Text("\n".join(f"- {seat_row(context, lineup, seat)}" for seat in lineup.seats)),
        *(Small(literal(remark)) for remark in remarks),
    ]


def seat_row(context: Context, lineup: Lineup, seat: SeatView) -> str:
    if not seat.planned:
        return f"**{seat.name}** {line(_model_of(seat), f'unavailable: {seat.why_not}')}"
    details = (brief(seat.planned.specialty), *map(brief, seat_settings(seat)))
    state = seat_state(lineup, seat, context.council.catalog)
    row = f"**{seat.name}** {line(_model_of(seat), seat.planned.source, *details)}"
    return f"{row} · **{literal(state)}**" if state else row


def _model_of(seat: SeatView) -> str:
    target = seat.binding and seat.binding.target
    return f"{brief(target.model)} at {PROVIDERS[target.provider].name}" if target else ""


def _vacant_seat(lineup: Lineup, settings: CouncilSettings, has_plan: bool) -> str | None:
    taken = {seat.name for seat in lineup.seats}
    built_ins = BUILT_IN if settings.built_ins or has_plan else ()
    return next((seat for seat in (*OPEN_THINKERS, *built_ins) if seat not in taken), None)


@handlers.action("seat_replace")
async def replace_retired(context: Context, scope: str, seat: str) -> None:
    panel = await Panel.of(context, scope)
    old = await panel.editor.replace_retired(seat)
    await show_seats(panel, f"Replaced {brief(old.target.model)} in the {seat} seat.")


@handlers.action("seats_clear_auto")
async def clear_auto(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await context.council.seating.clear(
        panel.scope.account, council=panel.scope.council, source="auto", actor=context.person
    )
    await show_seats(panel, "Cleared what Smart setup chose. Manual seats are as they were.")


@handlers.action("built_ins")
async def switch_built_ins(context: Context, scope: str, state: str) -> None:
    panel = await Panel.of(context, scope)
    await panel.editor.switch(built_ins=is_on(state))
    await show_seats(panel)
