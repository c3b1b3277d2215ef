"""Printing. Everything here makes its text inert, and reads no markup in it."""

import json
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from adapters.terminal.dialect import inert

UNWRAPPED = 10_000


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else UNWRAPPED
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def plain(text: str, style: str = "") -> Text:
    return Text(inert(text), style)


def say(text: str = "", style: str = "") -> None:
    """A result, on standard output. The terminal does the wrapping, so links stay whole."""
    console().print(plain(text, style), soft_wrap=True)


def remark(text: str, style: str = "dim") -> None:
    """Anything that is not the result, on standard error."""
    console(stderr=True).print(plain(text, style), soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns that are empty in every row are left out."""
    rows = list(rows)
    used = [index for index in range(len(headings)) if any(row[index] for row in rows)]
    table = Table(*(Column(headings[i], overflow="fold") for i in used), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(plain(row[index]) for index in used))
    console().print(table)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2) + "\n")
    sys.stdout.flush()
