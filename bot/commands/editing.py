"""Whose keys and seats a terminal command changes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from bot.commands.opening import operators_council
from bot.commands.workspaces import account_of
from engine.errors import CouncilError
from engine.people import THE_OPERATOR

if TYPE_CHECKING:
    from engine.setup.editor import Editor


@asynccontextmanager
async def editing(
    workspace: str | None, name: str = "", *, may_be_new: bool = False
) -> AsyncIterator["Editor"]:
    """The operator's own council of that name, or the workspace's."""
    from engine.setup.editor import Editor
    from engine.teams.councils import check_name, council_named

    name = council_named(name)
    async with operators_council() as council:
        account = await account_of(council, workspace)
        if name and name not in (known := (await council.profiles.of(account)).councils):
            if not may_be_new:
                raise CouncilError("No council has that name. `seats set --council` makes one.")
            check_name(name, known)
        actor = THE_OPERATOR.model_copy(update={"workspace": account if workspace else None})
        yield Editor(council, account, name, actor)
