"""Choosing a model, for a seat, its fallback, a row of Smart setup or the boost."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from adapters.chat.commands.setup import boost, plan
from adapters.chat.commands.setup.panel import (
    LONGEST_VALUE,
    MOST_CHOICES,
    NEWEST,
    OUT_OF_DATE,
    Panel,
    key_choices,
)
from adapters.chat.commands.setup.seat import show_seat
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.leaks import warn_of_leak
from adapters.chat.markdown import literal
from adapters.chat.ui import Block, Button, Buttons, Choice, Form, Select, Small, Text, TextField
from engine.errors import CouncilError
from engine.providers.table import PROVIDERS
from engine.seating import check_seat
from engine.seats import Target
from engine.setup.editor import usable_keys
from engine.setup.facts import model_facts
from engine.setup.suggestions import suggested_models
from engine.wording import count

handlers = Handlers()


async def _seat_it(panel: Panel, seat: str, target: Target) -> None:
    await panel.editor.edit(seat, target=target)
    await show_seat(panel, seat)


async def _fall_back_on_it(panel: Panel, seat: str, target: Target) -> None:
    await panel.editor.edit(seat, fallback=target)
    await show_seat(panel, seat)


@dataclass(frozen=True)
class Purpose:
    title: str
    back: str
    take: Callable[[Panel, str, Target], Awaitable[None]]
    hint: str = ""


PURPOSES = {
    "seat": Purpose("Model for {seat}", "seat", _seat_it),
    "fallback": Purpose(
        "Fallback for {seat}",
        "seat",
        _fall_back_on_it,
        "It takes over on exhausted credit, an outage or a retired model, at its own price.",
    ),
    "plan": Purpose("Model for {seat}", "plan", plan.pick),
    "boost": Purpose("Model for Boost", "boost", lambda panel, _, to: boost.pick(panel, to)),
}


@dataclass(frozen=True)
class Picker:
    """All of its state travels in its actions."""

    panel: Panel
    purpose: str
    seat: str
    provider: str = ""
    key: str = NEWEST

    @classmethod
    async def of(cls, context: Context, scope: str, *state: str) -> "Picker":
        panel = await Panel.of(context, scope)
        if not 2 <= len(state) <= 4 or state[0] not in PURPOSES:
            raise CouncilError(OUT_OF_DATE)
        picker = cls(panel, state[0], state[1] or panel.choice, *state[2:])
        if picker.purpose != "boost":
            check_seat(picker.seat)
        return picker

    @property
    def key_id(self) -> str | None:
        return None if self.key == NEWEST else self.key

    def action(self, name: str) -> str:
        return self.panel.scope.action(name, self.purpose, self.seat, self.provider, self.key)


@handlers.action("models")
async def open_picker(context: Context, scope: str, *state: str) -> None:
    """An empty seat in `state` is the one that a select has just sent."""
    picker = await Picker.of(context, scope, *state)
    if not picker.provider:
        keys = usable_keys(await picker.panel.editor.payer())
        binding = (await picker.panel.editor.lineup()).view(picker.seat).binding
        held = binding and any(key.provider == binding.target.provider for key in keys)
        picker = replace(
            picker, provider=binding.target.provider if binding and held else keys[0].provider
        )
        if (
            binding
            and picker.purpose == "seat"
            and any(k.id == binding.target.key_id for k in keys)
        ):
            picker = replace(picker, key=binding.target.key_id or NEWEST)
    await _show(picker)


@handlers.action("models_at")
async def choose_provider(context: Context, scope: str, *state: str) -> None:
    picker = await Picker.of(context, scope, *state)
    await _show(replace(picker, provider=picker.panel.choice, key=NEWEST))


@handlers.action("models_on")
async def choose_key(context: Context, scope: str, *state: str) -> None:
    picker = await Picker.of(context, scope, *state)
    await _show(replace(picker, key=picker.panel.choice))


async def _show(picker: Picker, sought: str = "") -> None:
    panel, catalog, purpose = (
        picker.panel,
        picker.panel.context.council.catalog,
        PURPOSES[picker.purpose],
    )
    key = await panel.editor.key_for(picker.provider, picker.key_id)
    listing = await catalog.models(key)
    if sought:
        models = catalog.search(key, sought, MOST_CHOICES)
        found = f"{count(len(models), 'model')} found." if models else "No model matches that."
        found = f"The first {MOST_CHOICES} matches." if len(models) == MOST_CHOICES else found
    else:
        models = suggested_models(catalog, key, MOST_CHOICES)
        listed = count(len(listing.models), "model")
        found = f"Suggestions from {listed} at {PROVIDERS[key.provider].name}."
    choices = [
        Choice(model.id, model.id, " · ".join(model_facts(model)))
        for model in models
        if len(model.id) <= LONGEST_VALUE
    ]
    keys = usable_keys(await panel.editor.payer())
    providers = {k.provider: Choice(k.provider, PROVIDERS[k.provider].name) for k in keys}
    rivals = [other for other in keys if other.provider == key.provider]
    blocks: list[Block] = [
        Text(literal(" ".join(filter(None, (found, listing.error, purpose.hint)))))
    ]
    if len(providers) > 1:
        blocks.append(
            Select("Provider", picker.action("models_at"), [*providers.values()], key.provider)
        )
    if len(rivals) > 1:
        blocks.append(Select("Key", picker.action("models_on"), key_choices(rivals), picker.key))
    buttons = [
        Button("Search", picker.action("search_form"), "primary"),
        Button("Type an id", picker.action("model_form")),
        panel.button("Back", purpose.back, *[picker.seat] * (purpose.back == "seat")),
    ]
    blocks += [
        Select("Choose a model", picker.action("model"), choices),
        Buttons(buttons),
        Small("Prices are per million tokens, in and out. A text-only model cannot see images."),
    ]
    await panel.show(purpose.title.format(seat=picker.seat), blocks)


@handlers.action("search_form")
async def open_search_form(context: Context, scope: str, *state: str) -> None:
    picker = await Picker.of(context, scope, *state)
    field = TextField(
        "sought", "Search", hint="Part of a name, such as flash or free.", required=True
    )
    await context.open(Form("Search models", picker.action("search"), [field], submit="Search"))


@handlers.action("search")
async def search(context: Context, scope: str, *state: str) -> None:
    picker, sought = await Picker.of(context, scope, *state), context.text("sought")
    if await picker.panel.editor.masked(sought) != sought:
        return await warn_of_leak(context)
    await _show(picker, sought)


@handlers.action("model_form")
async def open_model_form(context: Context, scope: str, *state: str) -> None:
    picker = await Picker.of(context, scope, *state)
    field = TextField("choice", "Model id", hint="Any id, listed or not.", required=True)
    await context.open(Form("Type a model id", picker.action("model"), [field]))


@handlers.action("model")
async def take_model(context: Context, scope: str, *state: str) -> None:
    picker = await Picker.of(context, scope, *state)
    panel, model = picker.panel, picker.panel.choice.strip("\"'`“”")
    if await panel.editor.masked(model) != model:
        return await warn_of_leak(context)
    target = Target(provider=picker.provider, model=model, key_id=picker.key_id)
    await PURPOSES[picker.purpose].take(panel, picker.seat, await panel.editor.funded(target))
