"""Searches for the judge and thinkers, best panel first."""

import heapq
import itertools
from bisect import insort
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from engine.planner.candidates import Candidate
from engine.planner.rules import Panel, Rules

SAME_VENDOR = 0.88
"""What a thinker is worth for each one from its vendor: their mistakes tend to coincide."""
SAME_MODEL = 0.7
WORTH_A_SEAT = 0.85
"""On the High budget, how near to the first thinker a fifth must be."""
ONE_MORE_THINKER = 2
"""In points of quality, when a maximum cost can buy more thinkers or stronger ones."""
SHORTLIST = 24
CEILING_STEP = 0.8

Pool = tuple[Candidate, ...]


def ranked_panels(rules: Rules) -> Iterator[Panel]:
    """Distinct panels that obey the rules. Each one's runners-up do without one of its models."""
    queue: list[tuple[float, int, Panel, Pool]] = []
    order = itertools.count()
    seen = set()
    upgrades = _judges_worth_their_price(rules)

    def consider(pool: Pool) -> None:
        for plain in filter(rules.can_afford, _best_of(rules, pool)):
            panel = _with_judge_upgraded(rules, plain, upgrades)
            names = (panel.judge.name, tuple(sorted(model.name for model in panel.thinkers)))
            if names not in seen:
                seen.add(names)
                heapq.heappush(queue, (-_worth(panel), next(order), panel, pool))

    for pool in starting_pools(rules):
        consider(pool)
    while queue:
        _, _, panel, pool = heapq.heappop(queue)
        yield panel
        for seated in dict.fromkeys((*reversed(panel.thinkers), panel.judge)):
            consider(tuple(model for model in pool if model is not seated))


def _shortlist(rules: Rules, models: Sequence[Candidate]) -> Pool:
    """The strongest, with enough others to spread vendors and quotas and to meet the dials."""
    vendors: Counter[tuple[str, str]] = Counter()
    kept: list[Candidate] = []
    providers, reasoners = set(), 0
    for model in models:
        maker = (model.info.provider, model.vendor)
        is_needed_reasoner = reasoners < rules.most and rules.reasons(model, "judge")
        has_room = len(kept) < SHORTLIST and vendors[maker] <= rules.most
        if has_room or is_needed_reasoner or model.info.provider not in providers:
            kept.append(model)
            vendors[maker] += 1
            providers.add(model.info.provider)
            reasoners += is_needed_reasoner
    return tuple(kept)


def best_judge(rules: Rules, pool: Sequence[Candidate]) -> Candidate | None:
    # A judge reads every draft, which a tight quota of tokens a minute cannot hold.
    able = (model for model in pool if rules.can_judge(model))
    return min(able, key=lambda m: (bool(m.info.tokens_per_minute), -m.strength), default=None)


def starting_pools(rules: Rules) -> Iterator[Pool]:
    if rules.dials.budget != "custom" or not rules.dials.max_cost:
        yield _shortlist(rules, rules.pool)
        return
    # One pool for each of a falling series of limits on what a single seat may cost.
    costs = [(float(cost[1]), m) for m in _bargains(rules) if (cost := rules.cost(m, "thinker"))]
    ceiling = float(rules.dials.max_cost)
    while costs := [(cost, model) for cost, model in costs if cost <= ceiling]:
        yield _shortlist(rules, [model for _, model in costs])
        dearest, cheapest = max(cost for cost, _ in costs), min(cost for cost, _ in costs)
        if dearest == cheapest:
            return
        ceiling = max(dearest * CEILING_STEP, cheapest)


def _bargains(rules: Rules) -> Iterator[Candidate]:
    """Leaves out a model when a whole shortlist of its kind is both stronger and no dearer."""
    cheapest: dict[bool, list[float]] = {True: [], False: []}
    for model in rules.pool:
        rates = cheapest[bool(model.info.reasons)]
        if len(rates) < SHORTLIST or model.rate < rates[SHORTLIST - 1]:
            insort(rates, model.rate)
            yield model


def _judges_worth_their_price(rules: Rules) -> list[Candidate]:
    """Under a maximum cost: those cheaper than every stronger one, strongest first."""
    if rules.dials.budget != "custom" or rules.pinned_judge:
        return []
    judges, cheapest = [], Decimal("Infinity")
    for model in _bargains(rules):
        if model.info.quality and not model.info.tokens_per_minute and rules.can_judge(model):
            cost = rules.cost(model, "judge", rules.fewest)
            if cost and cost[1] < cheapest:
                judges.append(model)
                cheapest = cost[1]
    return judges


def _with_judge_upgraded(rules: Rules, panel: Panel, judges: Sequence[Candidate]) -> Panel:
    """What the thinkers leave unspent goes to the judge, who matters most."""
    stronger = (Panel(m, panel.thinkers) for m in judges if m.strength > panel.judge.strength)
    return next(filter(rules.can_afford, stronger), panel)


def _best_of(rules: Rules, pool: Pool) -> Iterator[Panel]:
    """The best panel of each size that is worth having."""
    judge = rules.pinned_judge or best_judge(rules, pool)
    if judge is None:
        return
    thinkers = rules.pinned_thinkers
    while len(thinkers) < rules.most:
        model = _next_thinker(rules, pool, judge, thinkers)
        if model is None or (len(thinkers) >= rules.fewest and not _adds(rules, model, thinkers)):
            break
        thinkers = (*thinkers, model)
    smallest = rules.fewest if rules.dials.budget == "custom" else max(rules.fewest, len(thinkers))
    for size in range(smallest, len(thinkers) + 1):
        yield Panel(judge, thinkers[:size])


def _next_thinker(
    rules: Rules, pool: Pool, judge: Candidate, seated: Sequence[Candidate]
) -> Candidate | None:
    if rules.lacks_reasoners(seated, of=len(seated) + 1):
        pool = tuple(model for model in pool if rules.reasons(model, "thinker"))
    names = [model.name for model in seated]
    providers = [model.info.provider for model in seated]
    is_free = rules.dials.budget == "free"

    def rank(model: Candidate) -> tuple[float, ...]:
        spread: tuple[int, ...] = ()
        if is_free:
            # OpenRouter has one quota for all its free models; the others have one for each.
            has_own_quota = model.is_free_tier and model.info.provider != "openrouter"
            spread = (
                providers.count(model.info.provider),
                has_own_quota and model.name == judge.name,
            )
        return names.count(model.name), *spread, -_worth_beside(model, seated)

    return min(pool, key=rank, default=None)


def _adds(rules: Rules, model: Candidate, seated: Sequence[Candidate]) -> bool:
    """Whether a thinker beyond the fewest allowed earns its seat."""
    if any(model.name == other.name for other in seated):
        return False
    if rules.dials.budget != "high":
        return True
    return _worth_beside(model, seated) >= WORTH_A_SEAT * max(m.strength for m in seated)


def _worth_beside(model: Candidate, others: Sequence[Candidate]) -> float:
    worth = model.strength
    for other in others:
        if other.vendor == model.vendor:
            worth *= SAME_MODEL if other.info.id == model.info.id else SAME_VENDOR
    return worth


def _worth(panel: Panel) -> float:
    thinkers = panel.thinkers
    total = sum(_worth_beside(model, thinkers[:place]) for place, model in enumerate(thinkers))
    return panel.judge.strength + total / len(thinkers) + ONE_MORE_THINKER * len(thinkers)
