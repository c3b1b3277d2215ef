"""Lets a terminal command act on a workspace in place of the operator's own account."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from adapters.terminal.output import remark
from engine.people import OPERATOR

if TYPE_CHECKING:
    from engine.service import Council

WorkspaceName = Annotated[
    str | None,
    Parameter(name="--workspace", help="A workspace, as `council admin workspaces` lists it."),
]


async def account_of(council: "Council", workspace: str | None) -> str:
    from engine.teams.workspaces import workspace_named

    if workspace is None:
        return OPERATOR
    account = workspace_named(workspace)
    if not (await council.profiles.of(account)).seen:
        remark(f"The bot has not been in {account} yet. Check the id for typos.", "yellow")
    return account
