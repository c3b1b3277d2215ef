"""One seat: its key, specialty, effort, host, fallback and Supercharge."""

from typing import Any

from adapters.chat.commands.setup.panel import (
    LONGEST_VALUE,
    MOST_CHOICES,
    NEWEST,
    OUT_OF_DATE,
    Panel,
    is_on,
    key_choices,
    line,
)
from adapters.chat.commands.setup.seats import seat_row, show_seats
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.leaks import warn_of_leak
from adapters.chat.ui import Block, Button, Buttons, Choice, Form, Select, Small, Text, TextField
from engine.catalog.effort import efforts_of
from engine.errors import CouncilError
from engine.funding.lineup import SeatView
from engine.keys import Key
from engine.seating import check_seat
from engine.seats import ANGLES, ASSISTANT, CATEGORIZER, HELPER, JUDGE, THINKERS, Binding
from engine.setup.facts import host_facts, key_name, limits, price_of
from engine.setup.smart import SmartSetup

handlers = Handlers()

UNSET = "-"
DUTIES = {
    JUDGE: "Reads the drafts and writes the answer.",
    CATEGORIZER: "Picks angles, titles and tags, when that is switched on.",
    HELPER: "Keeps the summary of a long thread, and is Smart setup's AI advisor.",
    ASSISTANT: "Recalls earlier answers from the same channel.",
}


@handlers.action("seat")
async def open_seat(context: Context, scope: str, name: str = "") -> None:
    panel = await Panel.of(context, scope)
    await show_seat(panel, name or panel.choice)


async def show_seat(panel: Panel, name: str) -> None:
    check_seat(name)
    context, editor = panel.context, panel.editor
    seat = await editor.seat(name)
    # First, because the seat's figures are those of the hosts.
    hosts = await _host_select(panel, seat)
    lineup = await editor.lineup()
    seat = lineup.view(name)
    blocks: list[Block] = [
        Text(seat_row(context, lineup, seat)),
        Small(DUTIES.get(name, "Drafts an answer on its own.")),
    ]
    if seat.planned and seat.key:
        own = seat.planned.own
        model = context.council.catalog.info(seat.key, own.model, own.host)
        price = (
            f"{price_of(own.price)}{' per million tokens' * bool(own.price and own.price.output)}"
        )
        blocks.append(
            Small(line(key_name(seat.key), price, *limits(own.context, model.max_output)))
        )
    if seat.binding:
        blocks += await _selects(panel, seat, seat.binding)
    await panel.show(f"Seat: {name}", [*blocks, *hosts, Buttons(_buttons(panel, seat))])


async def _selects(panel: Panel, seat: SeatView, binding: Binding) -> list[Block]:
    def select(title: str, field: str, choices: list[Choice], chosen: str) -> Select:
        return Select(title, panel.scope.action("seat_set", seat.name, field), choices, chosen)

    council, target = panel.context.council, binding.target
    selects: list[Block] = []
    held = [
        k for k in await council.keyring.keys(panel.scope.account) if k.provider == target.provider
    ]
    if len(held) > 1 or (held and target.key_id not in (None, held[0].id)):
        selects.append(select("Key", "key", key_choices(held), target.key_id or NEWEST))
    if seat.name in THINKERS:
        angles = [Choice(angle, f"Specialty: {angle}") for angle in ANGLES]
        choices = [Choice(UNSET, "Specialty: Council's choice"), *angles]
        selects.append(select("Specialty", "specialty", choices, binding.specialty or UNSET))
    if seat.key and (levels := efforts_of(council.catalog.info(seat.key, target.model))):
        auto = Choice("auto", "Effort: auto", "Follows Smart setup's Reasoning dial")
        efforts = [auto, *(Choice(level, f"Effort: {level}") for level in levels)]
        selects.append(select("Reasoning effort", "effort", efforts, binding.effort))
    return selects


async def _host_select(panel: Panel, seat: SeatView) -> list[Block]:
    if not (seat.key and seat.binding):
        return []
    pinned = seat.binding.host
    hosts = await panel.context.council.catalog.load_hosts(seat.key, seat.binding.target.model)
    choices = {
        host.tag: Choice(host.tag, f"Host: {host.tag}", " · ".join(host_facts(host)))
        for host in sorted(hosts, key=lambda host: (host.tag != pinned, host.is_degraded))
        if len(host.tag) <= LONGEST_VALUE
    }
    if not (choices or pinned):
        return []
    any_host = Choice(UNSET, "Host: any", "OpenRouter chooses, and turns to another if one is down")
    offered = [any_host, *choices.values()][:MOST_CHOICES]
    return [
        Select("Host", panel.scope.action("seat_set", seat.name, "host"), offered, pinned or UNSET)
    ]


def _buttons(panel: Panel, seat: SeatView) -> list[Button]:
    name, binding = seat.name, seat.binding
    label = "Change model" if binding else "Choose a model"
    buttons = [panel.button(label, "models", "seat", name, style="primary")]
    if binding and name in (*THINKERS, JUDGE):
        state = "off" if binding.supercharge else "on"
        buttons.append(panel.button("Write a specialty", "specialty_form", name))
        buttons.append(panel.button(f"Turn Supercharge {state}", "supercharge", name, state))
    if binding:
        buttons.append(panel.button("Choose a fallback", "models", "fallback", name))
    if binding and binding.fallback:
        buttons.append(panel.button("Remove the fallback", "fallback_remove", name))
    if seat.planned:
        buttons.append(panel.button("Use this provider and key for all seats", "seat_fill", name))
    if binding and seat.source not in ("own provider", "cheapest provider"):
        buttons.append(panel.button("Clear", "seat_clear", name, style="danger"))
    return [*buttons, panel.button("Back", "seats")]


async def _change(panel: Panel, name: str, **changes: Any) -> None:
    await panel.editor.edit(name, **changes)
    await show_seat(panel, name)


@handlers.action("seat_set")
async def set_field(context: Context, scope: str, name: str, field: str) -> None:
    panel = await Panel.of(context, scope)
    choice, seat = panel.choice, await panel.editor.seat(name)
    if not seat.binding:
        raise CouncilError(OUT_OF_DATE)
    if field == "key":
        named = {"key_id": None if choice == NEWEST else choice}
        target = await panel.editor.funded(seat.binding.target.model_copy(update=named))
        await _change(panel, name, target=target)
    elif field == "specialty" and choice in (UNSET, *ANGLES):
        await _change(panel, name, specialty="" if choice == UNSET else choice)
    elif field == "effort":
        await _change(panel, name, effort=choice)
    elif field == "host" and choice == UNSET:
        await _change(panel, name, host=None)
    elif field == "host" and seat.key and await _serves(panel, seat.key, seat.binding, choice):
        await _change(panel, name, host=choice)
    else:
        raise CouncilError(OUT_OF_DATE)


async def _serves(panel: Panel, key: Key, binding: Binding, tag: str) -> bool:
    hosts = await panel.context.council.catalog.load_hosts(key, binding.target.model)
    return any(host.tag == tag for host in hosts)


@handlers.action("specialty_form")
async def open_specialty_form(context: Context, scope: str, name: str) -> None:
    panel = await Panel.of(context, scope)
    check_seat(name)
    profile = await context.council.profiles.of(panel.scope.account)
    binding = profile.bindings_of(panel.scope.council).get(name)
    field = TextField(
        "specialty",
        "Specialty",
        value=binding.specialty if binding else "",
        hint="What this seat pays most attention to, such as tax law or security.",
    )
    await context.open(Form("Specialty", panel.scope.action("specialty", name), [field]))


@handlers.action("specialty")
async def set_specialty(context: Context, scope: str, name: str) -> None:
    panel, specialty = await Panel.of(context, scope), context.text("specialty")
    if await panel.editor.masked(specialty) != specialty:
        return await warn_of_leak(context)
    await _change(panel, name, specialty=specialty)


@handlers.action("supercharge")
async def switch_supercharge(context: Context, scope: str, name: str, state: str) -> None:
    await _change(await Panel.of(context, scope), name, supercharge=is_on(state))


@handlers.action("fallback_remove")
async def remove_fallback(context: Context, scope: str, name: str) -> None:
    await _change(await Panel.of(context, scope), name, fallback=None)


@handlers.action("seat_fill")
async def fill_the_rest(context: Context, scope: str, name: str) -> None:
    panel = await Panel.of(context, scope)
    kept = await SmartSetup(panel.editor).fill_from(name)
    but = f" You put these on other providers by hand, so they stay: {', '.join(kept)}."
    await show_seats(panel, f"Filled the seats from {name}'s key.{but if kept else ''}")


@handlers.action("seat_clear")
async def clear(context: Context, scope: str, name: str) -> None:
    panel = await Panel.of(context, scope)
    await panel.editor.clear(name)
    await show_seats(panel, f"Cleared {name}.")
