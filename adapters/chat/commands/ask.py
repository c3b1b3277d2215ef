"""The ways to put a question: the command, its form, a message, and Follow up."""

import time

from adapters.chat import asking
from adapters.chat.commands.options import PARAMETERS, defaults_for, fields_for, options_from
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.inbound import Parameter
from adapters.chat.leaks import masked
from adapters.chat.ui import ChoiceField, FileField, Form, TextField, action
from engine.errors import CouncilError

handlers = Handlers()

DM_CONVERSATION_LASTS = 3600
"""Seconds after which a new direct message, outside any thread, starts afresh."""


@handlers.command(
    "ask",
    "Ask the council a question",
    Parameter("question", "What to ask; leave it out to write a longer one"),
    *PARAMETERS,
    Parameter("thread", "Read the thread that you are in (on unless set to false)", "boolean"),
    Parameter("file", "An image, PDF, DOCX or text file", "file"),
)
async def ask(context: Context) -> None:
    if context.text("question") or context.turn.uploads:
        await submit(context)
    else:
        await open_form(context)


@handlers.action("ask_form")
async def open_form(context: Context) -> None:
    form = await _form(context, "Ask the council", "ask", await _latest_in_thread(context))
    await context.open(form, action("ask_form"))


@handlers.action("ask")
async def submit(context: Context, mark: str = "") -> None:
    await _ask(context, await _latest_in_thread(context), mark)


@handlers.action("follow_up")
async def open_follow_up(context: Context, run_id: str) -> None:
    await context.run(run_id, here=True)
    await context.open(await _form(context, "Follow up", action("follow_up_ask", run_id), run_id))


@handlers.action("follow_up_ask")
async def follow_up(context: Context, run_id: str, mark: str = "") -> None:
    await context.run(run_id, here=True)
    await _ask(context, run_id, mark)


async def from_message(context: Context, *, is_reply: bool) -> None:
    place, runs = context.turn.place, context.council.runs
    goes_on = bool(place.thread) or is_reply
    parent_id = await runs.latest_at(place) if goes_on or place.is_direct else None
    if parent_id and not goes_on:
        latest = await runs.row(parent_id)
        if not latest or time.time() - latest.created_at > DM_CONVERSATION_LASTS:
            parent_id = None
    await _ask(context, parent_id)


async def _latest_in_thread(context: Context) -> str | None:
    place = context.turn.place
    return await context.council.runs.latest_at(place) if place.thread else None


async def _ask(context: Context, parent_id: str | None, mark: str = "") -> None:
    place, text = context.turn.place, context.text("question")
    try:
        options, council = options_from(context, mark)
    except CouncilError as error:
        return await asking.refuse(context, error, masked(context, text))
    is_in_thread = bool(place.thread) and not place.is_direct
    await asking.ask(
        context,
        text,
        options=options,
        council=council,
        parent_id=parent_id,
        reads_thread=is_in_thread and context.text("thread") != "false",
    )


async def _form(context: Context, title: str, submit_action: str, parent_id: str | None) -> Form:
    typed, council = options_from(context)
    defaults = await defaults_for(context, parent_id)
    fields: list[TextField | ChoiceField | FileField] = [
        TextField("question", "Question", required=True, long=True),
        *fields_for(defaults, typed, council),
        FileField("files", "Files", hint="Images, PDF, DOCX, text, code or CSV."),
    ]
    return Form(title, action(submit_action, defaults.mark), fields, submit="Ask")
