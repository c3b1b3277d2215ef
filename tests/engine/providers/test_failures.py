import json
import time
from datetime import UTC, datetime
from typing import get_args

import pytest

from engine.providers.advice import brief, explain
from engine.providers.exchange import Failure, FailureKind
from engine.providers.failures import classify
from engine.providers.resets import seconds_to_wait

NOON = datetime(2027, 1, 5, 12, tzinfo=UTC).timestamp()
HOUR = 3600


def failure_of(status, message, headers=None, **more):
    body = json.dumps({"error": {"message": message, **more}}).encode()
    return classify(status, body, headers or {}, "")


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (400, "Your credit balance is too low to access the Anthropic API.", "no_credit"),
        (429, "insufficient_quota", "no_credit"),
        (429, "Your prepayment credits are depleted. RESOURCE_EXHAUSTED", "no_credit"),
        (403, "Your team has used all available credits", "no_credit"),
        (403, "Key limit exceeded (total limit)", "no_credit"),
        (429, "You exceeded your current quota, check your billing details.", "rate_limit"),
        (400, "API key not valid.", "bad_key"),
        (400, "anthropic-workspace-id is required", "bad_key"),
        (404, "No endpoints found for google/gemini-3-pro-preview.", "model_not_found"),
        (400, "x/y is not a valid model ID", "model_not_found"),
        (400, "Model not found: grok-9", "model_not_found"),
        (404, "No endpoints found matching your data policy", "blocked"),
        (403, "Not available in your region", "blocked"),
        (404, "No endpoints found that support image input", "no_images"),
        (400, "Invalid content type. image_url is only supported by certain models.", "no_images"),
        (400, "unknown variant `image_url`, expected `text`", "no_images"),
        (400, "messages[1].content must be a string", "no_images"),
        (400, "Model does not support images. Please use a model that does.", "no_images"),
        (500, "image input is not supported - hint: provide the mmproj", "no_images"),
        (400, "Something else", "bad_request"),
        (529, "Overloaded", "unavailable"),
    ],
)
def test_words_count_before_the_status(status, message, kind):
    assert failure_of(status, message).kind == kind


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens.",
        "prompt is too long: 9000 tokens > 8192 maximum",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        "Current length is 9000 while limit is 8192",
        "This model's maximum prompt length is 8192 but the request contains 9000 tokens.",
        "request (9000 tokens) exceeds the available context size (8192 tokens)",
        "Prompt contains 9000 tokens, too large for model with 8192 maximum context length",
    ],
)
def test_a_long_prompt_names_the_window(message):
    failure = failure_of(400, message)
    assert (failure.kind, failure.context_limit) == ("context_overflow", 8192)


@pytest.mark.parametrize("body", [b"", b"<html>Bad gateway</html>", b"[]", b'{"error":', b"null"])
def test_a_useless_body_leaves_the_status(body):
    assert classify(502, body, {}, "") == Failure(kind="unavailable", message="HTTP 502")


def test_the_daily_free_cap_covers_every_free_model_until_its_reset():
    metadata = {"headers": {"X-RateLimit-Reset": str(int((time.time() + 5 * HOUR) * 1000))}}
    message = "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock more."
    failure = failure_of(429, message, {"retry-after": "1"}, metadata=metadata)
    assert (failure.kind, failure.scope) == ("rate_limit", "free_models")
    assert failure.retry_after == pytest.approx(5 * HOUR, abs=100)
    assert "in about 5 hours" in explain(failure, "openrouter", "a:free")


def test_an_account_cap_differs_from_one_busy_model():
    assert failure_of(429, "Rate limit exceeded: free-models-per-min").scope == "free_models"
    busy = failure_of(
        429, "Provider returned error", metadata={"raw": "a is rate-limited upstream"}
    )
    assert (busy.scope, busy.message) == (
        "model",
        "Provider returned error: a is rate-limited upstream",
    )


def test_too_many_calls_at_once_is_not_a_lack_of_credit():
    metadata = {"reason": "in_flight_budget_exhausted"}
    failure = failure_of(402, "Insufficient credits", {"retry-after": "120"}, metadata=metadata)
    assert (failure.kind, failure.scope, failure.retry_after) == ("too_many_at_once", "key", 120)


def test_a_model_without_a_free_tier_is_not_waited_for():
    failure = failure_of(429, "Quota exceeded, limit: 0, model: pro. Please retry in 9s.")
    assert (failure.hopeless, failure.retry_after) == (True, None)
    assert not failure_of(429, "Limit 8000, Used 7000, Requested 2000").hopeless


def test_the_question_quoted_in_an_error_decides_nothing():
    metadata = {"flagged_input": "invalid api key, insufficient credits"}
    assert failure_of(403, "Moderation", metadata=metadata) == Failure(
        kind="blocked", message="Moderation"
    )


@pytest.mark.parametrize(
    ("headers", "words", "seconds"),
    [
        ({}, "", None),
        ({"retry-after": "soon"}, "", None),
        ({"retry-after": "inf"}, "", None),
        ({"retry-after": "0.05"}, "", 0.05),
        ({"retry-after": "2", "retry-after-ms": "1500"}, "", 1.5),
        ({"retry-after": "Tue, 05 Jan 2027 12:00:30 GMT"}, "", 30),
        ({"x-ratelimit-reset": str(int(NOON + 20) * 1000)}, "", 20),
        ({"x-ratelimit-reset": str(int(NOON - 20))}, "", 0),
        ({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "2m59.5s"}, "", 179.5),
        ({"x-ratelimit-remaining-requests": "9", "x-ratelimit-reset-requests": "9h"}, "", None),
        ({}, "please try again in 345ms.", 0.345),
        ({}, '{"retrydelay":"48s"}', 48),
        ({}, '{"quotaid":"requestsperdayperproject","retrydelay":"48s"}', 20 * HOUR),
        ({}, "free-models-per-day", 12 * HOUR),
    ],
)
def test_the_real_reset_time(headers, words, seconds):
    assert seconds_to_wait(headers, words, NOON) == pytest.approx(seconds)


def test_every_kind_reads_differently():
    failures = [Failure(kind=kind) for kind in get_args(FailureKind)]
    assert len({brief(failure) for failure in failures}) == len(failures)
    assert len({explain(failure, "groq", "ada") for failure in failures}) == len(failures)


@pytest.mark.parametrize(
    ("provider", "failure", "advice"),
    [
        ("groq", Failure(kind="bad_key"), "Replace the key with a new one from https://console"),
        ("groq", Failure(kind="no_credit"), "Add credit"),
        ("groq", Failure(kind="rate_limit", retry_after=7.2), "Try again in 8 s"),
        ("groq", Failure(kind="model_not_found"), "Choose another model"),
        ("groq", Failure(kind="context_overflow", context_limit=8192), "8,192 tokens. Shorten"),
        ("groq", Failure(kind="bad_request", message="{model}"), "for ada ({model})"),
        ("ollama", Failure(kind="unavailable"), "server is running"),
        ("custom", Failure(kind="bad_key"), "The custom server rejected the key. Replace the key."),
        ("openrouter", Failure(kind="blocked", message="data policy"), "settings/privacy"),
    ],
)
def test_advice_gives_the_fix(provider, failure, advice):
    assert advice in explain(failure, provider, "ada")


def test_a_local_server_is_told_how_to_get_a_larger_window():
    assert "OLLAMA_CONTEXT_LENGTH" in explain(Failure(kind="context_overflow"), "ollama", "ada")
