"""Caps on a workspace's shared keys and on a member's own."""

from collections.abc import Callable

from adapters.chat.commands.admin import BACK, team_of
from adapters.chat.commands.sharing import shared_payer_here
from adapters.chat.context import Context
from adapters.chat.editing import edited, stamp_of
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.ui import Block, Button, Buttons, Form, Screen, Small, Text, TextField, action
from engine.funding.payer import Payer
from engine.funding.rules import Caps
from engine.setup.editor import Editor
from engine.teams.amounts import CAP_NAMES, CapChanges, as_typed, caps_in_words, read_caps
from engine.teams.overview import council_costs, month_so_far
from engine.teams.policy import Policy

handlers = Handlers()

HOW_CAPS_WORK = (
    "A question runs only if the most that it can cost fits every cap. Long input, follow-ups "
    "and paid options raise that, so leave room. Days and months are in UTC."
)
SHARED_HINTS = {
    "daily_questions": "For each member. The only cap that bounds a model of unknown price.",
    "daily": "For each member.",
    "monthly": "For the whole workspace. Admins hear at 80% and at 100%.",
}


@handlers.action("admin_caps")
async def show_shared_caps(context: Context) -> None:
    team = await team_of(context)
    spent = await month_so_far(context.council, team.profile, shared=True)
    blocks: list[Block] = [
        Text(literal(f"On the shared keys: {team.caps} {spent}")),
        *await _costs(context, team.payer),
        Buttons([Button("Change caps", action("admin_caps_form"), "primary"), BACK]),
    ]
    await context.show(Screen(blocks, title="Caps"))


@handlers.action("admin_caps_form")
async def open_shared_caps(context: Context) -> None:
    profile = await context.council.profiles.of(await context.administered())
    await context.open(_form("admin_caps_save", profile.rules.caps, SHARED_HINTS))


@handlers.action("admin_caps_save")
async def save_shared_caps(context: Context, stamp: str) -> None:
    policy = Policy(context.council, await context.administered(), context.person)
    await policy.change_shared_caps(_edit(context, stamp))
    await show_shared_caps(context)


@handlers.command("caps", "Limit what your own keys spend")
@handlers.action("caps")
async def show_own_caps(context: Context) -> None:
    payer = await Editor(context.council, context.person.member, actor=context.person).payer()
    spent = await month_so_far(context.council, payer.profile, shared=False)
    lines = [f"On your own keys: {caps_in_words(payer.caps, shared=False)}. {spent}"]
    if shared := await shared_payer_here(context):
        lines.append(f"On the shared keys here: {caps_in_words(shared.caps, shared=True)}.")
    blocks: list[Block] = [
        *(Text(literal(line)) for line in lines),
        *await _costs(context, payer if payer.keys else None),
        Buttons([Button("Change my caps", action("caps_form"), "primary")]),
    ]
    await context.show(Screen(blocks, title="Your caps"))


@handlers.action("caps_form")
async def open_own_caps(context: Context) -> None:
    profile = await context.council.profiles.of(context.person.member)
    await context.open(_form("caps_save", profile.preferences.caps, {}))


@handlers.action("caps_save")
async def save_own_caps(context: Context, stamp: str) -> None:
    policy = Policy(context.council, context.person.member, context.person)
    await policy.change_own_caps(_edit(context, stamp))
    await show_own_caps(context)


async def _costs(context: Context, payer: Payer | None) -> list[Block]:
    if not payer:
        return [Small(HOW_CAPS_WORK)]
    costs = await council_costs(context.council, payer)
    lines = [f"- **{literal(name)}** council: {literal(cost)}" for name, cost in costs.items()]
    return [Text("\n".join(["What a short question costs:", *lines])), Small(HOW_CAPS_WORK)]


def _form(submit: str, caps: Caps, hints: dict[str, str]) -> Form:
    shown = as_typed(caps)
    fields = [
        TextField(name, label, hint=hints.get(name, ""), value=shown[name], placeholder="No cap")
        for name, label in CAP_NAMES.items()
    ]
    return Form("Caps", action(submit, stamp_of(shown)), fields, "Leave a field blank for no cap.")


def _edit(context: Context, stamp: str) -> Callable[[Caps], CapChanges]:
    return lambda caps: read_caps(edited(context, stamp, as_typed(caps)))
