"""Prices that neither a provider's list nor the built-in facts give."""

from functools import lru_cache

from engine.catalog.models import MILLION, Price

PRICED_AS = {
    "gemini": "google",
    "xai": "x-ai",
    **{name: name for name in ("anthropic", "cerebras", "deepseek", "groq", "mistral", "openai")},
}
SAMPLE_TOKENS = 1000
"""Few enough to stay below the higher rates for long prompts."""


@lru_cache(maxsize=1024)
def published_price(provider: str, model_id: str) -> Price | None:
    """Slow the first time, because of the import: call it off the event loop."""
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=SAMPLE_TOKENS, output_tokens=SAMPLE_TOKENS)
    try:
        cost = calc_price(usage, model_id, provider_id=PRICED_AS[provider])
    except LookupError:
        return None
    scale = MILLION // SAMPLE_TOKENS
    price = Price(input=cost.input_price * scale, output=cost.output_price * scale)
    # A model that is listed without a price comes out as zero.
    return None if price.is_free else price
