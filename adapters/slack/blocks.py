"""Screens as Block Kit. Limits: https://docs.slack.dev/reference/block-kit/blocks"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, assert_never

from adapters.chat import ui
from adapters.slack.api import Json
from adapters.slack.dialect import SlackDialect, plain, to_mrkdwn

Style = Literal["markdown", "mrkdwn", "plain"]
"""Markdown blocks exist only in messages; `plain` is what is left when Slack refuses them."""

LONGEST_SECTION = 3000
LONGEST_HEADER = 150
LONGEST_PLACEHOLDER = 150
LONGEST_LABEL = 75
LONGEST_NOTIFICATION = 300
BUTTONS_IN_A_ROW = 25
FENCE = "```"
DIALECT = SlackDialect()


@dataclass(frozen=True)
class Mark:
    """Goes in every block id, as a click on an ephemeral message may not name its thread."""

    is_private: bool = False
    thread: str | None = None

    def block_id(self, number: int) -> str:
        return f"{'private' if self.is_private else 'public'}:{self.thread or ''}:{number}"

    @classmethod
    def read(cls, block_id: str) -> "Mark":
        audience, _, rest = block_id.partition(":")
        return cls(audience == "private", rest.partition(":")[0] or None)


PUBLIC = Mark()


def message(screen: ui.Screen, *, style: Style = "markdown", mark: Mark = PUBLIC) -> Json:
    """The arguments that make a message of one screen."""
    notification = _notification(screen)
    return {
        "blocks": render(screen, style=style, mark=mark) or list(sections(notification)),
        "text": notification,
        "parse": "none",
        "unfurl_links": False,
        "unfurl_media": False,
    }


def render(screen: ui.Screen, *, style: Style = "markdown", mark: Mark = PUBLIC) -> list[Json]:
    blocks = [part for block in screen.blocks for part in _parts(block, style)]
    if screen.title.strip():
        blocks.insert(0, {"type": "header", "text": label(screen.title, LONGEST_HEADER)})
    return [
        block if block["type"] == "markdown" else {**block, "block_id": mark.block_id(number)}
        for number, block in enumerate(blocks)
    ]


def label(text: str, longest: int = LONGEST_LABEL) -> Json:
    """Plain text, in which Slack acts on nothing."""
    shortened = text if len(text) <= longest else text[: longest - 1] + "…"
    return {"type": "plain_text", "text": shortened or " ", "emoji": False}


def option(choice: ui.Choice) -> Json:
    description = {"description": label(choice.description)} if choice.description else {}
    return {"text": label(choice.label), "value": choice.value, **description}


def sections(mrkdwn: str) -> Iterator[Json]:
    return ({"type": "section", "text": text} for text in _texts(mrkdwn))


def _parts(block: ui.Block, style: Style) -> Iterator[Json]:
    match block:
        case ui.Text(markdown, None) if style == "markdown":
            yield from _parts(ui.Prepared(DIALECT.prepare(markdown)), style)
        case ui.Text(markdown, button):
            *above, last = list(sections(to_mrkdwn(markdown))) or [{}]
            yield from above
            if last:
                yield {**last, "accessory": _button(button, 0)} if button else last
            elif button:
                yield from _parts(ui.Buttons([button]), style)
        case ui.Prepared(text) if style == "markdown":
            if text.strip():
                yield {"type": "markdown", "text": text}
        case ui.Prepared(text):
            yield from sections(plain(text) if style == "plain" else to_mrkdwn(text))
        case ui.Small(markdown):
            for element in _texts(to_mrkdwn(markdown)):
                yield {"type": "context", "elements": [element]}
        case ui.Buttons() | ui.Select():
            yield from ({"type": "actions", "elements": row} for row in _rows(block))
        case ui.Divider():
            yield {"type": "divider"}
        case ui.File():
            pass  # uploaded as a message of its own
        case _:
            assert_never(block)


def _rows(block: ui.Buttons | ui.Select) -> Iterator[list[Json]]:
    if isinstance(block, ui.Buttons):
        buttons = [_button(item, number) for number, item in enumerate(block.items)]
        for start in range(0, len(buttons), BUTTONS_IN_A_ROW):
            yield buttons[start : start + BUTTONS_IN_A_ROW]
    elif block.choices:
        select = {
            "type": "static_select",
            "action_id": block.action,
            "placeholder": label(block.placeholder, LONGEST_PLACEHOLDER),
            "options": [option(choice) for choice in block.choices],
        }
        chosen = (option(choice) for choice in block.choices if choice.value == block.selected)
        yield [{**select, "initial_option": initial} if (initial := next(chosen, None)) else select]


def _button(item: ui.Button | ui.Link, number: int) -> Json:
    button = {"type": "button", "text": label(item.label), "action_id": f"button {number}"}
    if isinstance(item, ui.Link):
        return {**button, "url": item.url}
    style = {} if item.style == "plain" else {"style": item.style}
    return {**button, "value": item.action, **style}


def _texts(mrkdwn: str) -> Iterator[Json]:
    """Text objects that each fit, cut between lines or words, with code fences kept whole."""
    room = LONGEST_SECTION - 2 * len(FENCE + "\n")
    start, opening = 0, ""
    while start < len(mrkdwn):
        end = start + room
        if end < len(mrkdwn):
            cuts = (mrkdwn.rfind(mark, start + room // 2, end) for mark in "\n &")
            end = next((cut for cut in cuts if cut > 0), end)
        text = opening + mrkdwn[start:end].removeprefix("\n")
        opening = FENCE + "\n" if text.count(FENCE) % 2 and end < len(mrkdwn) else ""
        if text.strip():
            closed = f"{text}\n{FENCE}" if opening else text
            yield {"type": "mrkdwn", "text": closed, "verbatim": True}  # else @here would ping
        start = end


def _notification(screen: ui.Screen) -> str:
    texts = (
        block.text if isinstance(block, ui.Prepared) else block.markdown
        for block in screen.blocks
        if isinstance(block, ui.Prepared | ui.Text | ui.Small)
    )
    first = next((text for text in (*texts, screen.title) if text.strip()), "")
    return to_mrkdwn(first[:LONGEST_NOTIFICATION])[: 3 * LONGEST_NOTIFICATION] or "Council"
