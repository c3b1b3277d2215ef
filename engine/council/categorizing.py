"""The categorizer: angles that suit the question, and a title and tags for the run."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from engine.conversation import TITLE_LENGTH
from engine.council import prompts
from engine.council.fitting import within
from engine.council.session import Session
from engine.council.staff import consult, said_in, time_for
from engine.council.untidy import as_line, as_lines
from engine.events import Titled
from engine.plan import PlannedSeat

QUESTION_TOKENS = 3000
LONGEST_ANGLE = 120
LONGEST_TAG = 30
MOST_TAGS = 5


async def categorize(session: Session) -> Sequence[PlannedSeat]:
    """The thinkers, with the categorizer's angles where nobody chose a specialty."""
    plan = session.run.plan
    if not (plan.options.categorize and plan.categorizer):
        return plan.thinkers
    open_seats = [seat.name for seat in plan.thinkers if seat.has_default_angle]
    said = await _ask(session, plan.categorizer, len(open_seats))
    title = as_line(said.get("title"), TITLE_LENGTH)
    if (tags := as_lines(said.get("tags"), LONGEST_TAG)[:MOST_TAGS]) or title:
        session.publish(Titled(title, tags))
    angles = dict(zip(open_seats, as_lines(said.get("angles"), LONGEST_ANGLE), strict=False))
    return [
        seat.model_copy(update={"specialty": angles.get(seat.name, seat.specialty)})
        for seat in plan.thinkers
    ]


async def _ask(session: Session, seat: PlannedSeat, angles: int) -> dict[str, Any]:
    asked, thinkers = session.asked, session.run.plan.thinkers
    # A follow-up such as "and for us?" says little by itself.
    *earlier, question = within(
        [*(turn.question for turn in asked.history[-2:]), asked.question], QUESTION_TOKENS
    )
    taken = [thinker.specialty for thinker in thinkers if not thinker.has_default_angle]
    prompt = prompts.for_angles(question, earlier, angles, within(taken, QUESTION_TOKENS // 3))
    with suppress(TimeoutError):
        async with asyncio.timeout(time_for(session.means, seat)):
            return said_in(await consult(session, seat, "angles", prompt))
    return {}
