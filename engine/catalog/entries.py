"""Reads one entry of a provider's model list."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar

from engine.catalog.known import known_models, vendor_of, with_known_facts
from engine.catalog.models import MILLION, ModelInfo, Price
from engine.seats import EFFORTS

Entry = Mapping[str, Any]
Facts = dict[str, Any]
T = TypeVar("T")

MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
LONGEST_ID = 300
XAI_TICKS_PER_DOLLAR = 10**10

NOT_CHAT = re.compile(
    r"embed|rerank|whisper|transcribe|moderation|realtime|orpheus|dall-e|multi-agent|nano-banana"
    r"|(?<![a-z])(tts|ocr|audio|image|imagen|imagine|veo|sora|lyria|live|aqa|bge|minilm)(?![a-z])"
    r"|^(babbage|davinci)|turbo-instruct|computer-use|deep-research",
    re.IGNORECASE,
)
NOT_PLAIN = re.compile(r"^~|^openrouter/|:batch$|guard|safety", re.IGNORECASE)
OLLAMA_CLOUD = (":cloud", "-cloud")
"""How the names end that a local Ollama passes on to its cloud."""
SAME_MODEL_WITHOUT = re.compile(r"(-\d{8}|:latest)$")


def read_each(entries: Iterable[Any], read: Callable[[Entry], T | None]) -> list[T]:
    """One malformed entry does not cost the whole list."""
    found = []
    for entry in entries:
        try:
            if (value := read(entry)) is not None:
                found.append(value)
        except MALFORMED:
            continue
    return found


def read_model(provider: str, entry: Entry, extra: Mapping[str, Facts]) -> ModelInfo | None:
    """None for what cannot chat. `extra` is what a local server says elsewhere, by model."""
    model_id = entry["id"].removeprefix("models/") if provider == "gemini" else entry["id"]
    facts = READERS.get(provider, _general)(entry) | extra.get(model_id, {})
    can_chat = facts.pop("can_chat", None)
    if can_chat is None:
        can_chat = not NOT_CHAT.search(model_id)
    if not can_chat or not 0 < len(model_id) <= LONGEST_ID or not model_id.isprintable():
        return None
    aliases = {*(entry.get("aliases") or ()), SAME_MODEL_WITHOUT.sub("", model_id)} - {model_id}
    if NOT_PLAIN.search(model_id) or model_id.endswith(OLLAMA_CLOUD):
        facts["is_plain"] = False
    listed = ModelInfo(
        provider=provider,
        id=model_id,
        vendor=vendor_of(provider, model_id),
        aliases=tuple(sorted(aliases)),
        **{name: value for name, value in facts.items() if value is not None},
    )
    return with_known_facts(listed)


def price_per_token(pricing: Entry | None) -> Price | None:
    pricing = pricing or {}
    return _price(pricing.get("prompt"), pricing.get("completion"), Decimal(MILLION))


def limit(*candidates: object) -> int | None:
    """The first that is a real limit: lists use null and 0 for "not known"."""
    return next((value for value in candidates if isinstance(value, int) and value > 0), None)


def _price(prompt: object, completion: object, scale: Decimal) -> Price | None:
    try:
        price = Price(input=Decimal(str(prompt)) * scale, output=Decimal(str(completion)) * scale)
    except MALFORMED:
        return None
    # Routers are listed at -1.
    return price if price.input >= 0 and price.output >= 0 else None


def _day(value: object) -> date | None:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        return None


def _sees_images(described: Entry) -> bool | None:
    inputs = described.get("input_modalities")
    return "image" in inputs if inputs else None


def _general(entry: Entry) -> Facts:
    """OpenAI's shape, with the fields that Groq, vLLM, llama.cpp and others add to it."""
    outputs = entry.get("output_modalities") or ["text"]
    return {
        "can_chat": None if entry.get("active", True) and "text" in outputs else False,
        "name": entry.get("display_name"),
        "context": limit(
            (entry.get("meta") or {}).get("n_ctx"),
            entry.get("context_window"),
            entry.get("context_length"),
            entry.get("max_model_len"),
        ),
        "max_output": limit(entry.get("max_completion_tokens")),
        "sees_images": _sees_images(entry),
        "retires": _day(entry.get("shutdown_date")),
    }


def _groq(entry: Entry) -> Facts:
    return _general(entry) | {"price": price_per_token(entry.get("pricing"))}


def _xai(entry: Entry) -> Facts:
    price = _price(
        entry.get("prompt_text_token_price"),
        entry.get("completion_text_token_price"),
        Decimal(MILLION) / XAI_TICKS_PER_DOLLAR,
    )
    return _general(entry) | {"price": price}


def _anthropic(entry: Entry) -> Facts:
    images = (entry.get("capabilities") or {}).get("image_input") or {}
    return {
        "name": entry.get("display_name"),
        "context": limit(entry.get("max_input_tokens")),
        "max_output": limit(entry.get("max_tokens")),
        "sees_images": images.get("supported"),
    }


def _mistral(entry: Entry) -> Facts:
    capabilities = entry.get("capabilities") or {}
    aliases = entry.get("aliases") or ()
    # Each model is listed once for every name that it has; the lasting name stands for them all.
    names = sorted((entry["id"], *aliases), key=lambda name: (not name.endswith("-latest"), name))
    known = known_models("mistral")
    return {
        "can_chat": capabilities.get("completion_chat"),
        "context": limit(entry.get("max_context_length")),
        "sees_images": capabilities.get("vision"),
        "retires": _day(entry.get("deprecation")),
        "is_plain": entry["id"] == next((name for name in names if name in known), names[0]),
    }


def _openrouter(entry: Entry) -> Facts:
    architecture = entry.get("architecture") or {}
    outputs = architecture.get("output_modalities") or ["text"]
    top = entry.get("top_provider") or {}
    scores = (entry.get("benchmarks") or {}).get("artificial_analysis") or {}
    price = price_per_token(entry.get("pricing"))
    is_router = price is None and bool(entry.get("pricing"))
    return _openrouter_reasoning(entry) | {
        "can_chat": "text" in outputs if architecture else None,
        "name": entry.get("name"),
        "price": price,
        "context": limit(entry.get("context_length"), top.get("context_length")),
        "max_output": limit(top.get("max_completion_tokens")),
        "sees_images": _sees_images(architecture),
        "writes_only_text": outputs == ["text"],
        "quality": scores.get("intelligence_index"),
        "retires": _day(entry.get("expiration_date")),
        "is_plain": not is_router and not entry.get("alias_target"),
    }


def _openrouter_reasoning(entry: Entry) -> Facts:
    reasoning = entry.get("reasoning")
    if reasoning is None:
        if "supported_parameters" not in entry:
            return {}
        if "reasoning" not in (entry["supported_parameters"] or ()):
            return {"reasons": False, "reasons_by_default": False, "efforts": ()}
        reasoning = {}
    # A model without levels of its own is switched on by any, and OpenRouter sets its budget.
    levels = set(reasoning.get("supported_efforts") or ("low", "medium", "high"))
    mandatory = bool(reasoning.get("mandatory"))
    levels = levels - {"none"} if mandatory else levels | {"none"}
    default = reasoning.get("default_effort")
    is_off = reasoning.get("default_enabled") is False or default == "none"
    return {
        "reasons": True,
        "reasons_by_default": mandatory or not is_off,
        "default_effort": default if default in EFFORTS else None,
        "efforts": tuple(level for level in EFFORTS if level in levels),
    }


READERS: Mapping[str, Callable[[Entry], Facts]] = {
    "openrouter": _openrouter,
    "groq": _groq,
    "xai": _xai,
    "anthropic": _anthropic,
    "mistral": _mistral,
}
