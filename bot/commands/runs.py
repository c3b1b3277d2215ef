"""`council show` and `council export`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

from cyclopts import Parameter

from adapters.terminal.dialect import inert
from adapters.terminal.output import print_json, remark
from bot.commands.opening import AsJson, operators_store
from engine.errors import CouncilError, NoSuchRun

if TYPE_CHECKING:
    from engine.snapshot import Snapshot
    from engine.store.opening import Store

Format = Literal["md", "json", "html"]
FORMAT_OF_SUFFIX: dict[str, Format] = {".json": "json", ".html": "html", ".htm": "html"}


async def show(run_id: str, /, *, as_json: AsJson = False) -> None:
    """Show a run: its answer, every draft whole, the claims and each call.

    Args:
        run_id: From a terminal run's receipt, or under `More` in chat.
    """
    run = await _load(run_id)
    if as_json:
        from engine.export import summary

        print_json(summary(run))
    else:
        from adapters.terminal.report import print_run

        print_run(run)


async def export(
    run_id: str,
    /,
    *,
    form: Annotated[Format | None, Parameter(name="--format")] = None,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
) -> None:
    """Write a run as Markdown, JSON or one self-contained HTML page.

    Args:
        run_id: From a terminal run's receipt, or under `More` in chat.
        form: Left out, it follows the output's suffix, or is `md`.
        output: A new file to write, in place of standard output.
    """
    from engine.export import export as exported

    suffix = output.suffix.lower() if output else ""
    content = exported(await _load(run_id), form or FORMAT_OF_SUFFIX.get(suffix, "md"))
    if output is None:
        sys.stdout.buffer.write(
            inert(content.decode()).encode() if sys.stdout.isatty() else content
        )
        return
    with new_private_file(output) as file:
        file.write(content)
    remark(f"Wrote {output}.")


@contextmanager
def new_private_file(path: Path) -> Iterator[BinaryIO]:
    """It is removed again unless it was written whole."""
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            try:
                yield file
                file.flush()
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        raise CouncilError(f"Cannot write {path}: {error.strerror}. Name a new file.") from None


async def _load(run_id: str) -> "Snapshot":
    async with operators_store() as store:
        return await load_run(store, run_id)


async def load_run(store: "Store", run_id: str) -> "Snapshot":
    if run := await store.runs.load(run_id):
        return run
    if await store.runs.row(run_id):
        raise CouncilError("That run's text has been deleted. Only its cost is kept.")
    raise NoSuchRun
