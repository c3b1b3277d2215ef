"""Smart setup's work in progress."""

from pydantic import Field

from engine.planner import Advice
from engine.seats import Dials, Target
from engine.values import Record


class PlanDraft(Record):
    """Where somebody has got to in Smart setup. No run reads it."""

    kind = "plan draft"

    council: str = ""
    dials: Dials
    roll: int = 0
    picks: dict[str, Target] = Field(default_factory=dict)
    """Rows picked by hand, which become manual seats on Apply."""
    advice: Advice | None = None
    advisor_failed: str = ""

    @property
    def record_id(self) -> str:
        return self.council
