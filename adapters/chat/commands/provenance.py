"""Provenance: a run's trail, posted once under its answer."""

from adapters.chat.commands.more import work_button
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal, two_line_item
from adapters.chat.ui import Block, Buttons, Screen, Text
from engine.errors import CouncilError
from engine.export import facts
from engine.export.document import trail
from engine.snapshot import Snapshot

handlers = Handlers()


@handlers.action("provenance")
async def post_provenance(context: Context, run_id: str) -> None:
    run = await context.run(run_id, here=True)
    if not run.has_ended:
        raise CouncilError("That question is still running. Its provenance comes with the answer.")
    key = f"{run_id}-provenance"
    was_posted = key in (await context.council.runs.reply_state(run_id) or {}).get("others", ())
    # Even so, since this also finishes a post that broke off.
    await context.replies.post(context.turn.place, _screen(run), key=key, run_id=run_id)
    if was_posted:
        await context.say("This answer's provenance is already posted, below it.")


def _screen(run: Snapshot) -> Screen:
    calls = (map(literal, facts.call_lines(run, call)) for call in run.calls)
    listed = "\n".join(two_line_item(*lines) for lines in calls)
    sections = [*trail(run), (literal(facts.calls_heading(run)), listed)]
    blocks: list[Block] = [Text(f"**{title}**\n\n{body}") for title, body in sections]
    if facts.writings(run):
        blocks.append(Buttons([work_button(run)]))
    return Screen(blocks, title="Provenance")
