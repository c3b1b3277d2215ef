"""`council admin`."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from adapters.terminal.output import print_table, remark, say
from adapters.terminal.prompts import confirm
from bot.commands.opening import Yes, operators_council
from bot.commands.workspaces import account_of
from engine.errors import CouncilError
from engine.funding.payer import channel_rules, shared_caps
from engine.funding.rules import ELSEWHERE, PAID_OPTIONS, Rules
from engine.people import OPERATOR, THE_OPERATOR
from engine.providers.table import provider_named
from engine.teams import facts
from engine.teams.amounts import CapChanges, caps_in_words, read_caps
from engine.wording import clock

if TYPE_CHECKING:
    from engine.teams.policy import Policy

admin = App(name="admin", help="Approve workspaces, and set caps, access and named councils.")

Switch = Literal["on", "off"]
IDS = {"slack": re.compile("[A-Z][A-Z0-9]+"), "discord": re.compile("[0-9]+")}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TypedCaps:
    per_run: Annotated[str | None, Parameter(help="Dollars per run, or `none`.")] = None
    daily_questions: Annotated[str | None, Parameter(help="Questions per person per day.")] = None
    daily: Annotated[str | None, Parameter(help="Dollars per person per day.")] = None
    monthly: Annotated[str | None, Parameter(help="Dollars per month, in all.")] = None

    def read(self) -> CapChanges:
        typed = {name: text for name, text in vars(self).items() if text is not None}
        # In a shell, "$2" is an empty variable.
        if not all(text.strip() for text in typed.values()):
            raise CouncilError("A cap is blank. Write 2 without the dollar sign, or none.")
        return read_caps(typed)


AS_THEY_ARE = TypedCaps()


@admin.command
async def workspaces() -> None:
    """List the workspaces that the bot has been in, and who pays there."""
    from engine.teams.overview import month_so_far, overview
    from engine.teams.workspaces import known_workspaces

    rows = []
    async with operators_council() as council:
        for account in await known_workspaces(council.records):
            team = await overview(council, account)
            seen, approval = team.profile.seen, team.profile.approval
            marks = {"home": seen and seen.is_home, "approved": approval}
            rows.append(
                (
                    account,
                    ", ".join(mark for mark, is_so in marks.items() if is_so),
                    f"the {team.payer.kind}'s" if team.payer else "none",
                    await month_so_far(council, team.profile, shared=True),
                )
            )
    if rows:
        print_table(("Workspace", "Standing", "Shared keys", "Spend"), rows)
    else:
        say("None yet. A workspace is listed once the running bot has been in it.")


@admin.command
async def show(workspace: str, /) -> None:
    """Show a workspace's funding, caps, access and channel rules."""
    async with _policy(workspace) as policy:
        await _show(policy)


@admin.command
async def approve(workspace: str, /, *, limits: TypedCaps = AS_THEY_ARE) -> None:
    """Let your keys pay in a workspace, within caps that its admins cannot raise.

    They start at 25 questions and $2 per member per day, and $100 per month. Approving your own
    workspace puts the same limit on its admins.
    """
    async with _policy(workspace) as policy:
        await policy.approve(limits.read())
        await _show(policy)
        profile = await policy.council.profiles.of(policy.account)
    if profile.approval and not profile.keys and shared_caps(profile) != profile.approval.caps:
        remark("The workspace's own caps are lower. Its admins or `council admin caps` raise them.")


@admin.command
async def revoke(workspace: str, /) -> None:
    """Withdraw an approval. Your keys go on paying only in your own workspaces."""
    async with _policy(workspace) as policy:
        await policy.revoke()
        await _show(policy)


@admin.command
async def caps(workspace: str | None = None, /, *, limits: TypedCaps = AS_THEY_ARE) -> None:
    """Show or set caps, beside what each council can cost.

    Args:
        workspace: Left out, your own caps. Your monthly one also covers every workspace that your
            keys pay in.
    """
    from engine.setup.editor import Editor
    from engine.teams.overview import council_costs, month_so_far, overview

    changes = limits.read()
    async with _policy(workspace) as policy:
        council, is_shared = policy.council, policy.account != OPERATOR
        if changes:
            change = policy.change_shared_caps if is_shared else policy.change_own_caps
            await change(lambda _: changes)
        team = await overview(council, policy.account)
        payer = team.payer if is_shared else await Editor(council).payer()
        own = f"{caps_in_words(team.profile.preferences.caps, shared=False)}."
        say(f"Caps: {team.caps if is_shared else own}", "bold")
        say(await month_so_far(council, team.profile, shared=is_shared))
        if payer:
            print_table(
                ("Council", "A short question"), (await council_costs(council, payer)).items()
            )


@admin.command
async def access(
    workspace: str,
    /,
    *,
    channels: str | None = None,
    groups: str | None = None,
    members: str | None = None,
    blocked: str | None = None,
    admins: str | None = None,
) -> None:
    """Set who may ask, and where. Each option replaces a list: ids with commas, or `none`.

    Args:
        channels: Where Council answers. With none, everywhere.
        groups: Roles or user groups that may ask. With no groups and no members, everyone may.
        members: People who may ask besides.
        blocked: People who may not.
        admins: Admins besides the workspace's own.
    """
    places = {"channels": channels, "groups": groups}
    people = {"members": members, "blocked": blocked, "admins": admins}
    async with _policy(workspace) as policy:
        account = policy.account
        prefix = "discord:user:" if account.startswith("discord") else f"{account}:"
        changes = {
            name: tuple(
                prefix * (name in people) + _id(account, item.removeprefix(prefix))
                for item in _items(typed)
            )
            for name, typed in (places | people).items()
            if typed is not None
        }
        await policy.change_rules(lambda _: changes)
        await _show(policy)


@admin.command
async def providers(
    workspace: str,
    /,
    *,
    allow: str | None = None,
    local_only: Switch | None = None,
    no_retention: Switch | None = None,
) -> None:
    """Set which providers may see a workspace's text, whoever pays.

    Args:
        allow: Provider ids with commas, or `all`.
        local_only: Allow only models on a local server.
        no_retention: On OpenRouter, use only hosts that keep no text.
    """

    def edit(_: Rules) -> dict[str, object]:
        switches = {"local_only": local_only, "no_retention": no_retention}
        changes: dict[str, object] = {name: to == "on" for name, to in switches.items() if to}
        return changes if allow is None else changes | {"providers": allowed}

    allowed = () if allow in (None, "all") else tuple(provider_named(p).id for p in _items(allow))
    if allow not in (None, "all") and not allowed:
        raise CouncilError("--allow takes at least one provider, or all.")
    async with _policy(workspace) as policy:
        await policy.change_rules(edit)
        await _show(policy)


@admin.command
async def channel(
    workspace: str,
    channel: str,
    /,
    *,
    default: str | None = None,
    councils: str | None = None,
    options: str | None = None,
    reset: bool = False,
) -> None:
    """Set what the shared keys fund in a channel, its threads and its forum posts.

    Args:
        channel: Its id, or `other` for direct messages and all channels without rules.
        default: The council that a question gets unless it names one.
        councils: The funded councils with commas, `all` or `none`.
        options: Any of `rounds`, `supercharge` and `web_search` with commas, `all` or `none`.
        reset: Remove the channel's rules.
    """
    from engine.teams.councils import council_named

    changes: dict[str, object] = {}
    if default is not None:
        changes["default_council"] = council_named(default)
    if councils is not None:
        changes["councils"] = (
            None if councils == "all" else tuple(map(council_named, _items(councils)))
        )
    if options is not None:
        chosen = None if options == "all" else _items(options.replace("-", "_"))
        if not set(chosen or ()) <= PAID_OPTIONS.keys():
            raise CouncilError(f"The paid options are: {', '.join(PAID_OPTIONS)}.")
        changes["paid_options"] = chosen
    async with _policy(workspace) as policy:
        channel = ELSEWHERE if channel == "other" else _id(policy.account, channel)
        if reset:
            await policy.reset_channel(channel)
        if changes:
            await policy.change_channel(channel, lambda _: changes)
        await _show(policy)


@admin.command(name="councils")
async def named_councils(
    workspace: str | None = None,
    /,
    *,
    create: str | None = None,
    delete: str | None = None,
    yes: Yes = False,
) -> None:
    """List, create or delete named councils. `council seats --council NAME` fills one.

    Args:
        workspace: Left out, your own.
        create: The name of a new council.
        delete: A council to delete, with its seats and options.
    """
    from engine.setup.editor import Editor
    from engine.teams.councils import council_named, create_council, delete_council
    from engine.teams.overview import council_costs

    async with _policy(workspace) as policy:
        council, account = policy.council, policy.account
        if delete is not None:
            if not yes:
                confirm("Delete that council, with its seats and options?")
            profile = await council.profiles.of(account)
            await delete_council(council.store, profile, council_named(delete), THE_OPERATOR)
        if create is not None:
            profile = await council.profiles.of(account)
            await create_council(council.store, profile, create, THE_OPERATOR)
        costs = await council_costs(council, await Editor(council, account).payer())
    print_table(("Council", "A short question"), costs.items())


@admin.command
async def audit(workspace: str | None = None, /, *, last: int = 50) -> None:
    """Show who changed keys, seats, caps and access, newest first.

    Args:
        workspace: Left out, your own account.
        last: How many changes to show.
    """
    if not 0 < last <= 1_000_000:
        raise CouncilError("--last takes a number from 1 to 1,000,000.")
    async with _policy(workspace) as policy:
        entries = await policy.council.store.audit.page(policy.account, limit=last)
    if entries:
        rows = ((clock(e.at), e.actor.name, e.actor.member, e.change) for e in entries)
        print_table(("When", "Who", "Account", "Change"), rows)
    else:
        say("Nothing has been changed yet.")


@asynccontextmanager
async def _policy(workspace: str | None) -> AsyncIterator["Policy"]:
    from engine.teams.policy import Policy

    async with operators_council() as council:
        yield Policy(council, await account_of(council, workspace), THE_OPERATOR)


async def _show(policy: "Policy") -> None:
    from engine.teams.overview import month_so_far, overview

    team = await overview(policy.council, policy.account)
    profile, rules = team.profile, team.profile.rules
    say(team.funding, "bold")
    say(f"Caps: {team.caps} {await month_so_far(policy.council, profile, shared=True)}")
    say(f"Access: {facts.access_in_words(rules, {})}")
    say(f"Providers: {facts.providers_in_words(rules)}")
    say(f"Admins: {facts.admins_in_words(rules, {})}")
    for id_ in (*filter(None, profile.channels), ELSEWHERE):
        here = channel_rules(profile, id_)
        say(f"In {facts.channel_name(id_, {})}: {facts.channel_in_words(here)}")


def _items(typed: str | None) -> tuple[str, ...]:
    words = (typed or "").replace(",", " ").split()
    return () if words == ["none"] else tuple(dict.fromkeys(words))


def _id(workspace: str, typed: str) -> str:
    if not IDS[workspace.partition(":")[0]].fullmatch(typed):
        raise CouncilError(
            "Give ids, not names: like C0123ABCD or U0123ABCD on Slack, and digits on Discord."
        )
    return typed
