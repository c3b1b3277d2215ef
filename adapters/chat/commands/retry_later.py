"""`Retry then`: asks again when the rate limits have reset. The wish outlives a restart."""

import time
from collections.abc import Collection

from adapters.chat import asking
from adapters.chat.commands.answer import retry
from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.inbound import Opened
from adapters.chat.live import Replies, question_key, question_screen
from adapters.chat.ui import Button, action, notice
from engine.errors import CouncilError, StoreUnavailable
from engine.people import Standing
from engine.planned_retry import PlannedRetry
from engine.service import Council
from engine.wording import clock

handlers = Handlers()


@handlers.action("retry_then")
async def retry_then(context: Context, run_id: str) -> None:
    run = await context.run(run_id, here=True)
    is_due = not run.retry_at or run.retry_at <= time.time()
    if is_due or await context.council.runs.has_trigger(f"retry:{run_id}"):
        return await retry(context, run_id)
    question = asking.repeated(
        context, run.question, run_id, relation="retry", trigger=f"retry:{run_id}"
    )
    assert run.retry_at
    await context.council.quote(question, context.standing)  # a refusal is better heard now
    mine = PlannedRetry(at=run.retry_at, question=question, standing=await context.standing(True))
    kept = await context.council.records.change(run_id, PlannedRetry, "", lambda old: old or mine)
    if kept and kept.question.asker.member != context.person.member:
        return await context.say(f"Somebody has already set that for {clock(kept.at)}.")
    await context.say(
        f"Council will ask again for you at {clock(mine.at)}.",
        Button("Cancel", action("retry_cancel", run_id)),
    )


@handlers.action("retry_cancel")
async def cancel(context: Context, run_id: str) -> None:
    def unless_mine(planned: PlannedRetry | None) -> PlannedRetry | None:
        is_mine = planned and planned.question.asker.member == context.person.member
        return None if is_mine else planned

    await context.run(run_id)
    await context.council.records.change(run_id, PlannedRetry, "", unless_mine)
    await context.show(notice("You have no retry waiting for that question."))


async def start_due_retries(council: Council, replies: Replies, platforms: Collection[str]) -> None:
    for run_id, planned in await council.records.everyone(PlannedRetry):
        asker = planned.question.asker
        if planned.at > time.time() or asker.platform not in platforms:
            continue
        try:
            await _start(council, replies, planned)
        except StoreUnavailable:
            continue
        except CouncilError as error:
            text = f"Council could not ask your question again as planned. {error}"
            await replies.tell(asker.member, asker.workspace, notice(prose(text)))
        await council.records.delete(run_id, PlannedRetry)


async def _start(council: Council, replies: Replies, planned: PlannedRetry) -> None:
    async def standing(_groups: bool) -> Standing:
        return planned.standing

    if not (feed := await council.admit(planned.question, standing)):
        return
    run, place = feed.snapshot, planned.question.place
    try:
        message_id = await replies.post(place, question_screen(run), key=question_key(run))
    except Exception:
        council.withdraw(feed)
        raise
    council.start(feed)
    replies.follow(feed, Opened(place, message_id))
