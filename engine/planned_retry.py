"""A wish to ask a failed question again, once the rate limits have reset."""

from engine.people import Standing
from engine.plan import Question
from engine.values import Record


class PlannedRetry(Record):
    """Kept under the failed run's id, so that it is erased with that run."""

    kind = "planned retry"

    at: float
    question: Question
    standing: Standing
    """As it was at the click. Keys, rules and caps are looked at again when it is due."""
