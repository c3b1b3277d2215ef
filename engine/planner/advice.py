"""What the AI advisor may choose from, and the check that holds its choice to the rules."""

from collections.abc import Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass

from engine.catalog.catalog import Catalog
from engine.catalog.models import ModelInfo
from engine.errors import CouncilError
from engine.keys import Key
from engine.planner.candidates import Candidate
from engine.planner.panels import best_judge, starting_pools
from engine.planner.proposal import Proposal, proposal_for
from engine.planner.rules import Panel, Rules
from engine.seats import Dials, Target
from engine.values import Frozen

LONGEST_REASON = 120


class Pick(Frozen):
    provider: str
    model: str
    reason: str = ""


class Advice(Frozen):
    """The advisor's choice for the seats that are not pinned. The planner adds the staff."""

    judge: Pick | None = None
    thinkers: tuple[Pick, ...] = ()


@dataclass(frozen=True)
class AdviceOptions:
    models: tuple[ModelInfo, ...]
    """Strongest first."""
    fewest_thinkers: int
    most_thinkers: int
    """How many to name, besides the pinned ones."""
    needs_judge: bool


def advice_options(
    catalog: Catalog, keys: Sequence[Key], dials: Dials, *, pinned: Mapping[str, Target] = {}
) -> AdviceOptions:
    rules = Rules.of(catalog, keys, dials, pinned)
    # Under a maximum cost there is a pool for each level of price, and its best few will do.
    each = rules.fewest if dials.budget == "custom" else None
    best = {model for pool in starting_pools(rules) for model in pool[:each]}
    held = len(rules.pinned_thinkers)
    return AdviceOptions(
        models=tuple(model.info for model in rules.pool if model in best),
        fewest_thinkers=rules.fewest - held,
        most_thinkers=rules.most - held,
        needs_judge=rules.pinned_judge is None,
    )


def check_advice(
    catalog: Catalog,
    keys: Sequence[Key],
    dials: Dials,
    advice: Advice,
    *,
    pinned: Mapping[str, Target] = {},
) -> Proposal:
    """The advice as a plan, or a CouncilError that names the rule it breaks."""
    rules = Rules.of(catalog, keys, dials, pinned)
    allowed = {model.name: model for model in rules.pool}
    reasons: dict[Candidate, str] = {}

    def seated(pick: Pick | None) -> Candidate:
        if pick is None:
            raise _broken("names no judge")
        if (pick.provider, pick.model) not in allowed:
            raise _broken("names a model that your keys or this budget do not allow")
        model = copy(allowed[pick.provider, pick.model])  # one of its own for each seat
        reasons[model] = " ".join(pick.reason.split())[:LONGEST_REASON]
        return model

    chosen = [seated(pick) for pick in advice.thinkers]
    panel = Panel(rules.pinned_judge or seated(advice.judge), (*rules.pinned_thinkers, *chosen))
    if fault := _fault(rules, panel, chosen):
        raise _broken(fault)
    return proposal_for(rules, panel, reasons)


def _fault(rules: Rules, panel: Panel, chosen: Sequence[Candidate]) -> str:
    thinkers = panel.thinkers
    if not rules.fewest <= len(thinkers) <= rules.most:
        return "has the wrong number of thinkers for this budget"
    if rules.pinned_judge is None:
        if not rules.can_judge(panel.judge):
            return "has a judge that does not reason"
        roomy = [model for model in rules.pool if not model.info.tokens_per_minute]
        if panel.judge.info.tokens_per_minute and best_judge(rules, roomy):
            return "has a judge whose free quota cannot hold the drafts"
        if best_judge(rules, [panel.judge, *chosen]) is not panel.judge:
            return "does not give the judge the strongest model"
    could_do_better = not all(rules.reasons(model, "thinker") for model in chosen)
    if could_do_better and rules.lacks_reasoners(thinkers, of=len(thinkers)):
        return "has too few thinkers that reason"
    if not _is_spread([m.name for m in thinkers], len(chosen), {m.name for m in rules.pool}):
        return "seats one model twice"
    providers = {model.info.provider for model in rules.pool}
    if rules.dials.budget == "free" and not _is_spread(
        [model.info.provider for model in thinkers], len(chosen), providers
    ):
        return "leaves one of your free quotas unused"
    return "" if rules.can_afford(panel) else "costs more than the maximum"


def _is_spread(seated: Sequence[object], chosen: int, available: Set[object]) -> bool:
    """Whether the last `chosen` seats repeat something only when nothing else is left."""
    pinned = set(seated[: len(seated) - chosen])
    return len(set(seated) - pinned) >= min(chosen, len(available - pinned))


def _broken(fault: str) -> CouncilError:
    return CouncilError(f"The advisor's plan {fault}.")
