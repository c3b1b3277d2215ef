"""What is set, and who set it."""

from adapters.terminal.output import print_table, say
from bot.commands.admin.workspace import policy_of, print_rules
from bot.commands.opening import operators_council
from engine.errors import CouncilError
from engine.teams.overview import month_so_far, overview
from engine.teams.workspaces import known_workspaces
from engine.wording import clock


async def workspaces() -> None:
    """List the workspaces that the bot has been in, and who pays there."""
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


async def show(workspace: str, /) -> None:
    """Show a workspace's funding, caps, access and channel rules."""
    async with policy_of(workspace) as policy:
        await print_rules(policy)


async def audit(workspace: str | None = None, /, *, last: int = 50) -> None:
    """Show who changed keys, seats, caps and access, newest first.

    Args:
        workspace: Left out, your own account.
        last: How many changes to show.
    """
    if not 0 < last <= 1_000_000:
        raise CouncilError("--last takes a number from 1 to 1,000,000.")
    async with policy_of(workspace) as policy:
        entries = await policy.council.store.audit.page(policy.account, limit=last)
    if entries:
        rows = ((clock(e.at), e.actor.name, e.actor.member, e.change) for e in entries)
        print_table(("When", "Who", "Account", "Change"), rows)
    else:
        say("Nothing has been changed yet.")
