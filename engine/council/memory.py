"""Memory: while the thinkers draft, the assistant picks earlier answers for the judge to read."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from engine.conversation import title_of
from engine.council import prompts
from engine.council.fitting import within
from engine.council.prompts import Exhibit
from engine.council.session import Session
from engine.council.staff import consult, said_in
from engine.council.untidy import as_list
from engine.events import Remembered
from engine.funding.costs import RECALLED_TOKENS, STAFF_PROMPT_TOKENS
from engine.plan import PlannedSeat
from engine.snapshot import Recalled
from engine.store.search import Found
from engine.values import Record

log = logging.getLogger(__name__)

MOST_RECALLED = 7
MISSES_TO_BACK_OFF = 3
MOST_SKIPPED = 16


class Misses(Record):
    """How a payer's assistant has fared in one channel since it last found something."""

    kind = "memory misses"

    audience: str
    in_a_row: int = 0
    skipped: int = 0
    """Questions with candidates that it has been spared since its last try."""

    @property
    def record_id(self) -> str:
        return self.audience

    def after_another_chance(self) -> "Misses":
        """A try counts as a miss until it finds something, so late and failed ones count too."""
        over = self.in_a_row - MISSES_TO_BACK_OFF
        if over >= 0 and self.skipped < min(2 << over, MOST_SKIPPED):
            return self.model_copy(update={"skipped": self.skipped + 1})
        return Misses(audience=self.audience, in_a_row=self.in_a_row + 1)


@asynccontextmanager
async def recalling(session: Session) -> AsyncIterator[list[Exhibit]]:
    """Recall for as long as the block runs. The list then holds what came in time."""
    plan = session.run.plan
    recalled: list[Exhibit] = []
    if not (plan.options.memory and plan.assistant):
        yield recalled
        return

    async def recall(assistant: PlannedSeat) -> None:
        try:
            recalled.extend(await _recall(session, assistant))
        except Exception:  # the answer does not depend on it
            log.exception("nothing was recalled")

    async with asyncio.TaskGroup() as group:
        task = group.create_task(recall(plan.assistant))
        if session.run.recalled:  # before a restart: it takes only a read to have them again
            await task
        yield recalled
        task.cancel()


async def _recall(session: Session, assistant: PlannedSeat) -> list[Exhibit]:
    run, runs = session.run, session.means.store.runs
    if any(call.purpose == "memory" for call in run.calls) or run.phase == "judging":
        ids = [earlier.run_id for earlier in run.recalled]
    else:
        ids = await _choose(session, assistant)
    found = [earlier for run_id in ids if (earlier := await runs.load(run_id))]
    if found:
        session.publish(Remembered(tuple(Recalled(run_id=r.id, title=title_of(r)) for r in found)))
    answers = within([earlier.answer for earlier in found], RECALLED_TOKENS)
    return [
        Exhibit("earlier-answer", answer, title_of(earlier))
        for earlier, answer in zip(found, answers, strict=True)
    ]


async def _choose(session: Session, assistant: PlannedSeat) -> list[str]:
    run, store = session.run, session.means.store
    if not (candidates := await session.means.indexes.close_to(run, store.search)):
        return []
    payer, audience = run.plan.payer, run.question.place.audience
    misses = await store.records.change(
        payer,
        Misses,
        audience,
        lambda old: (old or Misses(audience=audience)).after_another_chance(),
    )
    if misses and misses.skipped:
        return []
    if picks := await _pick(session, assistant, candidates):
        session.later(store.records.delete(payer, Misses, audience))
    return picks


async def _pick(session: Session, assistant: PlannedSeat, candidates: Sequence[Found]) -> list[str]:
    digests = (prompts.turn_text(one.digest.question, one.digest.answer) for one in candidates)
    question, *earlier = within([session.asked.question, *digests], STAFF_PROMPT_TOKENS * 3 // 4)
    prompt = prompts.for_memory(question, earlier, MOST_RECALLED)
    call = await consult(session, assistant, "memory", prompt)
    numbered = {str(number): one.run_id for number, one in enumerate(candidates, 1)}
    named = dict.fromkeys(map(str, as_list(said_in(call).get("relevant"))))
    return [numbered[number] for number in named if number in numbered][:MOST_RECALLED]
