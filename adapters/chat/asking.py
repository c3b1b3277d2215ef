"""Takes a question from a turn to a running council with a live reply."""

import asyncio
from typing import Any

from adapters.chat.context import Context, prose
from adapters.chat.leaks import is_just_a_key, masked, warn_of_leak
from adapters.chat.live import question_key, question_screen, thread_title
from adapters.chat.markdown import literal
from adapters.chat.scope import MINE
from adapters.chat.ui import Block, Button, Buttons, Screen, Small, Text, action
from engine.council.admission import check_length
from engine.errors import CouncilError, NotFunded
from engine.events import Feed
from engine.files import check_files, read_files
from engine.plan import Attachment, Question, ThreadPost
from engine.seats import Options
from engine.wording import count

LONGEST_ECHO = 6000


async def ask(
    context: Context,
    text: str,
    *,
    options: Options,
    council: str | None = None,
    parent_id: str | None = None,
    reads_thread: bool = False,
) -> None:
    """Ask what this person has just written."""
    turn, safe = context.turn, masked(context, text)
    if safe != text:
        await warn_of_leak(context)
        if is_just_a_key(safe):
            return
    try:
        check_length(text, is_follow_up=parent_id is not None)
        may_post = await turn.may_post()
        attachments, notes = await _files(context)
        thread, note = await _thread(context, parent_id) if reads_thread else ((), "")
        question = Question(
            text=text,
            asker=turn.person,
            place=turn.place,
            trigger=turn.trigger,
            message_id=turn.message_id,
            parent_id=parent_id,
            council=council,
            options=options,
            attachments=attachments,
            thread=thread,
            notes=(*notes, *filter(None, [note])),
        )
        await _start(context, question, may_post)
    except CouncilError as error:
        await refuse(context, error, safe)


async def ask_again(context: Context, question: Question) -> None:
    """Start a child of an earlier run. Its trigger is what makes a second click harmless."""
    if not await _start(context, question, await context.turn.may_post()):
        await context.say("That has been asked for already. Its answer is in this conversation.")


def repeated(context: Context, question: Question, run_id: str, **changes: Any) -> Question:
    """An earlier question, asked anew by whoever clicked, and on their funding."""
    is_theirs = question.asker.member == context.person.member
    fresh = {
        "asker": context.person,
        "place": context.turn.place,
        "message_id": None,
        "parent_id": run_id,
        "council": question.council if is_theirs else None,
        # Somebody else's costly options are not what this person asked to pay for.
        "options": question.options if is_theirs else Options(creative=question.options.creative),
    }
    return question.model_copy(update=fresh | changes)


async def refuse(context: Context, error: CouncilError, typed: str = "") -> None:
    """Say why, and hand back what was typed if it is now nowhere else."""
    blocks: list[Block] = [Text(prose(str(error)))]
    if isinstance(error, NotFunded):
        blocks.append(Buttons([Button("Add a key", action("key_form", MINE), "primary")]))
    if typed.strip() and not context.turn.message_id and len(typed) <= LONGEST_ECHO:
        blocks += [Small("Your question, to copy:"), Text(literal(typed))]
    await context.show(Screen(blocks), replace=False)


async def _start(context: Context, question: Question, may_post: bool) -> Feed | None:
    council = context.council
    if not (feed := await council.admit(question, context.standing)):
        return None
    run = feed.snapshot
    if may_post:
        council.start(feed)
    try:
        opened = await context.turn.open_reply(
            question_screen(run), title=thread_title(run), key=question_key(run)
        )
    except Exception:
        council.withdraw(feed)
        raise
    council.start(feed)
    context.replies.follow(feed, opened)
    return feed


async def _files(context: Context) -> tuple[tuple[Attachment, ...], tuple[str, ...]]:
    if not (uploads := context.turn.uploads):
        return (), ()
    check_files([(upload.name, upload.size) for upload in uploads])
    contents = await asyncio.gather(*(upload.read() for upload in uploads))
    return await read_files([(u.name, data) for u, data in zip(uploads, contents, strict=True)])


async def _thread(context: Context, parent_id: str | None) -> tuple[tuple[ThreadPost, ...], str]:
    try:
        posts = tuple(await context.turn.read_thread())
    except CouncilError as error:
        if parent_id:
            return (), "Council knows its own part of this thread, but could not read the rest."
        raise CouncilError(
            f"{error} Nothing was spent. To ask without the thread, set `thread` to false."
        ) from error
    return posts, f"Read {count(len(posts), 'message')} of this thread." if posts else ""
