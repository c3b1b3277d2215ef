"""A conversation's solution path: view it, clear it, and retry an update that failed."""

from adapters.chat.context import Context, Denied, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.ui import Block, Button, Buttons, Screen, Small, Text, action
from engine.snapshot import Snapshot
from engine.solution_path import NONE_YET, SolutionPath, clear_path

handlers = Handlers()


@handlers.action("path")
async def show_path(context: Context, run_id: str) -> None:
    await _show(context, await _run_here(context, run_id))


@handlers.action("path_clear")
async def clear(context: Context, run_id: str) -> None:
    run = await _run_here(context, run_id)
    has_asked = await context.council.runs.latest_of(context.person.member, run.conversation)
    if not has_asked and not await context.is_admin():
        raise Denied("Only an admin, or someone who has asked in this thread, can clear its path.")
    await clear_path(context.council.records, run.conversation)
    await _show(context, run)


@handlers.action("path_retry")
async def retry(context: Context, run_id: str) -> None:
    run = await _run_here(context, run_id)
    await context.council.retry_path(run, context.person, context.turn.place, context.standing)
    await _show(context, run)


async def _run_here(context: Context, run_id: str) -> Snapshot:
    """The path tells of other people's turns too, so it stays in its own channel."""
    return await context.run(run_id, here=True)


async def _show(context: Context, run: Snapshot) -> None:
    path = await context.council.records.get(run.conversation, SolutionPath) or SolutionPath()
    blocks: list[Block] = [
        Text("\n- ".join((f"**{title}**", *map(literal, lines)))) for title, lines in path.sections
    ] or [Text(NONE_YET)]
    buttons = []
    if path.problem:
        blocks.append(Small(prose(f"The last update failed. {path.problem}")))
        buttons.append(Button("Retry", action("path_retry", run.id), "primary"))
    if path.sections:
        buttons.append(Button("Clear", action("path_clear", run.id), "danger"))
    await context.show(Screen([*blocks, *[Buttons(buttons)] * bool(buttons)], "Solution path"))
