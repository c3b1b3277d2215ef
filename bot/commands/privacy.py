"""`council privacy`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from adapters.terminal.output import print_table, remark, say
from adapters.terminal.prompts import confirm
from bot.commands.opening import Yes, operators_council
from bot.commands.runs import new_private_file
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError
from engine.people import THE_OPERATOR
from engine.privacy import forgetting
from engine.privacy.archive import write_archive
from engine.privacy.deletion import delete_run, outcome
from engine.privacy.holders import holder_named, holders
from engine.teams.workspaces import known_workspaces, workspace_named
from engine.wording import clock, count

privacy = App(name="privacy", help="Delete or export what is kept of a run, member or workspace.")


@privacy.command
async def members(*, workspace: WorkspaceName = None) -> None:
    """List the members of whom something is kept, longest silent first."""
    async with operators_council() as council:
        found = await holders(council, workspace_named(workspace) if workspace else None)
    if not found:
        return remark("Nothing is kept of any member.")
    rows = [(h.member, f"{h.runs:,}", clock(h.last_asked) if h.runs else "") for h in found]
    print_table(("Member", "Runs", "Last asked"), rows)


@privacy.command
async def export(
    member: str, /, *, output: Annotated[Path, Parameter(name=["--output", "-o"])]
) -> None:
    """Write a member's runs, seats and settings as one ZIP file. Keys are masked.

    Args:
        member: As `council privacy members` lists them, or the platform's own id.
        output: A new file to write.
    """
    async with operators_council() as council:
        holder = await holder_named(council, member)
        with new_private_file(output) as file:
            await write_archive(council, holder.member, file)
        change = f"exported the data of {holder.member}"
        await council.store.audit.append(THE_OPERATOR.member, THE_OPERATOR, change)
    remark(f"Wrote {output}, with {count(holder.runs, 'run')}.")


@privacy.command
async def delete(run_id: str, /, *, yes: Yes = False) -> None:
    """Delete a run's text, stopping it first. A finished answer stays in chat.

    Args:
        run_id: From a terminal run's receipt, or under `More` in chat.
    """
    async with operators_council() as council:
        if not yes and await council.runs.row(run_id):
            confirm("Delete that run, and any that repeated it or went deeper?")
        deleted = await delete_run(council, run_id, THE_OPERATOR)
    say(outcome(deleted) if deleted.all else "That run's text had been deleted already.")


@privacy.command
async def forget(member: str, /, *, workspace: WorkspaceName = None, yes: Yes = False) -> None:
    """Delete a member's keys, seats, settings and text.

    With `--workspace`, remove only what an admin of that workspace could.

    Args:
        member: As `council privacy members` lists them, or the platform's own id.
    """
    there = None if workspace is None else workspace_named(workspace)
    async with operators_council() as council:
        holder = await holder_named(council, member, there)
        is_whole = not there or forgetting.belongs_to(holder.member, there)
        if not yes:
            runs = count(holder.runs, "run")
            what = f"keys, seats, settings and {runs}" if is_whole else f"{runs} in {there}"
            confirm(f"Delete the {what} of {holder.member}?")
        if there:
            deleted = await forgetting.remove_leaver(council, there, holder.member, THE_OPERATOR)
        else:
            deleted = await forgetting.forget_member(council, holder.member, THE_OPERATOR)
    say(f"Removed the data of {holder.member}. {outcome(deleted)}")


@privacy.command
async def forget_workspace(workspace: str, /, *, yes: Yes = False) -> None:
    """Delete a workspace's keys, seats, rules, audit log and text; on Slack, its members' too.

    Remove the bot from the workspace first, or it goes on there with default rules.

    Args:
        workspace: As `council admin workspaces` lists it.
    """
    account = workspace_named(workspace)
    async with operators_council() as council:
        found = await holders(council, account)
        if not found and account not in await known_workspaces(council.records):
            raise CouncilError("Council keeps nothing of that workspace. Check the id.")
        if not yes:
            confirm(
                f"Delete all that is kept of {account} and {count(len(found), 'member')} there?"
            )
        deleted = await forgetting.forget_workspace(council, account, THE_OPERATOR)
    say(f"Removed the data of {account}. {outcome(deleted)}")
