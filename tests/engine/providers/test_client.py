import asyncio
from decimal import Decimal

import pytest

from engine.providers.client import CROWD, ModelClient
from engine.providers.exchange import Request, Source
from engine.providers.table import PROVIDERS
from tests.standins.provider import Raw, Refuse, Say

USAGE = {"stream_options": {"include_usage": True}}
EFFORT = {"reasoning_effort": "high"}
CAP, NEW_CAP = {"max_tokens": 4096}, {"max_completion_tokens": 4096}
SHAPES = {
    "openrouter": CAP | {"reasoning": {"effort": "high"}},
    "gemini": CAP | USAGE | EFFORT,
    "deepseek": CAP | USAGE | EFFORT,
    "groq": NEW_CAP | EFFORT,
    "openai": NEW_CAP | USAGE | EFFORT,
    "anthropic": CAP | USAGE,
    "xai": CAP | USAGE | EFFORT,
    "mistral": CAP | EFFORT,
    "cerebras": NEW_CAP | EFFORT,
    "sakana": CAP | USAGE | EFFORT,
    "lmstudio": CAP | USAGE | EFFORT,
    "ollama": CAP | USAGE | EFFORT,
    "custom": CAP | USAGE | EFFORT,
}


def refuse(status, message, **more):
    return Refuse(status, {"error": {"message": message, **more}})


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_each_provider_gets_its_own_request_shape(provider, ask, server):
    reply = await ask(provider, "ada~tokens=2", effort="high")

    assert (reply.text, reply.failure, reply.usage.output_tokens) == ("ada0000 ada0001 ", None, 2)
    [call] = server.calls
    assert call.headers["Authorization"] == "Bearer a-good-secret"
    assert "x-api-key" not in call.headers
    messages = [{"role": "user", "content": "Why?"}]
    basics = {"model": "ada~tokens=2", "messages": messages, "stream": True}
    assert call.body == basics | SHAPES[provider]


async def test_nothing_optional_is_sent_unasked(ask, server):
    await ask()
    assert set(server.calls[0].body) == {"model", "messages", "stream", "max_tokens"}


async def test_deepseek_stops_thinking_by_its_own_switch(ask, server):
    await ask("deepseek", effort="none")
    assert server.calls[0].body["thinking"] == {"type": "disabled"}
    assert "reasoning_effort" not in server.calls[0].body


async def test_openrouter_pins_searches_and_reports(ask, server):
    page = ("https://example.com/a", "A")
    server.script("ada", Say("Yes.", sources=(page, page, ("javascript:x", "B"))))

    reply = await ask(host="southhost", no_retention=True, web_search=True)

    body = server.calls[0].body
    assert body["provider"] == {
        "order": ["southhost"],
        "allow_fallbacks": False,
        "zdr": True,
        "data_collection": "deny",
    }
    assert body["plugins"] == [{"id": "web"}]
    assert reply.sources == [Source(url=page[0], title="A")]
    assert (reply.model, reply.host, reply.usage.cost) == ("ada", "Southhost", Decimal("0.000013"))


async def test_no_retention_is_never_dropped_to_get_an_answer(ask, server):
    server.script("ada", refuse(400, "Unsupported parameter: provider.zdr"), "")
    assert (await ask(no_retention=True)).failure.kind == "bad_request"
    assert len(server.calls) == 1


@pytest.mark.parametrize("fault", ["cut=2", "error=2"])
async def test_a_broken_stream_keeps_its_text_and_is_not_repeated(fault, ask, server):
    reply = await ask(model=f"ada~{fault}")
    assert (reply.text, reply.failure.kind) == ("ada0000 ada0001 ", "mid_stream")
    assert len(server.calls) == 1


@pytest.mark.parametrize("status", [401, 402, 404, 429, 503])
async def test_what_no_change_cures_is_not_retried(status, ask, server):
    assert (await ask(model=f"ada~status={status}")).failure
    assert len(server.calls) == 1


async def test_a_web_page_under_200_points_at_the_base_url(ask, server):
    server.script("ada", Raw(b"<html>\n<body>Welcome</body>\n</html>"))
    assert "base URL" in (await ask("custom")).failure.message


async def test_cancelling_closes_the_connection(ask, server):
    server.hold("ada", after=1)
    call = asyncio.create_task(ask())
    await server.until(lambda: server.calls and server.calls[0].words)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await server.until(lambda: not server.open_calls)
    assert server.calls[0].words == 1


async def test_there_is_no_limit_on_open_calls(ask, server):
    server.hold("ada")
    calls = asyncio.gather(*(ask(model="ada~tokens=1") for _ in range(130)))
    await server.until(lambda: len(server.open_calls) == 130)
    server.release("ada")
    assert {reply.text for reply in await calls} == {"ada0000 "}


async def test_a_refused_parameter_is_dropped_and_remembered(ask, server):
    def picky(call):
        if call.body.get("reasoning_effort") == "max":
            return refuse(400, "`reasoning_effort` does not support 'max' with this model.")
        if "stream_options" in call.body:
            detail = [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}]
            return Refuse(422, {"object": "error", "message": {"detail": detail}})
        return ""

    server.script("ada", picky)
    assert not (await ask("custom", effort="max")).failure
    assert not (await ask("custom", effort="max")).failure
    assert len(server.calls) == 3 + 1
    await ask("custom", effort="low")
    assert server.calls[-1].body["reasoning_effort"] == "low"


async def test_a_refused_cap_field_is_renamed_and_never_dropped(ask, server):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server.script("ada", refuse(400, message), "")
    assert not (await ask("custom")).failure
    assert server.calls[1].body["max_completion_tokens"] == 4096
    assert "max_tokens" not in server.calls[1].body


async def test_a_server_that_refuses_everything_is_left_after_a_few_tries(ask, server):
    everything = "unsupported: max_tokens max_completion_tokens stream_options reasoning 1000"
    server.script("ada", refuse(400, everything))
    assert (await ask("custom", effort="low")).failure.kind == "bad_request"
    assert len(server.calls) <= 6


async def test_instructions_move_to_the_question_for_a_model_without_a_system_role(ask, server):
    server.script("ada", refuse(400, "Developer instruction is not enabled for gemma"), "")
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    assert not (await ask("gemini", messages=messages)).failure
    assert server.calls[1].body["messages"] == [{"role": "user", "content": "Be brief.\n\nWhy?"}]


def too_large(requested):
    message = f"Request too large on tokens per minute (TPM): Limit 8000, Requested {requested}"
    return refuse(413, message, code="rate_limit_exceeded")


def affords(tokens):
    return refuse(402, f"More credits, or fewer max_tokens. You can only afford {tokens}.")


@pytest.mark.parametrize(
    ("refusal", "room"),
    [
        (too_large(32979), 8000 - 979),
        (affords(3000), 3000),
        (refuse(400, "max_tokens: 32000 > 8192, the maximum for claude-3-20250514"), 8192),
        (refuse(400, "Invalid max_tokens value, the valid range is [1, 8192]."), 8192),
        (refuse(400, "maximum context length is 9000 tokens. But you requested 33000"), 8000),
    ],
)
async def test_a_cap_that_cannot_pass_is_lowered_once(refusal, room, ask, server):
    server.script("ada", refusal, "")
    assert not (await ask(max_tokens=32000)).failure
    assert room * 0.9 < server.calls[1].body["max_tokens"] <= room

    server.script("ada", refusal)
    assert (await ask(max_tokens=32000)).failure
    assert len(server.calls) == 2 + 2


async def test_a_balance_that_buys_nothing_useful_is_low_credit(ask, server):
    server.script("ada", affords(40), "")
    assert (await ask()).failure.kind == "no_credit"


async def test_a_prompt_too_large_by_itself_names_the_limit_to_trim_to(ask, server):
    server.script("ada", too_large(4096 + 9000), "")
    failure = (await ask("groq")).failure
    assert (failure.kind, failure.hopeless, failure.context_limit) == ("rate_limit", True, 8000)


async def test_gemini_is_not_waited_for_when_the_prompt_exceeds_its_quota(ask, server):
    message = "Quota exceeded for metric: input_token_count, limit: 1000. Please retry in 48s."
    server.script("ada", refuse(429, message))
    assert (await ask("gemini")).failure.retry_after == 48
    long = await ask("gemini", messages=[{"role": "user", "content": "word " * 2000}])
    assert (long.failure.hopeless, long.failure.retry_after) == (True, None)


async def test_text_that_cannot_be_encoded_is_a_failure_and_no_crash(ask):
    reply = await ask(messages=[{"role": "user", "content": "\ud83d"}])
    assert reply.failure.kind == "bad_request"


async def test_a_crowd_of_streams_is_read_in_larger_pieces_and_loses_nothing(http, key_for, server):
    client, key = ModelClient(http), key_for()
    request = Request(
        model="ada~tokens=30~tps=300", messages=[{"role": "user", "content": "Why?"}], max_tokens=99
    )
    heard = [[] for _ in range(2 * CROWD)]
    server.hold("ada", after=4)
    calls = [asyncio.create_task(client.complete(key, request, own.append)) for own in heard]
    await server.until(lambda: all("ada0003" in "".join(own) for own in heard[1:]))
    calls[0].cancel()
    server.release("ada")
    replies = await asyncio.gather(*calls[1:])

    whole = "".join(f"ada{n:04d} " for n in range(30))
    assert {(reply.text, reply.failure) for reply in replies} == {(whole, None)}
    assert {"".join(own) for own in heard[1:]} == {whole}
    assert sum(map(len, heard)) < len(heard) * 15
    # The connections that were paused serve the next calls.
    again = await asyncio.gather(*(client.complete(key, request, own.append) for own in heard))
    assert {reply.text for reply in again} == {whole}
