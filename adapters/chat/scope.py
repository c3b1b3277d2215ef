"""Whose keys and seats a screen is about, so that members and admins share the same screens."""

from dataclasses import dataclass

from adapters.chat.context import Context
from adapters.chat.ui import action
from engine.errors import CouncilError

MINE, WORKSPACE = "m", "w"


@dataclass(frozen=True)
class Scope:
    """Travels in an action as its kind followed by the council's name, such as `wdeep`.

    It never names an account: that is always worked out from who is clicking.
    """

    account: str
    is_workspace: bool = False
    council: str = ""

    def __str__(self) -> str:
        return (WORKSPACE if self.is_workspace else MINE) + self.council

    def action(self, name: str, *arguments: object) -> str:
        return action(name, self, *arguments)


async def scope_of(context: Context, written: str = MINE) -> Scope:
    """Raises Denied if it is the workspace's, and this person is no admin just now."""
    is_workspace, council = written.startswith(WORKSPACE), written[1:]
    account = await context.administered() if is_workspace else context.person.member
    if council and council not in (await context.council.profiles.of(account)).councils:
        raise CouncilError("That council has been deleted. Open `/council seats` again.")
    return Scope(account, is_workspace, council)
