"""What an ordinary call costs."""

from decimal import Decimal

from engine.catalog.effort import level_of
from engine.catalog.models import ModelInfo

TYPICAL_DRAFT_TOKENS = 700
SHORT_DRAFT_TOKENS, LONG_DRAFT_TOKENS = 300, 1500
THINKING_TOKENS = {
    "none": (0, 0),
    "minimal": (0, 200),
    "low": (100, 800),
    "medium": (200, 2000),
    "high": (400, 4000),
    "xhigh": (800, 8000),
    "max": (1200, 12000),
}
"""Assumed for an easy question and for a hard one."""


def typical_cost(
    info: ModelInfo, effort: str | None, prompt_tokens: int
) -> tuple[Decimal, Decimal] | None:
    """Dollars for a short answer and for a long one; None when the price is unknown."""
    if info.price is None:
        return None
    least, most = THINKING_TOKENS[level_of(info, effort)]
    return (
        info.price.of(prompt_tokens, SHORT_DRAFT_TOKENS + least),
        info.price.of(prompt_tokens, LONG_DRAFT_TOKENS + most),
    )
