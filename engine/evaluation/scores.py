"""Sums trials up for each contender."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import NormalDist, median

from engine.evaluation.trials import COUNCIL, JUDGE_ALONE, VOTE, Mark, Trial
from engine.plan import Plan

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Score:
    contender: str
    model: str
    questions: int
    right: int
    failed: int
    accuracy: float
    interval: tuple[float, float]
    cost_usd: Decimal | None
    median_seconds: float


def scores_of(trials: Sequence[Trial], plan: Plan) -> list[Score]:
    models = {
        COUNCIL: "",
        **{seat.name: seat.routes[0].model for seat in plan.thinkers},
        JUDGE_ALONE: plan.judge.own.model,
        VOTE: "",
    }
    return [_score(name, model, [t.marks[name] for t in trials]) for name, model in models.items()]


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (right + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(right * (total - right) / total + z**2 / 4) / (total + z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def _score(contender: str, model: str, marks: list[Mark]) -> Score:
    right = sum(mark.is_right for mark in marks)
    costs = [mark.cost for mark in marks if mark.cost is not None]
    return Score(
        contender=contender,
        model=model,
        questions=len(marks),
        right=right,
        failed=sum(mark.has_failed for mark in marks),
        accuracy=right / len(marks),
        interval=wilson_interval(right, len(marks)),
        cost_usd=sum(costs, Decimal(0)) if len(costs) == len(marks) else None,
        median_seconds=median(mark.seconds for mark in marks),
    )
