"""One provider's models as a key sees them, indexed for look-up and search."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Literal

from engine.catalog.models import ModelInfo, Price
from engine.keys import Key

FREE = Price(input=Decimal(0), output=Decimal(0))
GROQ_FREE_TOKENS_PER_MINUTE = 8000
ROUTING_SUFFIX = re.compile(r"(:(nitro|floor|online|exacto))+$")
PUNCTUATION = re.compile(r"[\W_]+")


Billing = Literal["per token", "free tier", "subscription"]


def billing_of(key: Key) -> Billing:
    if key.method == "chatgpt":
        return "subscription"
    # On OpenRouter a free tier only means that no credit was bought: prices stand.
    return "free tier" if key.free_tier and key.provider != "openrouter" else "per token"


def as_billed(info: ModelInfo, billing: Billing) -> ModelInfo:
    if billing == "subscription":
        return info.model_copy(update={"price": None})
    free_tier = billing == "free tier"
    if free_tier and info.provider == "groq":
        quota = GROQ_FREE_TOKENS_PER_MINUTE
        info = info.model_copy(update={"context": quota, "tokens_per_minute": quota})
    is_free = info.provider == "openrouter" and info.id.endswith((":free", "openrouter/free"))
    if (free_tier or is_free or info.is_local) and not info.is_free:
        return info.model_copy(update={"price": FREE})
    return info


class ModelList:
    """Never changes, so that whatever is derived from it can be kept for as long as it lasts."""

    def __init__(self, models: Iterable[ModelInfo], billing: Billing) -> None:
        billed = [as_billed(model, billing) for model in models]
        billed.sort(key=lambda m: (not (m.is_plain and m.writes_only_text), -m.strength))
        self.models = tuple(billed)
        """Ordinary models first, and the strongest of them first."""
        self._by_id = {alias: model for model in billed for alias in model.aliases}
        self._by_id |= {model.id: model for model in billed}

    def find(self, model_id: str) -> ModelInfo | None:
        if found := self._by_id.get(model_id):
            return found
        return self._by_id.get(ROUTING_SUFFIX.sub("", model_id).removeprefix("models/"))

    def search(self, text: str, limit: int) -> list[ModelInfo]:
        """Models whose id or name holds every word, however it is punctuated."""
        words = {_squeezed(word) for word in text.split()}
        matches = self._searchable
        for word in words:
            matches = [match for match in matches if word in match[0]]
        exact = self._by_id.get(text.strip())
        others = [model for _, model in matches[:limit] if model is not exact]
        return ([exact, *others] if exact else others)[:limit]

    @cached_property
    def free(self) -> tuple[ModelInfo, ...]:
        return tuple(model for model in self.models if model.is_free)

    @cached_property
    def _searchable(self) -> list[tuple[str, ModelInfo]]:
        return [(f"{_squeezed(m.id)} {_squeezed(m.name)}", m) for m in self.models]


def _squeezed(text: str) -> str:
    return PUNCTUATION.sub("", text.casefold())
