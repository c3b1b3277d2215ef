"""A member who holds a key chooses between it and the workspace's shared keys."""

from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.scope import MINE
from adapters.chat.ui import Button, action, notice
from engine.errors import CouncilError
from engine.funding.payer import Payer
from engine.teams.overview import overview
from engine.teams.policy import Policy

handlers = Handlers()

USE_OWN = Button("Use my own keys", action("use_shared", "off"))
USE_SHARED = Button("Use the workspace's council", action("use_shared", "on"))


async def shared_payer_here(context: Context) -> Payer | None:
    """Who would pay here if this person held no key."""
    workspace = context.person.workspace
    if not workspace or (standing := await context.standing()).membership != "member":
        return None
    return (await overview(context.council, workspace, standing.at_operators_home)).payer


async def payer_switch(context: Context) -> list[Button]:
    """The way back is offered even when the shared keys have stopped paying."""
    profile = await context.council.profiles.of(context.person.member)
    if context.person.workspace in profile.preferences.shared_in:
        return [USE_OWN]
    return [USE_SHARED] if await shared_payer_here(context) else []


@handlers.action("use_shared")
async def use_shared(context: Context, choice: str) -> None:
    person, is_on = context.person, choice == "on"
    if not person.workspace:
        raise CouncilError("A direct message has no shared council. Choose that in a server.")
    if is_on and not await shared_payer_here(context):
        raise CouncilError("No shared key pays for you here, so your own keys go on paying.")
    await Policy(context.council, person.member, person).use_shared(person.workspace, is_on)
    if is_on:
        words = "Your questions here now use the workspace's council, its shared keys and its caps."
    else:
        words = "Your questions here now use your own keys and seats."
    seats = Button("Seats", action("seats", MINE))
    await context.show(notice(words, *await payer_switch(context), seats))
