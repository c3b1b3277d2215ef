"""Named councils."""

from adapters.terminal.output import print_table
from adapters.terminal.prompts import confirm
from bot.commands.admin.workspace import policy_of
from bot.commands.opening import Yes
from engine.people import THE_OPERATOR
from engine.setup.editor import Editor
from engine.teams.councils import council_named, create_council, delete_council
from engine.teams.overview import council_costs


async def councils(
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
    async with policy_of(workspace) as policy:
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
