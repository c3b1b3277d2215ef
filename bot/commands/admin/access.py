"""Who may ask, which providers see the text, and what each channel is funded for."""

import re
from typing import Literal

from bot.commands.admin.workspace import policy_of, print_rules
from engine.errors import CouncilError
from engine.funding.rules import ELSEWHERE, PAID_OPTIONS
from engine.providers.table import provider_named
from engine.teams.councils import council_named

Switch = Literal["on", "off"]
IDS = {"slack": re.compile("[A-Z][A-Z0-9]+"), "discord": re.compile("[0-9]+")}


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
    async with policy_of(workspace) as policy:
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
        await print_rules(policy)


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
    switches = {"local_only": local_only, "no_retention": no_retention}
    changes: dict[str, object] = {name: to == "on" for name, to in switches.items() if to}
    if allow == "all":
        changes["providers"] = ()
    elif allow is not None:
        changes["providers"] = tuple(provider_named(name).id for name in _items(allow))
        if not changes["providers"]:
            raise CouncilError("--allow takes at least one provider, or all.")
    async with policy_of(workspace) as policy:
        await policy.change_rules(lambda _: changes)
        await print_rules(policy)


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
    async with policy_of(workspace) as policy:
        channel = ELSEWHERE if channel == "other" else _id(policy.account, channel)
        if reset:
            await policy.reset_channel(channel)
        if changes:
            await policy.change_channel(channel, lambda _: changes)
        await print_rules(policy)


def _items(typed: str) -> tuple[str, ...]:
    if not (words := typed.replace(",", " ").split()):  # as an unset shell variable would be
        raise CouncilError("A list is blank. Write none to empty it. Nothing was changed.")
    return () if words == ["none"] else tuple(dict.fromkeys(words))


def _id(workspace: str, typed: str) -> str:
    if not IDS[workspace.partition(":")[0]].fullmatch(typed):
        raise CouncilError(
            "Give ids, not names: like C0123ABCD or U0123ABCD on Slack, and digits on Discord."
        )
    return typed
