"""Screens and forms as data. Each platform renders them, and makes all of their text inert.

Stay within what every platform can show: 25 options in a select, 5 fields in a form, 45
characters in a field's label, 24 in a form's title, and about 35 texts, rows and buttons in all.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

LONGEST_ACTION = 100  # Discord's custom_id


def action(name: str, *arguments: object) -> str:
    """Name a handler and its arguments. Buttons keep no other state, so they outlive restarts."""
    encoded = "|".join((name, *map(str, arguments)))
    if len(encoded) > LONGEST_ACTION:
        raise ValueError(f"the arguments of action {name} are too long")
    return encoded


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    style: Literal["plain", "primary", "danger"] = "plain"


@dataclass(frozen=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True)
class Choice:
    value: str
    """At most 100 characters, and not empty."""
    label: str
    description: str = ""


@dataclass(frozen=True)
class Text:
    """Standard Markdown. With a button, a short row that has it on its side."""

    markdown: str
    button: Button | None = None


@dataclass(frozen=True)
class Small:
    """A quiet line or two of inline Markdown."""

    markdown: str


@dataclass(frozen=True)
class Prepared:
    """Long text that has been through the platform's dialect, and is sent as it is."""

    text: str


@dataclass(frozen=True)
class Buttons:
    """Any number of buttons; the platform wraps them into rows."""

    items: Sequence[Button | Link]


@dataclass(frozen=True)
class Select:
    """Choosing sends the action, with the choice as the value named `choice`."""

    placeholder: str
    action: str
    choices: Sequence[Choice]
    selected: str | None = None


@dataclass(frozen=True)
class Divider:
    pass


@dataclass(frozen=True)
class File:
    """A download; a PNG shows as a picture. Only in private screens."""

    name: str
    content: bytes


Block = Text | Small | Prepared | Buttons | Select | Divider | File


@dataclass(frozen=True)
class Screen:
    """One message, public or private."""

    blocks: Sequence[Block]
    title: str = ""


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    _: KW_ONLY
    hint: str = ""
    required: bool = False


@dataclass(frozen=True, kw_only=True)
class TextField(FormField):
    """Submits a string. A long field takes as much as the platform allows."""

    value: str = ""
    placeholder: str = ""
    long: bool = False


@dataclass(frozen=True, kw_only=True)
class ChoiceField(FormField):
    """Submits a string, "" if none; with `many` (at most 10 choices), a list of strings."""

    choices: Sequence[Choice]
    selected: Sequence[str] = ()
    many: bool = False


@dataclass(frozen=True, kw_only=True)
class PickField(FormField):
    """Submits a list: channel ids, group ids, or the accounts of members."""

    of: Literal["channel", "group", "member"]
    selected: Sequence[str] = ()
    many: bool = True


@dataclass(frozen=True)
class FileField(FormField):
    """Its files arrive as the turn's `uploads`."""


@dataclass(frozen=True)
class Form:
    title: str
    action: str
    fields: Sequence[TextField | ChoiceField | PickField | FileField]
    intro: str = ""
    """Markdown above the fields. It counts as one of the five."""
    submit: str = "Save"


def notice(markdown: str, *buttons: Button | Link) -> Screen:
    return Screen([Text(markdown), Buttons(buttons)] if buttons else [Text(markdown)])
