"""The workspace that a `council admin` command is about."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.terminal.output import say
from bot.commands.opening import operators_council
from bot.commands.workspaces import account_of
from engine.funding.payer import channel_rules
from engine.funding.rules import ELSEWHERE
from engine.people import THE_OPERATOR
from engine.teams import facts
from engine.teams.overview import month_so_far, overview
from engine.teams.policy import Policy


@asynccontextmanager
async def policy_of(workspace: str | None) -> AsyncIterator[Policy]:
    async with operators_council() as council:
        yield Policy(council, await account_of(council, workspace), THE_OPERATOR)


async def print_rules(policy: Policy) -> None:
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
