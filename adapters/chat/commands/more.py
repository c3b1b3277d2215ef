"""The private menu behind More: going deeper, every text of a run, and exports."""

from adapters.chat import asking
from adapters.chat.commands.answer import draft_blocks
from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import excerpt, literal
from adapters.chat.ui import (
    Block,
    Button,
    Buttons,
    Choice,
    File,
    Screen,
    Select,
    Small,
    Text,
    action,
)
from engine.conversation import title_of
from engine.errors import CouncilError, Refused
from engine.export import export, facts
from engine.plan import Question
from engine.seats import FEWEST_THINKERS, MOST_ROUNDS
from engine.snapshot import Snapshot
from engine.solution_path import SolutionPath
from engine.wording import call_label, calls_and_cost, count

handlers = Handlers()

FORMAT_NAMES = {"md": "Markdown", "json": "JSON", "html": "HTML"}
CHOICES_A_PAGE = 25
LONGEST_DESCRIPTION = 70


@handlers.action("more")
async def open_menu(context: Context, run_id: str) -> None:
    run = await context.run(run_id)
    row = await context.council.runs.row(run_id)
    buttons = []
    # Both post a new answer where they are clicked, which should be under this one.
    if run.has_ended and row and row.spot == context.turn.place.spot:
        if len(run.finished_drafts) >= FEWEST_THINKERS:
            buttons.append(Button("Go deeper", action("deeper", run_id), "primary"))
        if run.status != "answered":
            buttons.append(Button("Retry", action("retry", run_id)))
    if facts.writings(run):
        buttons.append(work_button(run))
    is_here = row and row.audience == context.turn.place.audience
    if is_here and await context.council.records.get(run.conversation, SolutionPath):
        buttons.append(Button("Solution path", action("path", run_id)))
    last = [
        Button("👍", action("rate", run_id, "up")),
        Button("👎", action("rate", run_id, "down")),
    ] * bool(run.answer)
    if run.question.asker.member == context.person.member or await context.is_admin():
        last.append(Button("Delete", action("delete_run", run_id), "danger"))
    rows = [Buttons(items) for items in (buttons, export_buttons(run), last) if items]
    heading = Small(literal(f"{title_of(run)} · run {run_id}"))
    await context.show(Screen([heading, *rows]), replace=False)


def work_button(run: Snapshot) -> Button:
    return Button("Drafts and critiques", action("work", run.id, 0))


def export_buttons(run: Snapshot) -> list[Button]:
    return [
        Button(f"Export {name}", action("export", run.id, suffix))
        for suffix, name in FORMAT_NAMES.items()
    ]


@handlers.action("export")
async def send_export(context: Context, run_id: str, suffix: str) -> None:
    content = export(await context.run(run_id), suffix)
    await context.show(Screen([File(f"council-{run_id}.{suffix}", content)]), replace=False)


@handlers.action("deeper")
async def offer_rounds(context: Context, run_id: str) -> None:
    run = await context.run(run_id, here=True)
    blocks: list[Block] = [
        Text(
            "The thinkers critique and revise the drafts that are already paid for, and the judge "
            "answers again. Rounds end early when nobody changes position."
        )
    ]
    for rounds in range(1, MOST_ROUNDS + 1):
        try:
            plan = await context.council.quote(_deeper(context, run, rounds), context.standing)
        except Refused as refusal:
            if rounds == 1:
                raise
            blocks.append(Small(prose(f"With more rounds: {refusal}")))
            break
        button = Button(count(rounds, "round"), action("go_deeper", run_id, rounds))
        blocks.append(Text(literal(calls_and_cost(plan.estimate)), button))
    await context.show(Screen(blocks, title="Go deeper"))


@handlers.action("go_deeper")
async def go_deeper(context: Context, run_id: str, rounds: str) -> None:
    run = await context.run(run_id, here=True)
    if rounds not in map(str, range(1, MOST_ROUNDS + 1)):
        raise CouncilError(f"Going deeper takes 1 to {MOST_ROUNDS} rounds.")
    await asking.ask_again(context, _deeper(context, run, int(rounds)))


def _deeper(context: Context, run: Snapshot, rounds: int) -> Question:
    if not run.has_ended:
        raise CouncilError("That question is still running. Go deeper once it has its answer.")
    again = asking.repeated(
        context, run.question, run.id, relation="deeper", trigger=f"deeper:{run.id}"
    )
    return again.model_copy(update={"options": again.options.model_copy(update={"rounds": rounds})})


@handlers.action("work")
async def list_work(context: Context, run_id: str, skipped: str) -> None:
    calls = facts.writings(await context.run(run_id))
    start = int(skipped) if skipped.isdecimal() else 0
    choices = [
        Choice(str(call.number), call_label(call), excerpt(call.model, LONGEST_DESCRIPTION))
        for call in calls[start : start + CHOICES_A_PAGE]
    ]
    if not choices:
        raise CouncilError("No thinker wrote anything for this question.")
    blocks: list[Block] = [
        Text(f"Each opens whole. {start + 1} to {start + len(choices)} of {len(calls)}:"),
        Select("Choose one", action("open_call", run_id), choices),
    ]
    turns = (("Previous", start - CHOICES_A_PAGE), ("Next", start + CHOICES_A_PAGE))
    if pages := [Button(n, action("work", run_id, to)) for n, to in turns if 0 <= to < len(calls)]:
        blocks.append(Buttons(pages))
    await context.show(Screen(blocks, title="Drafts and critiques"))


@handlers.action("open_call")
async def open_call(context: Context, run_id: str) -> None:
    calls = {str(call.number): call for call in facts.writings(await context.run(run_id))}
    if not (call := calls.get(context.text("choice"))):
        raise CouncilError("That is not one of this question's drafts. Choose from the list.")
    blocks = draft_blocks(call)
    if call.critique:
        blocks[1:1] = [Text("**Critique**"), Text(call.critique), Text("**Revised draft**")]
    await context.show(Screen(blocks, title=call_label(call)), replace=False)
