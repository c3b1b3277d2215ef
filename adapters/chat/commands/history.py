"""`/council history`: a member's own runs."""

from adapters.chat.commands.more import export_buttons, send_export
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.inbound import Parameter
from adapters.chat.leaks import masked, warn_of_leak
from adapters.chat.markdown import excerpt, literal
from adapters.chat.ui import Block, Button, Buttons, Form, Screen, Small, Text, TextField, action
from engine import wording
from engine.conversation import title_of
from engine.errors import CouncilError
from engine.export.facts import notes_of, nothing_found, when_and_how

handlers = Handlers()

RUNS_A_PAGE = 8
LONGEST_SEARCH = 60
"""The words travel in the button for the next page."""
LONGEST_QUESTION = 300
RUN = Parameter("run", "A run's id, from More under its answer; leave it out to choose one")


@handlers.command(
    "history", "List and search your own questions", Parameter("search", "Words to look for")
)
@handlers.action("history")
async def first_page(context: Context) -> None:
    words = " ".join(context.text("search").replace("|", " ").split())
    if masked(context, words) != words:
        return await warn_of_leak(context)
    if len(words) > LONGEST_SEARCH:
        raise CouncilError(f"A search takes up to {LONGEST_SEARCH} characters. Use fewer words.")
    await _show_page(context, words, None)


@handlers.command("show", "Open an earlier answer", RUN)
async def show(context: Context) -> None:
    run_id = context.text("run")
    await (open_run(context, run_id) if run_id else first_page(context))


@handlers.command("export", "Download an answer and its drafts as Markdown", RUN)
async def export(context: Context) -> None:
    run_id = context.text("run")
    await (send_export(context, run_id, "md") if run_id else first_page(context))


@handlers.action("history_page")
async def older_page(context: Context, before: str, words: str) -> None:
    if not before.replace(".", "", 1).isdecimal():
        raise CouncilError("That button is out of date. Start again from `/council history`.")
    await _show_page(context, words, float(before))


@handlers.action("history_search")
async def open_search(context: Context) -> None:
    hint = "Looks in titles, tags, and the start of each question and answer."
    field = TextField("search", "Words", hint=hint, required=True)
    await context.open(Form("Search your questions", action("history"), [field], submit="Search"))


@handlers.action("history_open")
async def open_run(context: Context, run_id: str) -> None:
    run = await context.run(run_id)
    under = (run.warning, *notes_of(run), wording.agreement(run), wording.receipt(run))
    blocks: list[Block] = [
        Small(literal(excerpt(run.question.text, LONGEST_QUESTION))),
        Text(run.answer or "There is no answer."),
        Small("\n".join(literal(line) for line in under if line)),
        Buttons([*export_buttons(run), Button("More", action("more", run_id))]),
    ]
    await context.show(Screen(blocks, title=title_of(run)), replace=False)


async def _show_page(context: Context, words: str, before: float | None) -> None:
    search, member = context.council.store.search, context.person.member
    results = await search.of_member(member, words, before=before, limit=RUNS_A_PAGE)
    blocks: list[Block] = [
        Text(
            f"**{literal(found.digest.title)}**\n{literal(when_and_how(found))}",
            Button("Open", action("history_open", found.run_id)),
        )
        for found in results.found
    ] or [Text(nothing_found(results, is_search=bool(words)))]
    buttons = [Button("Search", action("history_search"))]
    if results.older is not None:
        buttons.insert(0, Button("Older", action("history_page", results.older, words)))
    if words or before:
        buttons.append(Button("Newest", action("history")))
    title = f"Your questions with: {words}" if words else "Your questions"
    await context.show(Screen([*blocks, Buttons(buttons)], title=title))
