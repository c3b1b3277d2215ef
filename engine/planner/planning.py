"""Plans for given dials, and the ready plan of a payer who has set nothing."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import islice

from engine.catalog.catalog import Catalog
from engine.errors import CouncilError
from engine.keys import Key
from engine.planner.candidates import Offer, offers_of
from engine.planner.panels import ranked_panels
from engine.planner.proposal import Proposal, proposal_for
from engine.planner.rules import Rules
from engine.seats import Dials, Target

MOST_ROLLS = 30


def propose(
    catalog: Catalog,
    keys: Sequence[Key],
    dials: Dials,
    *,
    pinned: Mapping[str, Target] = {},
    roll: int = 0,
) -> Proposal:
    """The best plan or, for each roll, the next best. After the last it starts over."""
    return _propose(Rules.of(catalog, keys, dials, pinned), roll)


def ready_dials(catalog: Catalog, keys: Sequence[Key]) -> Dials:
    """Free when no key is one that pays, else Medium."""
    return _ready_dials(offers_of(catalog, keys))


def default_council(catalog: Catalog, keys: Sequence[Key]) -> Proposal | None:
    return _default_council(offers_of(catalog, keys), catalog.today())


@lru_cache(maxsize=256)
def _default_council(offers: tuple[Offer, ...], today: date) -> Proposal | None:
    try:
        return _propose(Rules(offers, _ready_dials(offers), {}, today), 0)
    except CouncilError:
        return None


def _ready_dials(offers: Sequence[Offer]) -> Dials:
    pays = any(
        not offer.is_free_tier and any(m.is_plain and not m.is_free for m in offer.listed.models)
        for offer in offers
    )
    return Dials(budget="medium" if pays else "free")


def _propose(rules: Rules, roll: int) -> Proposal:
    roll %= MOST_ROLLS
    panels = list(islice(ranked_panels(rules), roll + 1))
    if not panels:
        raise CouncilError(_why_none_fits(rules))
    return proposal_for(rules, panels[roll % len(panels)])


def _why_none_fits(rules: Rules) -> str:
    dials = rules.dials
    if dials.reasoning != "standard" and not any(map(rules.can_judge, rules.pool)):
        higher = "" if dials.budget in ("high", "custom") else ", or the Budget dial up"
        return (
            f"No model in this budget is known to reason, as {dials.reasoning.title()} requires. "
            f"Move the Reasoning dial to Standard{higher}."
        )
    others = ["move the Budget dial to Low or Free"]
    if dials.reasoning != "standard":
        others.append("move the Reasoning dial down")
    if rules.pinned:
        others.append("clear a seat that was picked by hand")
    return (
        f"No council fits ${dials.max_cost:f} a run. Raise that maximum, or {', or '.join(others)}."
    )
