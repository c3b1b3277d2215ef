"""A failure in plain words: its cause, and what to do next."""

import math

from engine.providers.exchange import Failure, FailureKind
from engine.providers.failures import PLAN_LIMIT, SIGNED_OUT
from engine.providers.table import PROVIDERS, Provider

LONGEST_QUOTE = 240
PLAN_USAGE_PAGE = "https://chatgpt.com/settings/usage"

_BRIEF: dict[FailureKind, str] = {
    "bad_key": "key rejected",
    "no_credit": "out of credit",
    "rate_limit": "rate limited",
    "too_many_at_once": "too many calls",
    "model_not_found": "model not found",
    "context_overflow": "prompt too long",
    "no_images": "cannot see images",
    "blocked": "request blocked",
    "bad_request": "request refused",
    "unavailable": "provider unavailable",
    "mid_stream": "cut off",
    "refusal": "declined to answer",
    "empty": "empty reply",
    "silent": "went silent",
    "interrupted": "interrupted by restart",
    "over_cap": "over the cap",
}

_CAUSE_AND_FIX: dict[FailureKind, tuple[str, str]] = {
    "bad_key": ("{provider} rejected the key", "Replace the key{key_page}."),
    "no_credit": (
        "The account at {provider} is out of credit, or the key has reached its spending limit",
        "Add credit or raise the limit, or use another key.",
    ),
    "rate_limit": (
        "{provider} is rate limiting {model}",
        "Try again {when}, or give the seat a fallback.",
    ),
    "too_many_at_once": (
        "{provider} will not run this many calls at once on this account",
        "Use fewer thinkers, or raise the account's balance.",
    ),
    "model_not_found": (
        "{provider} does not offer {model}: it may be retired or misspelt",
        "Choose another model for this seat.",
    ),
    "context_overflow": (
        "The prompt is too long for {model}{window}",
        "Shorten the question or its files, or choose a model with a larger context.",
    ),
    "no_images": (
        "{model} cannot see images",
        "Choose a model that can, or ask without the image.",
    ),
    "blocked": (
        "The request to {provider} was blocked{quote}",
        "Check the account's restrictions, or choose another model.",
    ),
    "bad_request": (
        "{provider} refused the request for {model}{quote}",
        "Check the seat's settings, or choose another model.",
    ),
    "unavailable": (
        "{provider} is not answering{quote}",
        "Try again {when}, or give the seat a fallback.",
    ),
    "mid_stream": ("{model} was cut off{quote}", "Try again."),
    "refusal": (
        "{model} declined to answer{quote}",
        "Rephrase the question, or choose another model.",
    ),
    "empty": (
        "{model} wrote nothing{quote}",
        "Try again, lower the seat's reasoning effort, or choose another model.",
    ),
    "silent": ("{model} went silent", "Try again, or give the seat a fallback."),
    "interrupted": ("Council restarted while {model} was working", "Try again."),
    "over_cap": ("Calling {model} could have passed the spending cap", "Retry the question."),
}

_LOCAL_FIXES: dict[FailureKind, str] = {
    "unavailable": "Check that its server is running at the saved address.",
    "model_not_found": "Download or load the model there, or choose another for this seat.",
    "context_overflow": (
        "Shorten the question, or raise the context length: in LM Studio as you load the model, "
        "and in Ollama with OLLAMA_CONTEXT_LENGTH."
    ),
}


def brief(failure: Failure) -> str:
    return _BRIEF[failure.kind]


def explain(failure: Failure, provider_id: str, model: str) -> str:
    provider = PROVIDERS[provider_id]
    cause, fix = _cause_and_fix(failure, provider)
    said = " ".join(failure.message.split()).rstrip(".")
    if len(said) > LONGEST_QUOTE:
        said = said[: LONGEST_QUOTE - 1] + "…"
    text = f"{cause}. {fix}".format(
        provider="the custom server" if provider.id == "custom" else provider.name,
        model=model,
        key_page=f" with a new one from {provider.key_page}" if provider.key_page else "",
        quote=f" ({said})" if said else "",
        window=f", which takes {failure.context_limit:,} tokens" if failure.context_limit else "",
        when=_when(failure.retry_after),
    )
    return "T" + text[1:] if text.startswith("the custom server") else text


def seat_trouble(seat: str, failure: Failure, provider_id: str, model: str) -> str:
    """Names the seat, and its model once."""
    text = explain(failure, provider_id, model)
    is_named = "{model}" in _cause_and_fix(failure, PROVIDERS[provider_id])[0]
    return f"{seat}: {text}" if is_named else f"{seat} ({model}): {text}"


def _cause_and_fix(failure: Failure, provider: Provider) -> tuple[str, str]:
    cause, fix = _CAUSE_AND_FIX[failure.kind]
    words = failure.message.lower()
    if failure == SIGNED_OUT:
        return "The ChatGPT sign-in has ended", "Run `council keys sign-in openai` again."
    if failure.message == PLAN_LIMIT.message:
        return "The ChatGPT plan's usage limit is reached", f"Manage usage at {PLAN_USAGE_PAGE}."
    if failure.hopeless and failure.context_limit:
        return (
            "The request is larger than the plan at {provider} allows per minute for {model}",
            "Shorten the question, upgrade the plan or choose another model.",
        )
    if failure.hopeless:
        return (
            "The plan at {provider} has no allowance for this request to {model}",
            "Upgrade the plan or choose another model.",
        )
    if failure.scope == "free_models":
        return (
            "The account at {provider} has reached its limit for free models",
            "Try again {when}, or choose paid models.",
        )
    if "anthropic-workspace-id" in words:
        return "This key is not tied to a workspace", "Create one inside an Anthropic workspace."
    if failure.kind == "blocked" and provider.routes and "policy" in words:
        return cause, "Review https://openrouter.ai/settings/privacy, or choose another model."
    if failure.kind == "blocked" and words.startswith("the address"):
        return cause, "Use a public HTTPS address, or ask the operator to allow the host."
    return cause, _LOCAL_FIXES.get(failure.kind, fix) if provider.is_local else fix


def _when(seconds: float | None) -> str:
    if seconds is None:
        return "shortly"
    if seconds < 90:
        return f"in {max(1, math.ceil(seconds))} s"
    if seconds < 90 * 60:
        return f"in {math.ceil(seconds / 60)} minutes"
    return f"in about {round(seconds / 3600)} hours"
