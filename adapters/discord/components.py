"""Discord's component types, and the pieces that messages and modals share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any

from adapters.chat.ui import Choice
from engine.markdown import ZERO_WIDTH

Json = dict[str, Any]

LONGEST_OPTION = 100
BLANK = ZERO_WIDTH  # Discord refuses an empty text or label


class Kind(IntEnum):
    """https://discord.com/developers/docs/components/reference"""

    ROW = 1
    BUTTON = 2
    SELECT = 3
    TEXT_INPUT = 4
    USER_SELECT = 5
    ROLE_SELECT = 6
    CHANNEL_SELECT = 8
    SECTION = 9
    TEXT = 10
    GALLERY = 12
    FILE = 13
    SEPARATOR = 14
    LABEL = 18
    FILE_UPLOAD = 19
    CHECKBOXES = 22


def utf16_length(text: str) -> int:
    """Never less than the number of code points, so it is safe whichever Discord counts."""
    return len(text.encode("utf-16-le")) // 2


def clip(text: str, length: int) -> str:
    if utf16_length(text) <= length:
        return text
    return text.encode("utf-16-le")[: 2 * (length - 1)].decode("utf-16-le", "ignore") + "…"


def label(text: str, length: int) -> str:
    """One line of plain text, which Discord shows without reading Markdown or mentions."""
    return clip(" ".join(text.split()), length) or BLANK


def text_display(content: str) -> Json:
    return {"type": Kind.TEXT, "content": content}


def texts(prepared: str) -> list[Json]:
    """A text display, or none if there is nothing to show."""
    return [text_display(prepared.strip("\n"))] if prepared.strip() else []


def options(choices: Sequence[Choice], selected: Collection[str | None]) -> list[Json]:
    # A repeated value gets the whole message refused.
    return [_option(choice, selected) for choice in {c.value: c for c in choices}.values()]


def _option(choice: Choice, selected: Collection[str | None]) -> Json:
    option = {
        "value": choice.value,
        "label": label(choice.label, LONGEST_OPTION),
        "default": choice.value in selected,
    }
    if choice.description:
        option["description"] = label(choice.description, LONGEST_OPTION)
    return option


def walk(components: Sequence[Json]) -> Iterator[Json]:
    for component in components:
        yield component
        yield from walk(component.get("components", ()))
        yield from walk([component[k] for k in ("accessory", "component") if component.get(k)])


def text_of(message: Mapping[str, Any]) -> str:
    """The words of a raw message, whether they are its content or in text displays."""
    displays = (c["content"] for c in walk(message.get("components", ())) if c["type"] == Kind.TEXT)
    return "\n".join(filter(None, (message.get("content"), *displays)))
