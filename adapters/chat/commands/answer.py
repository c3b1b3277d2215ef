"""The buttons on a running or finished answer."""

from adapters.chat import asking
from adapters.chat.context import Context, Denied
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal
from adapters.chat.ui import Block, Screen, Small, Text
from engine.errors import CouncilError
from engine.export.facts import problem_of
from engine.providers.table import PROVIDERS
from engine.snapshot import Call
from engine.wording import count

handlers = Handlers()


@handlers.action("stop")
async def stop(context: Context, run_id: str) -> None:
    run = await context.run(run_id, here=True)
    if run.question.asker.member != context.person.member and not await context.is_admin():
        raise Denied("Only the asker or an admin can stop this.")
    await context.council.stop(run_id)


@handlers.command("stop", "Stop your running questions in this channel")
async def stop_mine(context: Context) -> None:
    """In a busy channel, the message with the Stop button may have to wait for its turn."""
    run_ids = await context.council.runs.open_of(context.person.member, context.turn.place.channel)
    for run_id in run_ids:
        await context.council.stop(run_id)
    stopped = f"Stopped {count(len(run_ids), 'question')}."
    await context.say(stopped if run_ids else "You have no question running in this channel.")


async def stop_here(context: Context) -> None:
    for run_id in await context.council.runs.open_at(context.turn.place):
        await stop(context, run_id)


@handlers.action("answer_now")
async def answer_now(context: Context, run_id: str) -> None:
    run = await context.run(run_id, here=True)
    if run.question.asker.member != context.person.member:
        raise Denied("Only the asker can call for the answer early.")
    await context.council.answer_now(run_id)


@handlers.action("draft")
async def show_draft(context: Context, run_id: str, seat: str) -> None:
    if not (call := (await context.run(run_id)).draft_of(seat)):
        raise CouncilError("That seat wrote no draft for this question.")
    await context.show(Screen(draft_blocks(call), title=f"Draft by {seat}"), replace=False)


def draft_blocks(call: Call) -> list[Block]:
    facts = [
        f"{call.model} at {PROVIDERS[call.provider].name}",
        call.specialty and f"specialty: {call.specialty}",
        f"revised in round {call.round}" if call.round else "",
    ]
    blocks: list[Block] = [Small(literal(" · ".join(filter(None, facts))))]
    if call.text:
        blocks.append(Text(call.text))
    if problem := problem_of(call):
        blocks.append(Small(literal(problem)))
    return blocks


@handlers.action("question")
async def show_question(context: Context, run_id: str) -> None:
    text = (await context.run(run_id)).question.text
    await context.show(Screen([Text(literal(text))], title="The whole question"), replace=False)


@handlers.action("retry")
async def retry(context: Context, run_id: str) -> None:
    run = await context.run(run_id, here=True)
    if not run.has_ended:
        raise CouncilError("That question is still running. Stop it first.")
    again = asking.repeated(
        context, run.question, run_id, relation="retry", trigger=f"retry:{run_id}"
    )
    await asking.ask_again(context, again)
