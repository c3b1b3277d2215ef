"""Tells what a provider's error means: by its words first, since statuses mislead."""

import re
import time
from collections.abc import Mapping
from typing import Any

import orjson

from engine.masking import MASK, mask
from engine.providers.exchange import Failure, FailureKind
from engine.providers.resets import is_daily_free_cap, seconds_to_wait

LONGEST_MESSAGE = 600
LONGEST_SEARCHED = 20_000
SHORTEST_ECHO = 6
OVERSIZED_REQUEST = r"(?i)limit:? (\d{1,9}), requested:? (\d{1,9})"
"""One request is larger than a whole minute's allowance."""

SIGNED_OUT = Failure(kind="bad_key", message="The ChatGPT sign-in has ended.")
PLAN_LIMIT = Failure(
    kind="rate_limit",
    message="The ChatGPT plan's usage limit is reached.",
    scope="key",
    hopeless=True,
)

# In order. "Quota", "billing" and "credits" prove nothing: rate limits use those words too.
_PHRASES: tuple[tuple[FailureKind, str], ...] = (
    ("too_many_at_once", "in_flight_budget_exhausted|too many concurrent|concurrency limit"),
    ("rate_limit", "free-models-per-|openrouter_free_tier_|rate-limited upstream"),
    (
        "no_credit",
        "insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|payment_required"
        "|credits are depleted|insufficient (balance|credits)|credit balance is too low"
        "|used all available credits|have any credits|key limit exceeded|can only afford"
        "|reached your specified (workspace )?api usage limits",
    ),
    ("blocked", "missing scopes|privacy_restricted|data policy|location is not supported"),
    (
        "bad_key",
        "api_key_invalid|(invalid|wrong)_api_key|(incorrect|invalid|wrong) api key"
        "|api key (not valid|expired)|authentication_error|anthropic-workspace-id"
        "|key was reported as leaked",
    ),
    ("rate_limit", "rate_limit_exceeded|resource_exhausted"),
    (
        "context_overflow",
        "context_length_exceeded|exceed_context_size|maximum (context|prompt) length"
        "|prompt is too long|exceeds the maximum number of tokens|current length is"
        "|(exceeds?|overflows?|greater than) (the )?(available |model's )?context"
        "|context length of only|reduce the length of the messages",
    ),
    (
        "no_images",
        "support (image|vision|multimodal)|image(_url|s| inputs?)?.{0,40}(not|only) supported"
        "|image input modality is not enabled|unknown variant .image_url|mmproj"
        "|not a multimodal model|content.{0,3} must be a string|image input is not enabled",
    ),
    (
        "model_not_found",
        "model_not_found|invalid_model|model_deprecated|model_decommissioned|free_variant_ended"
        "|not a valid model|no endpoints found|model not (found|exist)|supported (api )?model names"
        "|model.{0,120}(does not exist|not found|no longer available|decommissioned)",
    ),
    ("blocked", "content_policy|content_filter|content exists risk|flagged"),
)
_STATUSES: Mapping[int, FailureKind] = {
    401: "bad_key",
    402: "no_credit",
    403: "blocked",
    404: "model_not_found",
    408: "unavailable",
    410: "model_not_found",
    413: "context_overflow",
    429: "rate_limit",
    451: "blocked",
    498: "unavailable",  # Groq has no capacity.
}
_WINDOW = (
    r'(?:"n_ctx":|(?:context|prompt) length (?:is|of only) |tokens > |while limit is '
    r"|tokens allowed \(?|context size \(|model with )(\d{2,9})"
)


def classify(status: int, body: bytes, headers: Mapping[str, str], secret: str) -> Failure:
    if 300 <= status < 400:
        message = "The server redirects elsewhere, and keys never follow. Correct the base URL."
        return Failure(kind="bad_request", message=message)
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError:
        text = body.decode(errors="replace").strip()
        document = "" if text.startswith(("<", "{", "[")) else text
    return _failure(status, _error_in(document), headers, secret)


def classify_event(event: Any, secret: str) -> Failure:
    """An error that arrived under HTTP 200."""
    error = _error_in(event)
    code = error.get("code")
    failure = _failure(code if isinstance(code, int) else 500, error, {}, secret)
    if failure.kind in ("bad_request", "unavailable"):
        return Failure(kind="mid_stream", message=failure.message)
    return failure


def _failure(
    status: int, error: dict[str, Any], headers: Mapping[str, str], secret: str
) -> Failure:
    metadata = _object(error.get("metadata"))
    message = _message_of(error)
    if raw := _upstream_message(metadata.get("raw")):
        message = f"{message}: {raw}"
    message = message[:LONGEST_SEARCHED]
    details = orjson.dumps(_without_echoes(error)).decode()[:LONGEST_SEARCHED]
    words = f"{message} {details}".lower()
    if "subscription_sharing_usage_limit_exceeded" in words:
        return PLAN_LIMIT
    kind = _kind_of(status, words)
    if kind == "bad_key" and raw and status != 401:
        kind = "unavailable"  # The router's key with its host failed, not the payer's.

    facts: dict[str, Any] = {}
    if kind in ("rate_limit", "too_many_at_once", "unavailable"):
        merged = {**headers, **_object(metadata.get("headers"))}
        named = {name.lower(): str(value) for name, value in merged.items()}
        facts["retry_after"] = seconds_to_wait(named, words, time.time())
    if kind == "too_many_at_once":
        facts["scope"] = "key"
    elif kind == "rate_limit":
        facts |= _reach_of_limit(words)
    elif kind == "context_overflow" and (window := re.search(_WINDOW, words)):
        facts["context_limit"] = int(window[1])

    if len(secret) >= SHORTEST_ECHO:
        message = message.replace(secret, MASK)
    message = mask(message)[:LONGEST_MESSAGE] or f"HTTP {status}"
    return Failure(kind=kind, message=message, **facts)


def _kind_of(status: int, words: str) -> FailureKind:
    for kind, phrases in _PHRASES:
        if re.search(phrases, words):
            return kind
    return _STATUSES.get(status, "unavailable" if status >= 500 else "bad_request")


def _reach_of_limit(words: str) -> dict[str, Any]:
    if is_daily_free_cap(words) or re.search("free-models-per-min|free_tier_per_minute", words):
        return {"scope": "free_models"}
    if (sizes := re.search(OVERSIZED_REQUEST, words)) and int(sizes[2]) > int(sizes[1]):
        return {"hopeless": True, "context_limit": int(sizes[1]) or None, "retry_after": None}
    if re.search(r"limit: 0\b|request too large", words):
        return {"hopeless": True, "retry_after": None}
    return {}


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _error_in(document: Any) -> dict[str, Any]:
    if isinstance(document, list) and document:
        document = document[0]
    if not isinstance(document, dict):
        return {"message": document}
    return _object(document.get("error")) or document


def _message_of(value: Any, depth: int = 0) -> str:
    if isinstance(value, str):
        return value.strip()
    if depth > 4:
        return ""
    if isinstance(value, list):
        return "; ".join(filter(None, (_message_of(item, depth + 1) for item in value[:5])))
    fields = _object(value)
    if "msg" in fields:  # A validation error, which names the field apart.
        return f"{fields['msg']}: {fields.get('loc', '')}"
    names = ("message", "error_description", "error", "detail")
    return next(filter(None, (_message_of(fields.get(name), depth + 1) for name in names)), "")


def _upstream_message(raw: Any) -> str:
    """OpenRouter passes on its host's error as text, which is often JSON."""
    try:
        return _message_of(orjson.loads(raw))
    except orjson.JSONDecodeError:
        return _message_of(raw)


def _without_echoes(value: Any, depth: int = 0) -> Any:
    """Leave out the fields that quote the prompt or the answer, whose words could mislead."""
    if isinstance(value, dict | list) and depth > 6:
        return None
    if isinstance(value, list):
        return [_without_echoes(item, depth + 1) for item in value]
    if isinstance(value, dict):
        echoes = ("input", "flagged_input", "failed_generation", "choices")
        return {k: _without_echoes(v, depth + 1) for k, v in value.items() if k not in echoes}
    return value
