"""What the dials and the rows picked by hand ask of a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from engine.catalog.catalog import Catalog
from engine.catalog.effort import Role, choose_effort, will_reason
from engine.catalog.estimates import TYPICAL_DRAFT_TOKENS, typical_cost
from engine.errors import CouncilError
from engine.keys import Key
from engine.plan import Estimate
from engine.planner.candidates import Candidate, Offer, offers_of, within_budget
from engine.seats import JUDGE, OPEN_THINKERS, THINKERS, Dials, Target

THINKER_COUNTS = {
    "free": (2, 3),
    "low": (2, 2),
    "medium": (3, 3),
    "high": (4, 5),
    "custom": (2, 5),
}
QUESTION_TOKENS = 600
"""An ordinary question, with the instructions around it."""

Cost = tuple[Decimal, Decimal] | None


@dataclass(frozen=True)
class Panel:
    """A judge and thinkers, pinned ones first."""

    judge: Candidate
    thinkers: tuple[Candidate, ...]


class Rules:
    def __init__(
        self, offers: Sequence[Offer], dials: Dials, pinned: Mapping[str, Candidate], today: date
    ) -> None:
        if not offers:
            raise CouncilError("There is no working key to plan with. Add one first.")
        if dials.budget == "custom" and not (dials.max_cost and dials.max_cost > 0):
            raise CouncilError(
                "The Custom budget needs a maximum cost per run. Set one, or move the Budget dial."
            )
        self._costs: dict[tuple[Candidate, Role, int], Cost] = {}
        self.dials = dials
        self.pinned = pinned
        self.pinned_thinkers = tuple(pinned[seat] for seat in THINKERS if seat in pinned)
        self.pinned_judge = pinned.get(JUDGE)
        held = len(self.pinned_thinkers)
        room = held + sum(seat not in pinned for seat in OPEN_THINKERS)
        self.fewest, self.most = (min(max(n, held), room) for n in THINKER_COUNTS[dials.budget])
        self.pool = within_budget(offers, dials.budget, THINKER_COUNTS[dials.budget][0], today)
        """Every model that the budget allows, strongest first."""
        if not self.pool:
            raise CouncilError(_why_no_models(offers, dials))

    @classmethod
    def of(
        cls, catalog: Catalog, keys: Sequence[Key], dials: Dials, pinned: Mapping[str, Target]
    ) -> "Rules":
        rows = {seat: _pinned(catalog, keys, target) for seat, target in pinned.items()}
        return cls(offers_of(catalog, keys), dials, rows, catalog.today())

    def effort(self, model: Candidate, role: Role) -> str | None:
        return choose_effort(model.info, "auto", self.dials.reasoning, role)

    def reasons(self, model: Candidate, role: Role) -> bool:
        return will_reason(model.info, self.effort(model, role))

    def can_judge(self, model: Candidate) -> bool:
        return self.dials.reasoning == "standard" or self.reasons(model, "judge")

    def lacks_reasoners(self, thinkers: Sequence[Candidate], of: int) -> bool:
        """Whether these hold too few reasoning models for a council of that size."""
        if self.dials.reasoning != "maximum":
            return False
        return 2 * sum(self.reasons(model, "thinker") for model in thinkers) < of

    def cost(self, model: Candidate, role: Role, drafts: int = 0) -> Cost:
        call = (model, role, drafts)
        if call not in self._costs:
            prompt = QUESTION_TOKENS + drafts * TYPICAL_DRAFT_TOKENS
            self._costs[call] = typical_cost(model.info, self.effort(model, role), prompt)
        return self._costs[call]

    def estimate(self, panel: Panel) -> Estimate:
        costs = [self.cost(model, "thinker") for model in panel.thinkers]
        costs.append(self.cost(panel.judge, "judge", len(panel.thinkers)))
        known = [cost for cost in costs if cost]
        return Estimate(
            low=sum((low for low, _ in known), Decimal(0)),
            high=sum((high for _, high in known), Decimal(0)),
            complete=len(known) == len(costs),
            calls=len(costs),
        )

    def can_afford(self, panel: Panel) -> bool:
        most = self.dials.max_cost if self.dials.budget == "custom" else None
        return most is None or self.estimate(panel).high <= most


def _pinned(catalog: Catalog, keys: Sequence[Key], target: Target) -> Candidate:
    held = [k for k in keys if k.provider == target.provider and target.key_id in (None, k.id)]
    key = max(held, key=lambda key: key.added_at, default=None)
    info = catalog.info(key or Key(provider=target.provider, base_url=""), target.model)
    return Candidate(info, target.key_id, bool(key and key.free_tier))


def _why_no_models(offers: Sequence[Offer], dials: Dials) -> str:
    if not any(offer.listed.models for offer in offers):
        return (
            "Your server lists no models to choose from. Check that it is running and has one, "
            "or fill the seats by hand."
        )
    if dials.budget == "free":
        return (
            "None of your keys offers free models. Move the Budget dial to Low, add an OpenRouter "
            "key, or mark a free-tier key as such."
        )
    if all(offer.is_free_tier for offer in offers):
        return (
            "Your key is marked as free-tier. Move the Budget dial to Free, or add credit and then "
            "edit the key to take that mark off."
        )
    return "No model with a known price fits. Move the Budget dial, or fill the seats by hand."
