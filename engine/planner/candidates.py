"""The models that a payer can fund, and those of them that a budget allows."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from engine.catalog.catalog import Catalog
from engine.catalog.model_list import ModelList
from engine.catalog.models import ModelInfo
from engine.keys import Key
from engine.seats import Budget, Target

SHARE = {"low": 1 / 3, "medium": 2 / 3}
DEAREST_OUTPUT = {"low": 3, "medium": 12}
"""Dollars per million tokens. Among one provider's few models, a third can reach a flagship."""
SPECIALIST = re.compile(r"(?<![a-z])(code[rx]?|codestral|devstral|build|math)(?![a-z])")


@dataclass(frozen=True)
class Offer:
    """What one key can fund. It holds no secret, and payers with like keys have equal offers."""

    provider: str
    key_id: str | None
    is_free_tier: bool
    listed: ModelList


@dataclass(frozen=True, eq=False, slots=True)
class Candidate:
    info: ModelInfo
    key_id: str | None
    is_free_tier: bool = False

    @property
    def name(self) -> tuple[str, str]:
        return self.info.provider, self.info.id

    @property
    def target(self) -> Target:
        return Target(provider=self.info.provider, model=self.info.id, key_id=self.key_id)

    @property
    def rate(self) -> float:
        price = self.info.price
        return float(price.input + price.output) if price else math.inf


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
    fundable = _fundable(offers, today)
    free = [model for model in fundable if model.info.is_free]
    if budget == "free":
        allowed = free
    else:
        paid = [model for model in fundable if model.info.price and not model.info.is_free]
        allowed = _cheapest_share(paid, budget, thinkers)
        if sum(model.info.quality is not None for model in allowed) < thinkers:
            # OpenRouter's free models stay out even so: one daily cap covers them all.
            allowed += [model for model in free if model.info.provider != "openrouter"]
            if budget != "custom":  # an unknown price cannot be held to a maximum
                unpriced = [model for model in fundable if model.info.price is None]
                allowed += [model for model in unpriced if model.info.quality or not allowed]
    unique: dict[tuple[str, str], Candidate] = {}
    for model in sorted(allowed, key=lambda model: (-model.info.strength, model.rate)):
        unique.setdefault(model.name, model)
    generalists = [model for model in unique.values() if not SPECIALIST.search(model.info.id)]
    return generalists or list(unique.values())


def _fundable(offers: Iterable[Offer], today: date) -> list[Candidate]:
    return [
        Candidate(info, offer.key_id, offer.is_free_tier)
        for offer in offers
        for info in offer.listed.models
        if info.is_seatable(today)
        and (not offer.is_free_tier or (info.is_free and info.in_free_tier))
    ]


def _cheapest_share(paid: list[Candidate], budget: Budget, thinkers: int) -> list[Candidate]:
    if budget not in SHARE or not paid:
        return paid
    rates = sorted(model.rate for model in paid)
    # A short list stretches to give each thinker a model of its own.
    count = max(math.ceil(len(rates) * SHARE[budget]), min(thinkers, len(rates)))
    share = [model for model in paid if model.rate <= rates[count - 1]]
    dearest = DEAREST_OUTPUT[budget]
    modest = [model for model in share if model.info.price and model.info.price.output <= dearest]
    return modest or [model for model in share if model.rate == rates[0]]
