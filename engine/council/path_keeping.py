"""Keeps the solution path: one update after an answer, then each proposed change in turn."""

import asyncio
import logging
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress

from engine.conversation import Exchange, exchange_of
from engine.council import prompts
from engine.council.errands import run_errand
from engine.council.fitting import within
from engine.council.prompts import Exhibit, Prompt
from engine.council.session import Means, Session
from engine.council.staff import consult, said_in, time_for
from engine.council.untidy import as_line, as_lines
from engine.errors import CouncilError, StoreUnavailable
from engine.funding.costs import MOST_REVIEWS, PATH_TOKENS, STAFF_PROMPT_TOKENS
from engine.funding.payer import Payer
from engine.people import Person
from engine.plan import PlannedSeat
from engine.providers.advice import explain
from engine.snapshot import Call
from engine.solution_path import FIRST_ANSWER, SolutionPath
from engine.store.records import Records

log = logging.getLogger(__name__)

MOST_TURNS = 8
TURNS_TOKENS = STAFF_PROMPT_TOKENS - 2 * PATH_TOKENS
MOST_LINES = 8
LONGEST_LINE = 200
TOO_SLOW = "The helper seat took too long."


def keeps_path(session: Session) -> bool:
    plan, answers = session.run.plan, sum(bool(turn.answer) for turn in session.asked.history)
    return bool(plan.options.solution_path and plan.helper) and answers + 1 >= FIRST_ANSWER


async def path_exhibits(session: Session) -> list[Exhibit]:
    """The path so far, as the thinkers and the judge read it."""
    with suppress(StoreUnavailable):
        path = await session.means.store.records.get(session.run.conversation, SolutionPath)
        if path and path.sections:
            return [Exhibit("solution-path", _short(path))]
    return []


async def after_answer(session: Session) -> None:
    records, conversation = session.means.store.records, session.run.conversation
    try:
        stored = await records.get(conversation, SolutionPath)
        path = await _updated(session, stored or SolutionPath())
        await _replace(records, conversation, stored, path)
    except StoreUnavailable:
        return log.warning("the solution path was not updated: the database is unavailable")
    if path.problem:
        session.note(f"The solution path was not updated. {path.problem}")


async def retry_update(
    means: Means, payer: Payer, asker: Person, helper: PlannedSeat, conversation: str
) -> None:
    """One more try at an update that failed. Of two clicks, only the first finds one to retry."""
    records = means.store.records
    failed = await records.get(conversation, SolutionPath)
    claimed = failed.revised(problem="") if failed and failed.problem else None
    if not claimed or not await _replace(records, conversation, failed, claimed):
        raise CouncilError("There is no failed update of the solution path to retry.")
    path = claimed.revised(problem=TOO_SLOW)
    try:
        turns = await means.store.runs.history(conversation, time.time(), MOST_TURNS)
        async with asyncio.timeout(2 * time_for(means, helper)):
            call = await run_errand(means, payer, asker, helper, _update_prompt(claimed, turns))
        path = _caught_up(claimed, call, turns[-1])
    except TimeoutError:
        pass
    except CouncilError:  # such as this person's cap, which the others need not hear of
        await _replace(records, conversation, claimed, failed)
        raise
    await _replace(records, conversation, claimed, path)


async def _updated(session: Session, old: SolutionPath) -> SolutionPath:
    run, helper = session.run, session.run.plan.helper
    assert helper
    turn = exchange_of(run)
    proposals = [d.proposal for d in run.calls if d.proposal and _is_new_draft(d)]
    path = old.revised(problem=TOO_SLOW)
    with suppress(TimeoutError):
        async with asyncio.timeout(2 * time_for(session.means, helper)):
            prompt = _update_prompt(old, [*session.asked.history, turn])
            path = _caught_up(old, await consult(session, helper, "path", prompt), turn)
            if path.through != _checksum(turn):
                return path
            for step, proposal in enumerate(list(dict.fromkeys(proposals))[:MOST_REVIEWS], 1):
                prompt = prompts.for_review(_short(path), _texts([turn]), proposal)
                review = await consult(session, helper, "path", prompt, step)
                if said_in(review).get("accept") is True:
                    path = path.revised(**_written(review))
    return path


async def _replace(
    records: Records, conversation: str, old: SolutionPath | None, new: SolutionPath | None
) -> bool:
    """Not if it has changed meanwhile: it may have been cleared, or erased with a turn."""
    now = await records.change(conversation, SolutionPath, "", lambda p: new if p == old else p)
    return now == new


def _update_prompt(path: SolutionPath, turns: Sequence[Exchange]) -> Prompt:
    turns = turns[-MOST_TURNS:]
    covered = [n for n, turn in enumerate(turns[:-1], 1) if _checksum(turn) == path.through]
    return prompts.for_path(_short(path), _texts(turns[max(covered, default=0) :]))


def _caught_up(path: SolutionPath, call: Call, last: Exchange) -> SolutionPath:
    """An untidy reply changes nothing and is no failure: the next update covers its turns."""
    if call.failure:
        return path.revised(problem=explain(call.failure, call.provider, call.model))
    written = _written(call)
    return path.revised(problem="", through=_checksum(last) if written else path.through, **written)


def _is_new_draft(call: Call) -> bool:
    return call.state == "done" and call.attempt is None and not call.inherited


def _written(call: Call) -> dict[str, object]:
    said = said_in(call)
    goal = as_line(said.get("goal"), LONGEST_LINE)
    lists = {name: said.get(name) for name in ("decisions", "open_questions")}
    if not goal or not all(isinstance(lines, list) for lines in lists.values()):
        return {}
    return {"goal": goal} | {n: as_lines(v, LONGEST_LINE)[-MOST_LINES:] for n, v in lists.items()}


def _short(path: SolutionPath) -> str:
    return within([path.text], PATH_TOKENS)[0]


def _texts(turns: Sequence[Exchange]) -> list[str]:
    parts = within([part for turn in turns for part in (turn.question, turn.answer)], TURNS_TOKENS)
    return list(map(prompts.turn_text, parts[::2], parts[1::2]))


def _checksum(turn: Exchange) -> int:
    return zlib.crc32((turn.question + turn.answer).encode(errors="replace"))
