"""Searches for the judge and thinkers, best panel first."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from engine.planner.candidates import Candidate
from engine.planner.rules import Panel, Rules

SAME_VENDOR = 0.88
"""What a thinker is worth for each one from its vendor: their mistakes tend to coincide."""
SAME_MODEL = 0.7
WORTH_A_SEAT = 0.85
"""On the High budget, how near to the first thinker a fifth must be."""
ONE_MORE_THINKER = 1.5
"""In points of quality, when a maximum cost can buy more thinkers or stronger ones."""
SHORTLIST = 24
CEILING_STEP = 0.8

Pool = tuple[Candidate, ...]


def ranked_panels(rules: Rules) -> Iterator[Panel]:
    """Distinct panels that obey the rules. Each one's runners-up do without one of its models."""
    queue: list[tuple[float, int, Panel, Pool]] = []
    order = itertools.count()
    seen = set()

    def consider(pool: Pool) -> None:
        for panel in _best_of(rules, pool):
            names = (panel.judge.name, tuple(sorted(model.name for model in panel.thinkers)))
            if names not in seen and rules.can_afford(panel):
                seen.add(names)
                heapq.heappush(queue, (-_worth(panel), next(order), panel, pool))

    for pool in starting_pools(rules):
        consider(pool)
    while queue:
        _, _, panel, pool = heapq.heappop(queue)
        yield panel
        for seated in dict.fromkeys((*reversed(panel.thinkers), panel.judge)):
            consider(tuple(model for model in pool if model is not seated))


def shortlist(rules: Rules, models: Sequence[Candidate]) -> Pool:
    """The strongest, with enough others to spread vendors and quotas and to meet the dials."""
    vendors: Counter[tuple[str, str]] = Counter()
    kept, reasoners = [], 0
    for model in models:
        maker = (model.info.provider, model.info.vendor)
        is_new_provider = not vendors[model.info.provider, ""]
        is_needed = is_new_provider or (model.info.reasons and reasoners < rules.most)
        if vendors[maker] < rules.most + 1 and (len(kept) < SHORTLIST or is_needed):
            kept.append(model)
            vendors.update((maker, (model.info.provider, "")))
            reasoners += bool(model.info.reasons)
    return tuple(kept)


def best_judge(rules: Rules, pool: Sequence[Candidate]) -> Candidate | None:
    # A judge reads every draft, which a tight quota of tokens a minute cannot hold.
    able = (model for model in pool if rules.can_judge(model))
    return min(able, key=lambda m: (bool(m.info.tokens_per_minute), -m.info.strength), default=None)


def starting_pools(rules: Rules) -> Iterator[Pool]:
    if rules.dials.budget != "custom" or not rules.dials.max_cost:
        yield shortlist(rules, rules.pool)
        return
    # One pool for each of a falling series of limits on what a single seat may cost.
    costs = [(float(cost[1]), m) for m in rules.pool if (cost := rules.cost(m, "thinker"))]
    ceiling = float(rules.dials.max_cost)
    while costs := [(cost, model) for cost, model in costs if cost <= ceiling]:
        yield shortlist(rules, [model for _, model in costs])
        dearest, cheapest = max(cost for cost, _ in costs), min(cost for cost, _ in costs)
        if dearest == cheapest:
            return
        ceiling = max(dearest * CEILING_STEP, cheapest)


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
    names = Counter(model.name for model in seated)
    providers = Counter(model.info.provider for model in seated)

    def rank(model: Candidate) -> tuple[float, ...]:
        spread: tuple[int, ...] = ()
        if rules.dials.budget == "free":
            # OpenRouter has one quota for all its free models; the others have one for each.
            has_own_quota = model.is_free_tier and model.info.provider != "openrouter"
            spread = (providers[model.info.provider], has_own_quota and model.name == judge.name)
        return names[model.name], *spread, -_worth_beside(model, seated)

    return min(pool, key=rank, default=None)


def _adds(rules: Rules, model: Candidate, seated: Sequence[Candidate]) -> bool:
    """Whether a thinker beyond the fewest allowed earns its seat."""
    if any(model.name == other.name for other in seated):
        return False
    if rules.dials.budget != "high":
        return True
    return _worth_beside(model, seated) >= WORTH_A_SEAT * max(m.info.strength for m in seated)


def _worth_beside(model: Candidate, others: Sequence[Candidate]) -> float:
    worth = model.info.strength
    for other in others:
        if other.info.vendor == model.info.vendor:
            worth *= SAME_MODEL if other.info.id == model.info.id else SAME_VENDOR
    return worth


def _worth(panel: Panel) -> float:
    thinkers = panel.thinkers
    total = sum(_worth_beside(model, thinkers[:place]) for place, model in enumerate(thinkers))
    return panel.judge.info.strength + total / len(thinkers) + ONE_MORE_THINKER * len(thinkers)
