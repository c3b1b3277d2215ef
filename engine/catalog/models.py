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
