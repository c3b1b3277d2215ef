"""The facts known about one model. What is not known is None, never a guess."""

from datetime import date
from decimal import Decimal

from engine.values import Frozen

MILLION = 1_000_000


class Price(Frozen):
    """Dollars per million tokens."""

    input: Decimal
    output: Decimal

    def of(self, input_tokens: int, output_tokens: int) -> Decimal:
        return (self.input * input_tokens + self.output * output_tokens) / MILLION

    @property
    def is_free(self) -> bool:
        return not self.input and not self.output


class ModelInfo(Frozen):
    provider: str
    id: str
    name: str = ""
    vendor: str = ""
    price: Price | None = None
    context: int | None = None
    max_output: int | None = None
    sees_images: bool | None = None
    writes_only_text: bool = True
    reasons: bool | None = None
    """It can reason."""
    reasons_by_default: bool = False
    efforts: tuple[str, ...] = ()
    """The reasoning efforts it accepts, lowest first."""
    quality: float | None = None
    """Higher is stronger."""
    retires: date | None = None
    default_effort: str | None = None
    aliases: tuple[str, ...] = ()
    """Other ids that the provider accepts for it."""
    is_plain: bool = True
    """False for what is never chosen unasked: routers, aliases, batch twins, classifiers."""
    in_free_tier: bool = True
    """A free-tier key may call it, as far as is known."""
    tokens_per_minute: int | None = None
    """A quota so tight that it bounds one call's prompt and output cap together."""
    is_local: bool = False
    billions: float | None = None
    """A local model's parameters, the only hint of its strength."""

    @property
    def is_free(self) -> bool:
        return self.price is not None and self.price.is_free

    @property
    def strength(self) -> float:
        """Orders models: rated ones by quality, and below them the others by size."""
        return self.quality or 1 + min(self.billions or 0, 999) / 1000

    def has_expired(self, today: date) -> bool:
        return self.retires is not None and self.retires <= today

    def is_seatable(self, today: date) -> bool:
        """Council may choose it without being asked to."""
        return self.is_plain and self.writes_only_text and not self.has_expired(today)


class Host(Frozen):
    """One of the companies that serve a model through OpenRouter."""

    tag: str
    """What a seat pins, such as `deepinfra/turbo`."""
    name: str = ""
    price: Price | None = None
    context: int | None = None
    max_output: int | None = None
    is_degraded: bool = False
