"""Models' Markdown, rendered for a terminal with nothing dropped and nothing live."""

import sys
from functools import cache
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, MarkdownElement, TableElement
from rich.segment import Segment
from rich.table import Table

from adapters.terminal.dialect import inert
from adapters.terminal.output import console


@cache
def _parser() -> MarkdownIt:
    # rich would drop HTML (so `List<String>`), images' addresses and link definitions.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    return parser.enable(["table", "strikethrough"]).disable(["image", "reference"])


class _FoldingTable(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            for column in table.columns:
                column.overflow = "fold"
            yield table


class Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "table_open": _FoldingTable
    }

    def __init__(self, markdown: str) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        self.parsed = _parser().parse(inert(markdown))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = Segment.split_lines(
            segment
            for part in super().__rich_console__(console, options)
            for segment in ([part] if isinstance(part, Segment) else console.render(part, options))
        )
        for number, line in enumerate(lines):
            if number or any(segment.text.strip() for segment in line):
                # Once more, because parsing decodes entities and percent signs.
                yield from (Segment(inert(segment.text), segment.style) for segment in line)
                yield Segment.line()


def finished_length(markdown: str) -> int:
    """How much of a growing text is whole blocks, which more text cannot change."""
    lines = markdown.split("\n")[:-1]
    tokens: list[Token] = []
    # Blocks alone, since this runs for every frame and their contents take far longer.
    _parser().block.parse("\n".join(lines).replace("\r", " "), _parser(), {}, tokens)
    starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
    return sum(len(line) + 1 for line in lines[: starts[-1]]) if len(starts) > 1 else 0


def print_prose(markdown: str) -> None:
    """Rendered in a terminal, and as it was written in a pipe."""
    if sys.stdout.isatty():
        console().print(Prose(markdown))
    else:
        sys.stdout.write(inert(markdown).rstrip("\n") + "\n")
        sys.stdout.flush()
