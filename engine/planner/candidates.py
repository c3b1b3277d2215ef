"""The models that a payer can fund, and those of them that a budget allows."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from engine.catalog.catalog import Catalog
from engine.catalog.model_list import ModelList
from engine.catalog.models import ModelInfo
from engine.keys import Key
from engine.seats import Budget, Target

SHARE = {"low": 1 / 3, "medium": 2 / 3}
DEAREST_OUTPUT = {"low": 3, "medium": 12}
"""Dollars per million tokens. Among one provider's few models, a third can reach a flagship."""
ENOUGH_RATED = 24
"""With this many rated models to choose from, no unrated one is considered."""
SPECIALIST = re.compile(r"(?<![a-z])(code[rx]?|codestral|devstral|build|math)(?![a-z])")


@dataclass(frozen=True)
class Offer:
    """What one key can fund. It holds no secret, and payers with like keys have equal offers."""

    provider: str
    key_id: str | None
    is_free_tier: bool
    listed: ModelList


class Candidate:
    """A model on a key. What thousands of comparisons read is worked out once."""

    __slots__ = ("info", "is_free_tier", "key_id", "name", "rate", "strength", "vendor")

    def __init__(self, info: ModelInfo, key_id: str | None, is_free_tier: bool) -> None:
        self.info = info
        self.key_id = key_id
        self.is_free_tier = is_free_tier
        self.name = (info.provider, info.id)
        self.vendor = info.vendor
        self.strength = info.strength
        self.rate = float(info.price.input + info.price.output) if info.price else math.inf
        """Input and output prices together; infinite when they are unknown."""

    @property
    def target(self) -> Target:
        return Target(provider=self.info.provider, model=self.info.id, key_id=self.key_id)


def offers_of(catalog: Catalog, keys: Sequence[Key]) -> tuple[Offer, ...]:
    """Each provider's newest paid key and newest free-tier key."""
    usable = sorted((key for key in keys if key.state != "rejected"), key=lambda k: k.added_at)
    newest = {(key.provider, key.free_tier): key for key in usable}
    offers = []
    for (provider, is_free_tier), key in sorted(newest.items()):
        has_rivals = sum(other.provider == provider for other in keys) > 1
        # A seat that is free only through its key names it, or a newer key would make it paid.
        is_named = has_rivals or (is_free_tier and provider != "openrouter")
        key_id = key.id if is_named else None
        offers.append(Offer(provider, key_id, is_free_tier, catalog.list_of(key)))
    return tuple(offers)


def within_budget(
    offers: Iterable[Offer], budget: Budget, thinkers: int, today: date
) -> list[Candidate]:
    """Strongest first, and of equals the cheapest."""
    fundable = [model for offer in offers for model in _fundable(offer, today)]
    if budget == "free":
        allowed = [model for model in fundable if model.rate == 0]
    else:
        allowed = _within_paid_budget(fundable, budget, thinkers)
    allowed.sort(key=lambda model: (-model.strength, model.rate))
    if len(rated := [model for model in allowed if model.info.quality]) >= ENOUGH_RATED:
        allowed = rated
    unique: dict[tuple[str, str], Candidate] = {}
    for model in allowed:
        unique.setdefault(model.name, model)
    generalists = [model for model in unique.values() if not SPECIALIST.search(model.info.id)]
    return generalists or list(unique.values())


@lru_cache(maxsize=32)
def _fundable(offer: Offer, today: date) -> list[Candidate]:
    return [
        Candidate(info, offer.key_id, offer.is_free_tier)
        for info in offer.listed.models
        if info.is_seatable(today)
        and (not offer.is_free_tier or (info.is_free and info.in_free_tier))
    ]


def _within_paid_budget(
    fundable: list[Candidate], budget: Budget, thinkers: int
) -> list[Candidate]:
    paid = [model for model in fundable if 0 < model.rate < math.inf]
    allowed = _cheapest_share(paid, budget, thinkers)
    if sum(model.info.quality is not None for model in allowed) >= thinkers:
        return allowed
    # OpenRouter's free models stay out even so: one daily cap covers them all.
    allowed += [m for m in fundable if m.rate == 0 and m.info.provider != "openrouter"]
    if budget == "custom":  # an unknown price cannot be held to a maximum
        return allowed
    unpriced = [model for model in fundable if model.rate == math.inf]
    allowed += [model for model in unpriced if model.info.quality]
    return allowed or sorted(paid, key=lambda model: model.rate)[:1] or unpriced


def _cheapest_share(paid: list[Candidate], budget: Budget, thinkers: int) -> list[Candidate]:
    if budget not in SHARE or not paid:
        return paid
    rates = sorted(model.rate for model in paid)
    # A short list stretches to give each thinker a rated model of its own.
    rated = sorted(model.rate for model in paid if model.info.quality) or rates
    cutoff = max(rates[math.ceil(len(rates) * SHARE[budget]) - 1], *rated[:thinkers])
    dearest = DEAREST_OUTPUT[budget]
    return [m for m in paid if m.rate <= cutoff and m.info.price and m.info.price.output <= dearest]
