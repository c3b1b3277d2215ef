"""Puts each case to the council and to the judge alone. Results are kept, so that it resumes."""

import hashlib
from collections.abc import Sequence
from decimal import Decimal

from engine.council.errands import run_errand
from engine.council.prompts import for_solo
from engine.errors import CouncilError
from engine.evaluation.cases import Case
from engine.evaluation.grading import final_answer, is_right, vote
from engine.funding.payer import find_payer
from engine.people import OPERATOR, TERMINAL, THE_OPERATOR, Place, as_operator
from engine.plan import Plan, Question
from engine.providers.advice import explain
from engine.seats import Options
from engine.service import Council
from engine.snapshot import Call, Snapshot
from engine.values import Frozen, Record, new_id

COUNCIL, JUDGE_ALONE, VOTE = "council", "judge alone", "vote"
PLACE = Place(platform=TERMINAL, channel="eval", is_direct=True)
"""Apart from the terminal's own, so that memory never recalls a test question."""
OWN_WORK = ("own", "boost")
FAULTS_TO_WAIT_OUT = ("rate_limit", "no_credit", "bad_key", "too_many_at_once", "over_cap")
FAULTS_OF_THE_CASE = ("refusal", "empty", "blocked", "context_overflow")
"""Asking again would end the same way."""


class Mark(Frozen):
    """How one contender did on one case. It holds no text."""

    is_right: bool
    has_failed: bool
    cost: Decimal | None
    seconds: float


class Trial(Record):
    kind = "trial"

    id: str
    marks: dict[str, Mark] = {}  # noqa: RUF012

    @property
    def record_id(self) -> str:
        return self.id


class Evaluation:
    def __init__(self, council: Council, name: str, rounds: int | None) -> None:
        self._council, self._name = council, name
        self._options = Options(rounds=rounds, memory=False, solution_path=False)

    async def plan(self, case: Case) -> Plan:
        return await self._council.quote(self._question(case), as_operator)

    async def trials(self, cases: Sequence[Case], plan: Plan, *, fresh: bool) -> list[Trial]:
        """One for each case, holding whatever was measured before with the same seats."""
        records = self._council.records
        if fresh:
            await records.delete(OPERATOR, Trial)
        stored = {trial.id: trial for trial in await records.all(OPERATOR, Trial)}
        seats = [
            (seat.name, seat.specialty, seat.supercharge, own.provider, own.model, own.effort)
            for seat in (*plan.thinkers, plan.judge)
            for own in seat.routes[:1]
        ]
        setup = f"{seats}{plan.options}"
        ids = [hashlib.sha256(f"{setup}{case!a}".encode()).hexdigest() for case in cases]
        return [stored.get(trial_id) or Trial(id=trial_id) for trial_id in ids]

    async def complete(self, trial: Trial, case: Case, plan: Plan) -> Trial:
        """Raises CouncilError where a mark would measure the account instead of the model."""
        if COUNCIL not in trial.marks:
            trial = await self._keep(trial, _marks_of(await self._ask_council(case), case))
        if JUDGE_ALONE not in trial.marks:
            payer = await find_payer(self._council.profiles, THE_OPERATOR, PLACE, as_operator)
            judge = plan.judge.model_copy(update={"routes": (plan.judge.own,)})
            prompt = for_solo(case.asked)
            call = await run_errand(self._council.means, payer, THE_OPERATOR, judge, prompt)
            _check_account(call)
            mark = _mark(_answer_of(call, case), case, [call])
            trial = await self._keep(trial, {JUDGE_ALONE: mark})
        return trial

    async def _keep(self, trial: Trial, marks: dict[str, Mark]) -> Trial:
        trial = trial.model_copy(update={"marks": trial.marks | marks})
        await self._council.records.put(OPERATOR, trial)
        return trial

    def _question(self, case: Case) -> Question:
        return Question(
            text=case.asked,
            asker=THE_OPERATOR,
            place=PLACE,
            trigger=f"eval:{new_id()}",
            council=self._name,
            options=self._options,
        )

    async def _ask_council(self, case: Case) -> Snapshot:
        feed = await self._council.ask(self._question(case), as_operator)
        assert feed  # the trigger is new
        try:
            await self._council.runs.save_reply(feed.snapshot.id, {}, delivered=True)
            run = await feed.ended()
        finally:
            if not feed.snapshot.has_ended:
                await self._council.stop(feed.snapshot.id)
        for seat in (*run.plan.thinkers, run.plan.judge):
            calls = [call for call in run.calls if call.seat == seat.name]
            own = [call for call in calls if call.via in OWN_WORK]
            if calls and not own:
                raise CouncilError(f"The model in {seat.name} is rate limited or resting just now.")
            for last in own[-1:]:
                _check_account(last)
        failures = [draft.failure.kind for draft in run.drafts if draft.failure]
        if not run.answer and not any(kind in FAULTS_OF_THE_CASE for kind in failures):
            raise CouncilError(" ".join(["The council gave no answer.", *run.notes]))
        return run


def _check_account(call: Call) -> None:
    if call.failure and call.failure.kind in FAULTS_TO_WAIT_OUT:
        raise CouncilError(explain(call.failure, call.provider, call.model))


def _answer_of(call: Call | None, case: Case) -> str:
    is_own_work = call and call.state == "done" and call.via in OWN_WORK
    return final_answer(call.text, case) if call and is_own_work else ""


def _mark(answer: str, case: Case, calls: Sequence[Call]) -> Mark:
    costs = [call.cost for call in calls if call.cost is not None]
    times = [time for call in calls for time in (call.started_at, call.ended_at) if time]
    return Mark(
        is_right=is_right(answer, case),
        has_failed=not answer,
        cost=sum(costs, Decimal(0)) if len(costs) == len(calls) else None,
        seconds=max(times) - min(times) if times else 0,
    )


def _marks_of(run: Snapshot, case: Case) -> dict[str, Mark]:
    """A thinker alone is its first draft, which it wrote without seeing any other."""
    drafts = [call for call in run.calls if call.purpose == "draft"]
    first_round = run.model_copy(update={"calls": drafts})
    answers = {s.name: _answer_of(first_round.draft_of(s.name), case) for s in run.plan.thinkers}
    return {
        COUNCIL: _mark(final_answer(run.answer, case), case, run.calls),
        VOTE: _mark(vote(list(answers.values())), case, drafts),
        **{
            seat: _mark(answer, case, [call for call in drafts if call.seat == seat])
            for seat, answer in answers.items()
        },
    }
