"""`/council admin`: a workspace at a glance, and its audit log."""

import math

from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import excerpt, literal
from adapters.chat.names import names_of
from adapters.chat.scope import WORKSPACE
from adapters.chat.ui import Block, Button, Buttons, Screen, Small, Text, action
from engine.errors import CouncilError
from engine.teams.facts import access_in_words, admins_in_words, providers_in_words
from engine.teams.overview import Overview, month_so_far, overview
from engine.wording import clock, count

handlers = Handlers()

BACK = Button("Back", action("admin"))
AUDIT_PAGE = 10
LONGEST_SUMMARY = 300


async def team_of(context: Context) -> Overview:
    """Raises Denied unless this person is an admin here."""
    workspace = await context.administered()
    return await overview(context.council, workspace, (await context.standing()).at_operators_home)


@handlers.command("admin", "Shared keys, caps, access and usage, for admins")
@handlers.action("admin")
async def show_admin(context: Context) -> None:
    team = await team_of(context)
    rules, channels = team.profile.rules, team.profile.channels
    names = await names_of(
        context,
        channels=rules.channels,
        groups=rules.groups,
        members=(*rules.members, *rules.blocked, *rules.admins),
    )
    spent = await month_so_far(context.council, team.profile, shared=True)
    funding = "Every council and paid option is funded everywhere."
    if channels:
        funding = f"{count(len(channels), 'rule')} on councils and paid options."

    def row(label: str, words: str, name: str) -> Text:
        summary = literal(
            excerpt(words, LONGEST_SUMMARY) if len(words) > LONGEST_SUMMARY else words
        )
        return Text(f"**{label}**\n{summary}", Button(label, action(name)))

    shared = [
        Button("Keys", action("keys", WORKSPACE), "plain" if team.payer else "primary"),
        Button("Seats", action("seats", WORKSPACE)),
        Button("Councils", action("councils", WORKSPACE)),
        Button("Defaults", action("defaults", WORKSPACE)),
    ]
    records = [
        Button("Usage", action("usage_view", WORKSPACE, "month", "all")),
        Button("Audit log", action("admin_audit")),
        Button("Remove a leaver", action("leaver_form")),
    ]
    blocks: list[Block] = [
        Text(prose(team.funding)),
        Buttons(shared),
        row("Caps", f"{team.caps} {spent}", "admin_caps"),
        row("Access", access_in_words(rules, names), "admin_access_form"),
        row("Channels", funding, "admin_channels"),
        row("Providers", providers_in_words(rules), "admin_providers_form"),
        row("Admins", admins_in_words(rules, names), "admin_admins_form"),
        Buttons(records),
    ]
    await context.show(Screen(blocks, title="Council admin"))


@handlers.action("admin_audit")
async def show_audit(context: Context, before: str = "") -> None:
    workspace = await context.administered()
    entries = await context.council.store.audit.page(
        workspace, before=number_in(before) if before else None, limit=AUDIT_PAGE + 1
    )
    lines = [
        f"- {clock(entry.at)}: **{literal(entry.actor.name or entry.actor.member)}** "
        + literal(entry.change)
        for entry in entries[:AUDIT_PAGE]
    ]
    buttons = [Button("Newest", action("admin_audit"))] if before else []
    if len(entries) > AUDIT_PAGE:
        buttons.append(Button("Older", action("admin_audit", entries[AUDIT_PAGE - 1].at)))
    blocks: list[Block] = [
        Text("\n".join(lines) or "Nothing has been changed yet."),
        Small("Changes to keys, seats, caps and access, newest first."),
        Buttons([*buttons, BACK]),
    ]
    await context.show(Screen(blocks, title="Audit log"))


def number_in(argument: str) -> float:
    try:
        if 0 <= (number := float(argument)) < math.inf:
            return number
    except ValueError:
        pass
    raise CouncilError("That button is out of date. Open the screen again.")
