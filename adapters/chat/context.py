"""What a handler works with: one turn, its values, and the checks on who may do what."""

from dataclasses import dataclass, field

from adapters.chat.inbound import Turn, Values
from adapters.chat.live import Replies
from adapters.chat.markdown import literal
from adapters.chat.ui import Button, Form, Link, Screen, notice
from engine.errors import CouncilError
from engine.people import Person, Standing
from engine.service import Council
from engine.snapshot import Snapshot


class Denied(CouncilError):
    """This person may not do that."""


def prose(message: str) -> str:
    """One of Council's own messages as Markdown: only its `commands` are marked up."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return literal(message)
    return "`".join(part if index % 2 else literal(part) for index, part in enumerate(parts))


@dataclass(frozen=True)
class Context:
    council: Council
    replies: Replies
    turn: Turn
    values: Values
    action: str = ""
    """The click or submit that is being handled, with its arguments."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The saved keys that this person might have pasted."""

    @property
    def person(self) -> Person:
        return self.turn.person

    def text(self, name: str) -> str:
        value = self.values.get(name, "")
        return (value if isinstance(value, str) else next(iter(value), "")).strip()

    def items(self, name: str) -> list[str]:
        value = self.values.get(name, [])
        return [value] * bool(value) if isinstance(value, str) else value

    async def show(self, screen: Screen, *, replace: bool = True) -> None:
        await self.turn.show(screen, replace=replace)

    async def say(self, message: str, *buttons: Button | Link) -> None:
        """A private line of plain text, beside whatever screen is open."""
        await self.turn.show(notice(prose(message), *buttons), replace=False)

    async def open(self, form: Form, reopen: str = "") -> None:
        """Where a form cannot open now, offer a button with the `reopen` action, or this one."""
        if not await self.turn.open_form(form):
            await self.say("The form opens here:", Button(form.title, reopen or self.action))

    async def standing(self, groups: bool = False) -> Standing:
        return await self.turn.standing(groups=groups)

    async def is_admin(self) -> bool:
        """Asked of the platform afresh each time, since a screen may outlive a role."""
        if not (workspace := self.person.workspace):
            return False
        standing = await self.turn.standing(fresh=True)
        if standing.membership != "member":
            return False
        named = (await self.council.profiles.of(workspace)).rules.admins
        return standing.is_admin or self.person.member in named

    async def administered(self) -> str:
        """The workspace's account. Raises Denied unless this person is its admin."""
        if self.person.workspace and await self.is_admin():
            return self.person.workspace
        raise Denied("Only an admin of this workspace can do that, from inside the workspace.")

    async def run(self, run_id: str, *, here: bool = False) -> Snapshot:
        """A run that this person may read: their own, or one that was asked where they are.

        With `here` it must have been asked where they are, as for anything posted in public.
        """
        row = await self.council.runs.row(run_id)
        is_theirs = row and not here and row.member == self.person.member
        if not row or not (is_theirs or row.audience == self.turn.place.audience):
            raise Denied("That answer belongs to another conversation. Use its buttons there.")
        if not (feed := await self.council.feed(run_id)):
            raise CouncilError("That conversation has been deleted. Ask a new question.")
        return feed.snapshot
