"""A panel as a whole council: named seats, the staff, and a reason for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from engine.catalog.models import ModelInfo
from engine.plan import Estimate
from engine.planner.candidates import DEAREST_OUTPUT, Candidate
from engine.planner.rules import Panel, Rules
from engine.providers.table import PROVIDERS
from engine.seats import (
    ASSISTANT,
    BUILT_IN,
    CATEGORIZER,
    HELPER,
    JUDGE,
    OPEN_THINKERS,
    SEATS,
    Target,
)

ERRANDS = {
    CATEGORIZER: "picks angles and titles",
    HELPER: "keeps summaries",
    ASSISTANT: "recalls earlier answers",
}
Row = tuple[str, Candidate, str]


@dataclass(frozen=True)
class ProposedSeat:
    seat: str
    target: Target
    info: ModelInfo
    reason: str
    is_pinned: bool = False


@dataclass(frozen=True)
class Proposal:
    seats: tuple[ProposedSeat, ...]
    estimate: Estimate
    """For an ordinary question: the thinkers and the judge."""


def proposal_for(rules: Rules, panel: Panel, reasons: Mapping[Candidate, str] = {}) -> Proposal:
    """`reasons` replace the planner's own for the thinkers and the judge."""
    judge = (JUDGE, panel.judge, _why_judge(rules, panel.judge))
    rows = [
        (seat, model, reasons.get(model) or reason)
        for seat, model, reason in (*_thinkers(rules, panel), judge)
    ]
    seats = {
        seat: ProposedSeat(seat, model.target, model.info, reason)
        for seat, model, reason in (*rows, *_staff(rules, panel))
    }
    for seat, model in rules.pinned.items():
        seats[seat] = ProposedSeat(seat, model.target, model.info, "Picked by hand.", True)
    return Proposal(tuple(seats[seat] for seat in SEATS if seat in seats), rules.estimate(panel))


def _thinkers(rules: Rules, panel: Panel) -> Iterator[Row]:
    open_seats = (seat for seat in OPEN_THINKERS if seat not in rules.pinned)
    built_in = {
        (provider, PROVIDERS[provider].default_model): seat
        for seat, provider in BUILT_IN.items()
        if seat not in rules.pinned
    }
    for place in range(len(rules.pinned_thinkers), len(panel.thinkers)):
        model = panel.thinkers[place]
        seat = built_in.pop(model.name, None) or next(open_seats)
        yield seat, model, _why_thinker(rules, model, panel.thinkers[:place])


def _why_thinker(rules: Rules, model: Candidate, earlier: Sequence[Candidate]) -> str:
    info = model.info
    if any(other.name == model.name for other in earlier):
        return "The same model from another angle, for want of a different one."
    if info.quality is None:
        return "Runs on your own server." if info.is_local else "Unrated, but your key offers it."
    if model.name == rules.pool[0].name:
        return "The strongest model in this budget."
    is_new_provider = all(other.info.provider != info.provider for other in earlier)
    if rules.dials.budget == "free" and earlier and is_new_provider:
        return f"Draws on a separate free quota, at {PROVIDERS[info.provider].name}."
    if earlier and all(other.info.vendor != info.vendor for other in earlier):
        return "A strong model from another vendor, so it errs differently."
    return "Among the strongest in this budget."


def _why_judge(rules: Rules, judge: Candidate) -> str:
    info = judge.info
    if info.tokens_per_minute:
        return "The best on offer, though its free quota holds only short drafts."
    if info.quality is None:
        return "The largest of these models." if info.billions else "No model here is rated."
    kind = "model" if rules.dials.reasoning == "standard" else "reasoning model"
    if any(m.info.tokens_per_minute and m.strength > info.strength for m in rules.pool):
        return f"The strongest {kind} here whose quota can hold every draft."
    return f"The strongest {kind} in this plan writes the answer."


def _staff(rules: Rules, panel: Panel) -> Iterator[Row]:
    """Without a model that can answer unreasoned, the categorizer and helper stay empty."""
    quick = [model for model in rules.pool if not rules.reasons(model, "staff")]
    if not quick:
        model = min(panel.thinkers, key=lambda model: (model.rate, model.strength))
        yield ASSISTANT, model, f"The lightest of the thinkers; it {ERRANDS[ASSISTANT]}."
        return
    dearest: float = DEAREST_OUTPUT["low"]
    if rules.dials.budget == "custom":
        dearest = min(dearest, panel.judge.rate)
    model = min(quick, key=lambda model: _unfitness(model, panel.judge, dearest))
    how = "Quick with reasoning off" if model.info.reasons else "Enough for small jobs"
    for seat, errand in ERRANDS.items():
        yield seat, model, f"{how}; it {errand}."


def _unfitness(model: Candidate, judge: Candidate, dearest: float) -> tuple[float, ...]:
    """For errands, a rated and cheap model that cannot reason is best."""
    info = model.info
    is_dear = info.price is None or info.price.output > dearest
    if info.is_local:  # the judge's model is loaded last, and loading another takes a minute
        return True, is_dear, model.name != judge.name, -info.strength
    if info.quality is None:
        return True, is_dear, bool(info.reasons), model.rate
    # Of free models, the one that does not reason unasked is the one with quota to spare.
    return (
        False,
        is_dear,
        bool(info.reasons),
        info.is_free and info.reasons_by_default,
        -info.quality,
    )
