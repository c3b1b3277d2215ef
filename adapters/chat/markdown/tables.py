"""Tables for places that cannot draw them."""

import re
from itertools import zip_longest

from rich.cells import cell_len

from engine.markdown import Code, Prose, Table, rewrite

WIDEST_GRID = 60  # a wider code block wraps in a thread, which ruins its columns
GAP = "  "
CELL_EDGE = re.compile(r"(?<!\\)\|")
LINE_BREAK = re.compile(r"<br ?/?>")
EMPHASIS_OR_ESCAPE = re.compile(r"\*\*([^*]+)\*\*|\\([!-/:-@\[-`{-~])")


def readable(table: Table) -> Code | Prose:
    """Aligned columns when they are narrow and hold no links, else a list item for each row."""
    header, rule, *rows = map(_cells, table.source.removesuffix("\n").split("\n"))
    grid = [[_unstyled(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip_longest(*grid, fillvalue="")]
    if sum(widths) + len(GAP) * (len(widths) - 1) > WIDEST_GRID or "://" in table.source:
        return Prose("".join(_list_item(header, row) for row in rows) or " · ".join(header) + "\n")
    to_right = {column for column, cell in enumerate(rule) if cell[:1] + cell[-1:] == "-:"}
    grid.insert(1, ["-" * width for width in widths])
    lines = (
        GAP.join(_padded(cell, widths[n], n in to_right) for n, cell in enumerate(row)).rstrip()
        for row in grid
    )
    return Code("```", "", "".join(f"{line}\n" for line in lines), is_closed=True)


def _cells(line: str) -> list[str]:
    cells = CELL_EDGE.split(LINE_BREAK.sub(" ", line).strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _unstyled(cell: str) -> str:
    return rewrite(
        cell,
        lambda prose: EMPHASIS_OR_ESCAPE.sub(lambda match: match[1] or match[2], prose),
        lambda code: code.strip("`"),
    )


def _padded(cell: str, width: int, to_right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if to_right else cell + padding


def _list_item(header: list[str], row: list[str]) -> str:
    first, *others = (
        f"{name}: {cell}" if name else cell for name, cell in zip_longest(header, row, fillvalue="")
    )
    lines = [f"- **{first.replace('**', '')}**" if first else "-"]
    lines += [f"  - {other}" for other in others if other]
    return "\n".join(lines) + "\n"
