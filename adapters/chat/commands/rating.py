"""Thumbs up and down on an answer."""

from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from engine.errors import CouncilError

handlers = Handlers()


@handlers.action("rate")
async def rate(context: Context, run_id: str, vote: str) -> None:
    run = await context.run(run_id)
    if vote not in ("up", "down") or not (run.has_ended and run.answer):
        raise CouncilError("There is no finished answer to rate.")
    await context.council.settled(run_id)
    if not await context.council.store.usage.rate(run_id, context.person.member, vote == "up"):
        raise CouncilError("That conversation has been deleted, so it cannot be rated.")
    await context.say(f"Thumbs {vote} noted. It counts for the models behind this answer.")
