"""Seats, and what an account has stored about them."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from engine.values import Frozen, Record

BUILT_IN = {"gemini": "gemini", "deepseek": "deepseek", "gptoss": "groq"}
"""Each built-in thinker and its own provider, whose default model it runs."""
OPEN_THINKERS = ("thinker1", "thinker2", "thinker3", "thinker4", "thinker5")
THINKERS = (*BUILT_IN, *OPEN_THINKERS)
JUDGE, CATEGORIZER, HELPER, ASSISTANT = "judge", "categorizer", "helper", "assistant"
STAFF = (JUDGE, CATEGORIZER, HELPER, ASSISTANT)
SEATS = (*THINKERS, *STAFF)
EVERY_THINKER = "thinkers"
"""Stands for them all, among the seats to supercharge."""
FEWEST_THINKERS = 2
MOST_ROUNDS = 5

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""Reasoning efforts, lowest first. A seat may also say `auto`."""

Budget = Literal["free", "low", "medium", "high", "custom"]
Reasoning = Literal["standard", "advanced", "maximum"]


def seats_named(typed: str) -> tuple[str, ...]:
    return tuple(typed.lower().replace(",", " ").split())


class Target(Frozen):
    provider: str
    model: str
    key_id: str | None = None
    """None means the provider's newest key."""


class Binding(Record):
    """A seat filled by hand (`manual`) or by Smart setup (`auto`)."""

    kind = "seat"

    council: str = ""
    seat: str
    source: Literal["manual", "auto"] = "manual"
    target: Target
    specialty: str = ""
    effort: str = "auto"
    supercharge: bool = False
    fallback: Target | None = None
    host: str | None = None
    """The one OpenRouter host to use."""
    reason: str = ""
    """Why Smart setup chose it."""

    @property
    def record_id(self) -> str:
        return f"{self.council}/{self.seat}/{self.source}"


class Dials(Frozen):
    budget: Budget = "medium"
    reasoning: Reasoning = "standard"
    max_cost: Decimal | None = None
    """Dollars per run, for the custom budget."""
    advisor: bool = False


class Options(Frozen):
    """How to deliberate. None leaves the choice to the saved default."""

    rounds: int | None = Field(default=None, ge=0, le=MOST_ROUNDS)
    creative: bool | None = None
    web_search: bool | None = None
    categorize: bool | None = None
    memory: bool | None = None
    solution_path: bool | None = None
    supercharge: tuple[str, ...] | None = None
    """Seats to supercharge, besides those that always are."""

    def supercharges(self, seat: str) -> bool:
        named = self.supercharge or ()
        return seat in named or (seat in THINKERS and EVERY_THINKER in named)

    def over(self, defaults: "Options") -> "Options":
        return defaults.model_copy(update=self.model_dump(exclude_none=True))


class CouncilSettings(Record):
    """The settings of an account's main council (named "") or of a named one."""

    kind = "council"

    name: str = ""
    built_ins: bool = True
    dials: Dials = Dials()
    has_dials: bool = False
    """A Smart setup plan has been applied with them."""
    options: Options = Options()
    other_free_models: bool = True
    """When a free model is busy, try other free ones."""
    free_router: bool = True
    """After those, try OpenRouter's free router."""

    @property
    def record_id(self) -> str:
        return self.name


class Boost(Record):
    """Sends calls to a stronger model."""

    kind = "boost"

    target: Target
    seats: tuple[str, ...] = ()
    """Empty means every thinker and the judge."""
    calls_left: int | None = None
    """None means always."""
    one_question: bool = False
    """Ends with the next question."""
    taken_by: str | None = None
    """The run of that question."""

    @property
    def is_active(self) -> bool:
        return self.calls_left != 0 and self.taken_by is None

    def covers(self, seat: str) -> bool:
        return seat in (self.seats or (*THINKERS, JUDGE))


ANGLES = (
    "practical steps and trade-offs",
    "risks, edge cases and what could go wrong",
    "first principles and careful reasoning",
    "the simplest thing that works",
    "evidence and established practice",
    "alternatives that others would overlook",
    "long-term cost and upkeep",
    "the people affected",
)
"""Suggested specialties. A thinker that has none takes the first that is free."""
