"""Spread a screen that is too long for one message over several."""

from collections.abc import Iterator

from adapters.chat.markdown.splitting import split
from adapters.chat.outbound import Dialect
from adapters.chat.ui import Block, Buttons, Divider, Prepared, Screen, Small, Text

BETWEEN_BLOCKS = "\n\n"
RULE = "---"  # stands for a divider, where blocks are counted


def paginate(screen: Screen, dialect: Dialect) -> list[Screen]:
    """Blocks keep their order, the title goes first, and controls stay with the text above."""
    pages: list[list[Block]] = [[]]
    used = screen.title
    for block, text in _measured(screen, dialect):
        used += text and BETWEEN_BLOCKS + text
        if text and pages[-1] and not isinstance(block, Divider) and not dialect.fits(used):
            pages.append([])
            used = text
        pages[-1].append(block)
    return [Screen(page, "" if number else screen.title) for number, page in enumerate(pages)]


def _measured(screen: Screen, dialect: Dialect) -> Iterator[tuple[Block, str]]:
    for block in screen.blocks:
        match block:
            case Text(markdown) | Small(markdown):
                if dialect.fits(prepared := dialect.prepare(markdown)):
                    yield block, prepared
                    continue
                yield from ((Prepared(part), part) for part in split(markdown, dialect))
                if isinstance(block, Text) and block.button:
                    yield Buttons([block.button]), ""
            case Prepared(text):
                yield block, text
            case Divider():
                yield block, RULE
            case _:
                yield block, ""
