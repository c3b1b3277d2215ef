"""An admin's forms: who may ask and where, which providers see the text, and who else is admin."""

from adapters.chat.commands.admin import show_admin
from adapters.chat.context import Context
from adapters.chat.editing import Shown, edited, stamp_of
from adapters.chat.handlers import Handlers
from adapters.chat.names import names_of
from adapters.chat.ui import Choice, ChoiceField, Form, PickField, action
from engine.funding.rules import Rules
from engine.providers.table import PROVIDERS
from engine.teams.facts import LISTS, SWITCHES
from engine.teams.policy import Changes, Policy

handlers = Handlers()

ACCESS = ("channels", "groups", "members", "blocked")
SWITCH_HINTS = {
    "local_only": "No cloud provider sees any text",
    "no_retention": "On OpenRouter, only hosts that keep no text",
}


@handlers.action("admin_access_form")
async def open_access(context: Context) -> None:
    rules = await _rules(context)
    anyone = "With no roles, groups or people allowed, everyone may ask."
    fields = [
        PickField(
            "channels",
            LISTS["channels"],
            hint="Empty means all. Threads and forum posts follow their channel.",
            of="channel",
            selected=rules.channels,
        ),
        PickField("groups", LISTS["groups"], hint=anyone, of="group", selected=rules.groups),
        PickField("members", LISTS["members"], of="member", selected=rules.members),
        PickField("blocked", LISTS["blocked"], of="member", selected=rules.blocked),
    ]
    submit = action("admin_access", stamp_of(_lists(rules, ACCESS)))
    intro = "These limits hold for members with their own keys too."
    await context.open(Form("Who may ask", submit, fields, intro))


@handlers.action("admin_access")
async def save_access(context: Context, stamp: str) -> None:
    await _save_lists(context, stamp, ACCESS)


@handlers.action("admin_admins_form")
async def open_admins(context: Context) -> None:
    rules = await _rules(context)
    hint = "Besides the workspace's own. They can change everything here, shared keys included."
    field = PickField("admins", LISTS["admins"], hint=hint, of="member", selected=rules.admins)
    submit = action("admin_admins", stamp_of(_lists(rules, ("admins",))))
    await context.open(Form("Admins", submit, [field]))


@handlers.action("admin_admins")
async def save_admins(context: Context, stamp: str) -> None:
    await _save_lists(context, stamp, ("admins",))


@handlers.action("admin_providers_form")
async def open_providers(context: Context) -> None:
    shown = _providers(await _rules(context))
    offered = context.council.keyring.providers
    choices = {
        ("cloud", "Cloud providers"): [Choice(p.id, p.name) for p in offered if p.needs_key],
        ("servers", "Servers"): [Choice(p.id, p.name) for p in offered if not p.needs_key],
        ("switches", "Require"): [Choice(n, t, SWITCH_HINTS[n]) for n, t in SWITCHES.items()],
    }
    fields = [
        ChoiceField(name, label, choices=options, selected=shown[name], many=True)
        for (name, label), options in choices.items()
        if options
    ]
    intro = (
        "Tick the providers that may see this workspace's text, or none to allow all. "
        "It holds for members' own keys too."
    )
    await context.open(Form("Providers", action("admin_providers", stamp_of(shown)), fields, intro))


@handlers.action("admin_providers")
async def save_providers(context: Context, stamp: str) -> None:
    def edit(rules: Rules) -> Changes:
        chosen = {**_providers(rules), **edited(context, stamp, _providers(rules))}
        allowed = tuple(p for p in PROVIDERS if p in (*chosen["cloud"], *chosen["servers"]))
        return {"providers": allowed, **{name: name in chosen["switches"] for name in SWITCHES}}

    await Policy(context.council, await context.administered(), context.person).change_rules(edit)
    await show_admin(context)


async def _rules(context: Context) -> Rules:
    return (await context.council.profiles.of(await context.administered())).rules


def _lists(rules: Rules, names: tuple[str, ...]) -> Shown:
    return {name: getattr(rules, name) for name in names}


def _providers(rules: Rules) -> Shown:
    return {
        "cloud": [provider for provider in rules.providers if PROVIDERS[provider].needs_key],
        "servers": [provider for provider in rules.providers if not PROVIDERS[provider].needs_key],
        "switches": [name for name in SWITCHES if getattr(rules, name)],
    }


async def _save_lists(context: Context, stamp: str, lists: tuple[str, ...]) -> None:
    workspace = await context.administered()
    before = (await context.council.profiles.of(workspace)).rules

    def moved(*names: str) -> set[str]:
        changes = (set(getattr(before, n)) ^ set(context.items(n)) for n in names if n in lists)
        return set().union(*changes)

    names = await names_of(
        context,
        channels=moved("channels"),
        groups=moved("groups"),
        members=moved("members", "blocked", "admins"),
    )
    policy = Policy(context.council, workspace, context.person, names)
    await policy.change_rules(lambda rules: edited(context, stamp, _lists(rules, lists)))
    if await context.is_admin():
        await show_admin(context)
    else:
        await context.say("Saved. You are no longer an admin of Council here.")
