"""What a run will probably cost, and the most that it can."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from engine.catalog.catalog import Catalog
from engine.catalog.estimates import TYPICAL_DRAFT_TOKENS, typical_cost
from engine.keys import Key
from engine.plan import Estimate, Plan, PlannedSeat, Route
from engine.seats import JUDGE

SUPERCHARGE_ATTEMPTS = 4
INSTRUCTION_TOKENS = 700
STAFF_PROMPT_TOKENS = 6000
"""The most that the categorizer, helper or assistant is given to read."""
RECALLED_TOKENS = 3000
"""The most that the judge reads of earlier answers."""
PATH_TOKENS = 1200
MOST_REVIEWS = 3
"""Proposed changes to the solution path that are reviewed after one answer, a call each."""
SEARCH_FEE = Decimal("0.02")
SEARCH_TOKENS = 8000


@dataclass(frozen=True)
class Expected:
    """A call that the plan provides for."""

    seat: PlannedSeat
    reads_drafts: int = 0
    searches: bool = False
    is_critique: bool = False


def most_a_call_costs(route: Route, prompt_tokens: int, *, searches: bool = False) -> Decimal:
    """Zero when the price is unknown: only the question cap bounds such a model."""
    searches = searches and route.provider == "openrouter"
    prompt_tokens = min(prompt_tokens + SEARCH_TOKENS * searches, route.context or 1 << 30)
    tokens = route.price.of(prompt_tokens, route.max_tokens) if route.price else Decimal(0)
    return tokens + SEARCH_FEE * searches


class Costing:
    def __init__(
        self, plan: Plan, input_tokens: int, *, has_drafts: bool = False, is_first: bool = True
    ) -> None:
        self._plan = plan
        self._keeps_path = bool(plan.options.solution_path) and not is_first
        self._prompt = input_tokens + INSTRUCTION_TOKENS
        self._calls = list(_expected_calls(plan, has_drafts))

    def estimate(self, catalog: Catalog, keys: list[Key], *, only_rounds: bool = False) -> Estimate:
        by_id = {key.id: key for key in keys}
        calls = [call for call in self._calls if call.is_critique or not only_rounds]
        low = high = Decimal(0)
        complete = True
        for call in calls:
            route = call.seat.routes[0]
            info = catalog.info(by_id[route.key_id], route.model, route.host)
            tokens = self._prompt + call.reads_drafts * TYPICAL_DRAFT_TOKENS
            fee = SEARCH_FEE * (call.searches and route.provider == "openrouter")
            if cost := typical_cost(info, route.effort, tokens):
                low, high = low + cost[0] + fee, high + cost[1] + fee
            complete = complete and cost is not None
        return Estimate(low=low, high=high, complete=complete, calls=len(calls))

    def upper(self, room: int) -> Decimal:
        """Every planned call on its dearest route, writing all that it may."""
        staff = (
            most_a_call_costs(route, STAFF_PROMPT_TOKENS)
            for route in (seat.own for seat in _staff_at_work(self._plan, self._keeps_path))
        )
        return sum((self._upper(call, room) for call in self._calls), sum(staff, Decimal(0)))

    def spare(self, room: int) -> Decimal:
        """Room to repeat the dearest call, whose failure may have been billed."""
        return max(self._upper(call, room) for call in self._calls)

    def _upper(self, call: Expected, room: int) -> Decimal:
        tokens = self._prompt + call.reads_drafts * room + PATH_TOKENS * self._keeps_path
        if call.seat.name == JUDGE and self._plan.options.memory:
            tokens += RECALLED_TOKENS
        return max(most_a_call_costs(r, tokens, searches=call.searches) for r in call.seat.routes)


def _staff_at_work(plan: Plan, keeps_path: bool) -> list[PlannedSeat]:
    options = plan.options
    wanted = (
        options.categorize and plan.categorizer,
        options.memory and plan.assistant,
        *[plan.helper] * (1 + MOST_REVIEWS) * keeps_path,
    )
    return [seat for seat in wanted if seat]


def _expected_calls(plan: Plan, has_drafts: bool) -> Iterator[Expected]:
    drafts = len(plan.thinkers)
    for seat in plan.thinkers:
        if not has_drafts:
            yield from _turn(seat, 0, searches=bool(plan.options.web_search))
        yield from [Expected(seat, drafts, is_critique=True)] * (plan.options.rounds or 0)
    yield from _turn(plan.judge, drafts, searches=False)


def _turn(seat: PlannedSeat, drafts: int, *, searches: bool) -> list[Expected]:
    call = Expected(seat, drafts, searches)
    if not seat.supercharge:
        return [call]
    return [*[call] * SUPERCHARGE_ATTEMPTS, Expected(seat, drafts + SUPERCHARGE_ATTEMPTS)]
