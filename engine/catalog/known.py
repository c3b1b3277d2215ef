"""Facts about well-known models, for lists that give only ids or do not load.

Prices are dollars per million tokens, at peak hours where they vary. The ranks are Council's own
rough ordering, on the scale of the index in OpenRouter's list; they are not measurements.
"""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from engine.catalog.models import MILLION, ModelInfo, Price

LOW_TO_HIGH = "low medium high"
MINIMAL_TO_HIGH = "minimal low medium high"
NONE_TO_XHIGH = "none low medium high xhigh"


class Row(NamedTuple):
    id: str
    rank: float
    price: str
    """Input and output, or "" when it is not published."""
    context: int | None
    thinks: str = "none"
    """Its effort when none is sent."""
    efforts: str = ""
    sees_images: bool | None = True
    more: Mapping[str, Any] = {}


PAID_ONLY = {"in_free_tier": False}
OPENAI, QWEN = {"vendor": "openai"}, {"vendor": "qwen"}

ROWS = {
    "openrouter": (
        Row("google/gemini-3.7-flash", 56, "1.5 7.5", 1_048_576, "medium", LOW_TO_HIGH),
        Row("deepseek/deepseek-v4-pro-0813", 53, "1.32 3.96", 1_048_576, "high", "low high", False),
        Row("openai/gpt-5.6-luna", 52, "0.2 1.2", 1_050_000, "medium", NONE_TO_XHIGH),
        Row("google/gemini-3.1-flash-lite", 26, "0.25 1.5", 1_048_576, "minimal", MINIMAL_TO_HIGH),
        Row("z-ai/glm-5.2:free", 52, "0 0", 128_000, "high", "high xhigh", False),
        Row("nvidia/nemotron-3-ultra-550b-a55b:free", 38, "0 0", None, "high", "", False),
        Row("google/gemma-4-31b-it:free", 30, "0 0", 262_144, "none", "none high"),
    ),
    "gemini": (
        Row("gemini-4-carbon", 68, "4 20", 1_048_576, "high", LOW_TO_HIGH, more=PAID_ONLY),
        Row("gemini-4-hydrogen", 61, "1.5 7.5", 1_048_576, "high", LOW_TO_HIGH, more=PAID_ONLY),
        Row("gemini-3.8-flash", 58, "1.5 7.5", 1_048_576, "medium", LOW_TO_HIGH),
        Row("gemini-3.7-flash", 56, "1.5 7.5", 1_048_576, "medium", LOW_TO_HIGH),
        Row("gemini-3.5-flash-lite", 37, "0.3 2.5", 1_048_576, "minimal", MINIMAL_TO_HIGH),
        Row(
            "gemini-3.1-flash-lite",
            26,
            "0.25 1.5",
            1_048_576,
            "minimal",
            MINIMAL_TO_HIGH,
            more={"retires": date(2027, 5, 7)},
        ),
    ),
    "deepseek": (
        Row("deepseek-v4-pro", 54, "1.32 3.96", MILLION, "high", "none low high max", False),
        Row("deepseek-flash", 53, "0.3 1.2", MILLION, "high", "none low high max"),
    ),
    "groq": (
        Row("qwen/qwen3.8-27b", 45, "0.8 4", 131_072, "medium", f"none {LOW_TO_HIGH}"),
        Row("openai/gpt-oss-120b", 24, "0.33 0.71", 131_072, "medium", LOW_TO_HIGH, False),
        Row("openai/gpt-oss-20b", 15, "0.17 0.36", 131_072, "medium", LOW_TO_HIGH, False),
    ),
    "openai": (
        Row("gpt-6.3-astra", 70, "8 40", 1_050_000, "medium", f"{LOW_TO_HIGH} xhigh"),
        Row("gpt-6.2-sol", 66, "2 10", 1_050_000, "medium", f"{LOW_TO_HIGH} xhigh"),
        Row("gpt-6.1-terra", 60, "1 5", 1_050_000, "medium", NONE_TO_XHIGH),
        Row("gpt-6-luna", 53, "0.1 0.5", 1_050_000, "medium", NONE_TO_XHIGH),
        Row("gpt-5.6-luna", 52, "0.2 1.2", 1_050_000, "medium", NONE_TO_XHIGH),
    ),
    # Anthropic's OpenAI-compatible route ignores efforts, so each model thinks as it does unasked.
    "anthropic": (
        Row("claude-fable-5-2", 71, "8 40", MILLION, "high"),
        Row("claude-opus-5-6", 70, "4 20", MILLION, "high"),
        Row("claude-sonnet-5-6", 66, "2 10", MILLION, "high"),
        Row("claude-sonnet-5-5", 63, "2 10", MILLION, "high"),
        Row("claude-haiku-5-5", 52, "0.1 0.5", MILLION, "medium"),
        Row("claude-haiku-4-5", 24, "1 5", 200_000),
    ),
    "xai": (
        Row("grok-4.7", 62, "2 6", 500_000, "high", f"{LOW_TO_HIGH} xhigh"),
        Row("grok-4.6", 61, "2 6", 500_000, "high", f"{LOW_TO_HIGH} xhigh"),
        Row("grok-4.3", 38, "1.25 2.5", MILLION, "low", f"none {LOW_TO_HIGH}"),
    ),
    "mistral": (
        Row("mistral-large-latest", 48, "0.7 2.1", 1_048_576, "medium", LOW_TO_HIGH),
        Row("mistral-medium-latest", 30, "1.5 7.5", 262_144, "none", "none high"),
        Row("mistral-small-latest", 20, "0.15 0.6", 262_144, "none", "none high"),
    ),
    # The windows are those of Cerebras's trial, which a key does not reveal that it is on.
    "cerebras": (
        Row("qwen-3.8-27b", 45, "0.99 1.49", 65_536, "high", f"none {LOW_TO_HIGH}", more=QWEN),
        Row("gpt-oss-120b", 24, "0.35 0.75", 65_536, "medium", LOW_TO_HIGH, False, OPENAI),
    ),
    "sakana": (
        Row("fugu-ultra", 64, "5 30", MILLION, "xhigh", "high xhigh max"),
        Row("fugu-max-v1.0", 60, "2 6", MILLION, "high", "high xhigh max"),
        Row("fugu", 57, "", MILLION, "high", "high xhigh max"),
    ),
}


def vendor_of(provider: str, model_id: str) -> str:
    maker, slash, _ = model_id.partition("/")
    if slash and maker:
        return maker.lstrip("~")
    return {"gemini": "google", "xai": "x-ai", "mistral": "mistralai"}.get(provider, provider)


@cache
def known_models(provider: str) -> Mapping[str, ModelInfo]:
    return {row.id: _facts(provider, row) for row in ROWS.get(provider, ())}


def with_known_facts(listed: ModelInfo) -> ModelInfo:
    """Fills in what the provider's own list left out."""
    known = known_models(listed.provider)
    facts = next((known[name] for name in (listed.id, *listed.aliases) if name in known), None)
    if facts is None:
        return listed
    stated = listed.model_fields_set - {"vendor"}
    return facts.model_copy(
        update={name: value for name, value in listed if name in stated and value is not None}
    )


def _facts(provider: str, row: Row) -> ModelInfo:
    dollars = [Decimal(amount) for amount in row.price.split()]
    return ModelInfo(
        provider=provider,
        id=row.id,
        vendor=vendor_of(provider, row.id),
        price=Price(input=dollars[0], output=dollars[1]) if dollars else None,
        context=row.context,
        sees_images=row.sees_images,
        reasons=row.thinks != "none" or bool(row.efforts),
        reasons_by_default=row.thinks != "none",
        default_effort=row.thinks,
        efforts=tuple(row.efforts.split()),
        quality=row.rank,
    ).model_copy(update=row.more)
