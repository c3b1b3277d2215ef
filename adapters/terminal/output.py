"""Printing. Everything here makes its text inert, and reads no markup in it."""

import json
import sys
import textwrap
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from adapters.terminal.dialect import inert

UNWRAPPED = 10_000
GAP = 2
NARROWEST_PROSE = 22


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else UNWRAPPED
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def plain(text: str, style: str = "") -> Text:
    return Text(inert(text), style)


def say(text: str = "", style: str = "", *, indent: int = 0) -> None:
    """A result, on standard output. `indent` is for the lines that a long one wraps onto."""
    _print(console(), text, style, indent)


def remark(text: str, style: str = "dim") -> None:
    """Anything that is not the result, on standard error."""
    _print(console(stderr=True), text, style, 0)


def _print(to: Console, text: str, style: str, indent: int) -> None:
    """Wraps between words. A link is left for the terminal to wrap, so it is copied out whole."""
    lines = inert(text).split("\n")
    if to.width != UNWRAPPED:
        wrapper = textwrap.TextWrapper(
            to.width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
        )
        lines = [wrapper.fill(line) for line in lines]
    to.print(Text("\n".join(lines), style), soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns that are empty in every row are left out, and too many are run together."""
    rows = list(rows)
    columns = {index: [row[index] for row in rows] for index in range(len(headings))}
    used = [index for index, cells in columns.items() if any(cells)]
    least = (max(map(_least_width, (headings[i], *columns[i]))) + GAP for i in used)
    table = Table(box=None, pad_edge=False)
    if sum(least) - GAP > console().width:
        table.show_header = False
        table.add_column(style="bold", overflow="fold", max_width=console().width // 2)
        table.add_column(overflow="fold")
        rows = [(row[0], _in_a_line(headings[1:], row[1:])) for row in rows]
    else:
        for index in used:
            is_names = not any(" " in cell for cell in columns[index])
            table.add_column(headings[index], overflow="fold", no_wrap=is_names)
        rows = [[row[index] for index in used] for row in rows]
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(table)


def _in_a_line(headings: Sequence[str], cells: Sequence[str]) -> str:
    """Words speak for themselves, and a figure needs its heading."""
    named = (pair for pair in zip(headings, cells, strict=True) if pair[1])
    return " · ".join(
        cell if cell[0].isalpha() else f"{heading.lower()} {cell}" for heading, cell in named
    )


def _least_width(cell: str) -> int:
    """An id is of no use in pieces, nor a sentence with one word to a line."""
    return min(len(cell), NARROWEST_PROSE) if " " in cell else len(cell)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2) + "\n")
    sys.stdout.flush()
