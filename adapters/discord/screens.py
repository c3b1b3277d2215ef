"""Turns a screen into Components V2 messages, which have no embeds and so no link previews."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import assert_never

from adapters.chat import ui
from adapters.chat.markdown import literal, paginate
from adapters.discord.components import (
    BLANK,
    Json,
    Kind,
    label,
    options,
    text_display,
    texts,
    utf16_length,
    walk,
)
from adapters.discord.dialect import DiscordDialect

MOST_COMPONENTS = 40
MOST_CHARACTERS = 4_000
BUTTONS_IN_A_ROW = 5
LONGEST_LABEL = 80
LONGEST_PLACEHOLDER = 150
LONGEST_BUTTON_URL = 512
BUTTON_STYLES = {"primary": 1, "plain": 2, "danger": 4}
LINK_STYLE = 5
V2_FLAG = 1 << 15

REPEAT = "~"
"""Goes before a custom_id that the message already holds, since Discord wants each once."""

PRIVATE_MARK = 999
"""The id of a private screen's first component. In a DM, nothing else tells it from an answer."""

DIALECT = DiscordDialect()


@dataclass
class Page:
    """One message."""

    components: list[Json] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def body(self) -> Json:
        # Discord reads mentions afresh on every edit, so every write has to switch them off.
        return {"components": self.components, "flags": V2_FLAG, "allowed_mentions": {"parse": []}}


def mark_of(key: str) -> int:
    """A component id that names the write. Unlike a nonce, Discord stores it with the message."""
    return PRIVATE_MARK + 1 + zlib.crc32(key.encode()) // 4


def action_of(custom_id: str) -> str:
    return custom_id.lstrip(REPEAT)


def public_page(screen: ui.Screen, key: str, *, plain: bool = False) -> Page:
    components = [component for part in _parts(screen) for component in part.components]
    return _finished(Page(_simplified(components) if plain else components), mark_of(key))


def private_pages(screen: ui.Screen) -> list[Page]:
    pages: list[Page] = []
    for sheet in paginate(screen, DIALECT):
        pages.append(Page())
        for part in _parts(sheet):
            if pages[-1].components and not _fits(pages[-1].components + part.components):
                pages.append(Page())
            pages[-1].components += part.components
            pages[-1].files |= part.files
    return [_finished(page, PRIVATE_MARK) for page in pages]


def _fits(components: list[Json]) -> bool:
    nested = list(walk(components))
    characters = sum(utf16_length(component.get("content", "")) for component in nested)
    return len(nested) <= MOST_COMPONENTS and characters <= MOST_CHARACTERS


def _finished(page: Page, mark: int) -> Page:
    page.components = page.components or [text_display(BLANK)]
    page.components[0]["id"] = mark
    taken: set[str] = set()
    for component in walk(page.components):
        if "custom_id" in component:
            while component["custom_id"] in taken:
                component["custom_id"] = REPEAT + component["custom_id"]
            if len(component["custom_id"]) > ui.LONGEST_ACTION:  # its twin still works
                component |= {"custom_id": f"{REPEAT}{len(taken)}", "disabled": True}
            taken.add(component["custom_id"])
    return page


def _simplified(components: list[Json]) -> list[Json]:
    """One text and the buttons: the V2 flag cannot be taken off a message again."""
    nested = list(walk(components))
    text = "\n".join(c["content"] for c in nested if c["type"] == Kind.TEXT)
    buttons = [c for c in nested if c["type"] == Kind.BUTTON and "custom_id" in c]
    return [text_display(text or BLANK), *_rows(buttons)]


def _parts(screen: ui.Screen) -> Iterator[Page]:
    """The smallest pieces that a message can be divided into."""
    title = [ui.Text(f"### {literal(screen.title)}")] if screen.title else []
    for block in (*title, *screen.blocks):
        if isinstance(block, ui.File):
            yield _file(block)
        else:
            yield from (Page([component]) for component in _components(block))


def _components(
    block: ui.Text | ui.Small | ui.Prepared | ui.Buttons | ui.Select | ui.Divider,
) -> list[Json]:
    match block:
        case ui.Text(markdown, button):
            words = texts(DIALECT.prepare(markdown))
            if not button:
                return words
            words = words or [text_display(BLANK)]
            return [{"type": Kind.SECTION, "components": words, "accessory": _button(button)}]
        case ui.Small(markdown):
            return texts(_small(DIALECT.prepare(markdown)))
        case ui.Prepared(text):
            return texts(text)
        case ui.Buttons(items):
            return _buttons(items)
        case ui.Select():
            return [{"type": Kind.ROW, "components": [_select(block)]}] if block.choices else []
        case ui.Divider():
            return [{"type": Kind.SEPARATOR}]
        case _:
            assert_never(block)


def _small(prepared: str) -> str:
    small = "\n".join(f"-# {line.strip()}" for line in prepared.split("\n") if line.strip())
    return small if DIALECT.fits(small) else prepared


def _buttons(items: Sequence[ui.Button | ui.Link]) -> list[Json]:
    links: list[Json] = []
    buttons = []
    for item in items:
        if isinstance(item, ui.Link) and len(item.url) > LONGEST_BUTTON_URL:
            links += texts(DIALECT.prepare(f"[{literal(item.label)}](<{item.url}>)"))
        else:
            buttons.append(_button(item))
    return links + _rows(buttons)


def _rows(buttons: list[Json]) -> list[Json]:
    return [
        {"type": Kind.ROW, "components": buttons[start : start + BUTTONS_IN_A_ROW]}
        for start in range(0, len(buttons), BUTTONS_IN_A_ROW)
    ]


def _button(item: ui.Button | ui.Link) -> Json:
    button = {"type": Kind.BUTTON, "label": label(item.label, LONGEST_LABEL)}
    if isinstance(item, ui.Link):
        return button | {"style": LINK_STYLE, "url": item.url}
    return button | {"style": BUTTON_STYLES[item.style], "custom_id": item.action}


def _select(select: ui.Select) -> Json:
    return {
        "type": Kind.SELECT,
        "custom_id": select.action,
        "placeholder": label(select.placeholder, LONGEST_PLACEHOLDER),
        "options": options(select.choices, [select.selected]),
    }


def _file(file: ui.File) -> Page:
    # Discord renames an upload with other characters, and the reference then finds nothing.
    name = re.sub(r"[^\w.-]", "_", file.name, flags=re.ASCII)
    media = {"url": f"attachment://{name}"}
    if name.lower().endswith(".png"):
        return Page([{"type": Kind.GALLERY, "items": [{"media": media}]}], {name: file.content})
    return Page([{"type": Kind.FILE, "file": media}], {name: file.content})
