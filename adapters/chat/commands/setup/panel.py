"""What the set-up screens have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from adapters.chat.context import Context, prose
from adapters.chat.markdown import excerpt, literal
from adapters.chat.scope import Scope, scope_of
from adapters.chat.ui import Block, Button, Choice, ChoiceField, Screen, Text, action
from engine.errors import CouncilError
from engine.keys import Key
from engine.setup.editor import Editor
from engine.setup.facts import key_name, key_state

MOST_CHOICES = 25
LONGEST_VALUE = 100
LONGEST_DETAIL = 70
NEWEST = "newest"
OUT_OF_DATE = "That choice is out of date. Open the screen again."


@dataclass(frozen=True)
class Panel:
    """A turn whose person may change the keys and seats of a scope."""

    context: Context
    scope: Scope

    @classmethod
    async def of(cls, context: Context, written: str) -> "Panel":
        return cls(context, await scope_of(context, written))

    @property
    def editor(self) -> Editor:
        scope = self.scope
        return Editor(self.context.council, scope.account, scope.council, self.context.person)

    @property
    def choice(self) -> str:
        return self.context.text("choice")

    @property
    def whose(self) -> str:
        return "the workspace's" if self.scope.is_workspace else "your"

    def button(
        self,
        label: str,
        name: str,
        *arguments: object,
        style: Literal["plain", "primary", "danger"] = "plain",
    ) -> Button:
        return Button(label, self.scope.action(name, *arguments), style)

    def ask_button(self, style: Literal["plain", "primary"] = "plain") -> list[Button]:
        """Only where a plain question would go to the council that the screen is about."""
        is_main = not (self.scope.is_workspace or self.scope.council)
        return [Button("Ask", action("ask_form"), style)] if is_main else []

    async def show(self, title: str, blocks: Iterable[Block], note: str = "") -> None:
        """`note` is plain text on what has just happened."""
        scope = self.scope
        owner = ["workspace"] * scope.is_workspace + [scope.council] * bool(scope.council)
        above = [Text(prose(note))] if note else []
        title = f"{title} ({', '.join(owner)})" if owner else title
        await self.context.show(Screen([*above, *blocks], title))


def line(*parts: str) -> str:
    """Plain details side by side, as Markdown."""
    return literal(" · ".join(filter(None, parts)))


def brief(text: str) -> str:
    return excerpt(text, LONGEST_DETAIL)


def key_choices(keys: list[Key]) -> list[Choice]:
    """One provider's keys, newest first, and the choice to follow whichever is newest."""
    named = [Choice(key.id, key_name(key), key_state(key)) for key in keys]
    return [Choice(NEWEST, "The newest key"), *named[1 - MOST_CHOICES :]]


def seats_field(seats: Iterable[str], ticked: Sequence[str], hint: str) -> ChoiceField:
    choices = [Choice(seat, seat) for seat in seats]
    return ChoiceField("seats", "Seats", choices=choices, selected=ticked, many=True, hint=hint)


def is_on(state: str) -> bool:
    if state not in ("on", "off"):
        raise CouncilError(OUT_OF_DATE)
    return state == "on"


def whole_number(text: str, what: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise CouncilError(f"{what} is a whole number, such as 3.")
    return int(text)
