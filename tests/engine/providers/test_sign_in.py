import asyncio
import json
import sys
from functools import partial
from pathlib import Path

import pytest

from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.keys import Key
from engine.people import OPERATOR
from engine.providers.advice import explain
from engine.providers.checks import check_key
from engine.providers.exchange import RequestFailed
from engine.providers.sign_in import chatgpt, current_key, is_terminal_only, openrouter
from engine.store.opening import open_store
from tests.standins.chatgpt import ChatGptStandIn
from tests.standins.provider import Refuse


async def test_an_openrouter_code_gives_a_key_once(http, server):
    verifier, url = openrouter.begin("Council & co")
    assert url.startswith("https://openrouter.ai/auth?")
    assert "key_label=Council+%26+co" in url
    assert verifier not in url
    code = server.approve(url)
    finish = partial(openrouter.finish, http, server.base_url("openrouter"))

    assert (await finish(f" {code}\n", verifier)).startswith("sk-or-v1-")
    with pytest.raises(CouncilError, match="Start the sign-in again"):
        await finish(code, verifier)
    with pytest.raises(CouncilError, match="did not accept"):
        await finish(server.approve(url), openrouter.begin("other")[0])
    server.pages["/openrouter/v1/auth/keys"] = Refuse(503)
    with pytest.raises(CouncilError, match="not answering"):
        await finish(code, verifier)


@pytest.fixture
async def openai():
    standin = await ChatGptStandIn().start()
    yield standin
    await standin.close()


@pytest.fixture
async def records(tmp_path):
    async with open_store(EngineConfig(data_dir=tmp_path)) as store:
        yield store.records


@pytest.fixture
def sign_in(http, records, openai):
    addresses = {"base_url": openai.api_url, "issuer": openai.url}
    return partial(chatgpt.sign_in, http, records, openai.browse, **addresses)


@pytest.fixture
async def expired(sign_in, openai):
    openai.tokens = {"expires_in": 0}
    key = await sign_in()
    openai.tokens = {}
    return key


async def test_a_chatgpt_plan_answers_through_responses(sign_in, openai, ask, http, tmp_path):
    key = await sign_in()
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What?"}, image]},
    ]

    reply = await ask(key=key, messages=messages, effort="low")

    assert (reply.text, reply.failure, reply.reasoned) == ("Hello, world.", None, True)
    assert (reply.usage.total_tokens, reply.usage.reasoning_tokens) == (14, 3)
    assert openai.bodies[0]["input"][1]["content"] == [
        {"type": "input_text", "text": "What?"},
        {"type": "input_image", "image_url": "data:image/png;base64,AA=="},
    ]
    assert is_terminal_only(key)
    assert (await check_key(http, key)).state == "working"
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir() if path.is_file())
    for token in openai.access_tokens | openai.refresh_tokens:
        assert token.encode() not in stored
        assert token not in repr(key)


async def test_later_sign_ins_reuse_the_host_the_client_and_the_key(sign_in, openai, records):
    first = await sign_in()
    await sign_in()
    openai.claims = {"sub": "user-2"}
    with pytest.raises(CouncilError, match="another ChatGPT account"):
        await sign_in()
    await sign_in(new_account=True)

    asked = openai.authorizations
    new = ("dynamic_agent_client", "Council")
    clients = [(query["client_id"], query.get("agent_name_hint")) for query in asked]
    assert clients == [new, ("oaiapp_1", None), ("oaiapp_1", None), new]
    assert len({query["ext_agent_host_id"] for query in asked}) == 1
    assert [key.id for key in await records.all(OPERATOR, Key)] == [first.id]


@pytest.mark.parametrize(
    ("part", "change", "says"),
    [
        ("callback", {"error": "access_denied"}, "declined"),
        ("callback", {"client_id": "dynamic_agent_client"}, "did not register"),
        ("callback", {"code": "wrong"}, "did not complete"),
        ("claims", {"nonce": "other"}, "verified"),
        ("claims", {"aud": "oaiapp_other"}, "verified"),
        ("claims", {"iss": "https://example.com"}, "verified"),
        ("claims", {"exp": 1}, "verified"),
        ("signer", "unpublished", "verified"),
        ("tokens", {"scope": "openid email"}, "did not let Council use the plan"),
    ],
)
async def test_an_unsound_sign_in_saves_no_key(part, change, says, sign_in, openai, records):
    setattr(openai, part, change)
    with pytest.raises(CouncilError, match=says):
        await sign_in()
    assert await records.all(OPERATOR, Key) == []


async def test_a_callback_from_another_attempt_is_ignored(sign_in, openai, monkeypatch):
    monkeypatch.setattr(chatgpt, "WAIT_SECONDS", 0.2)
    openai.callback = {"state": "öther"}
    with pytest.raises(CouncilError, match="never came back"):
        await sign_in()


async def test_seats_that_start_together_renew_once(expired, http, records, openai, ask):
    keys = await asyncio.gather(*(current_key(http, records, expired) for _ in range(5)))

    assert openai.renewals == 1
    [stored] = await records.all(OPERATOR, Key)
    assert {key.secret for key in keys} == {stored.secret} != {expired.secret}
    assert await current_key(http, records, stored) is stored
    assert not (await ask(key=stored)).failure


async def test_stopping_during_a_renewal_keeps_the_sign_in(expired, http, records, openai, server):
    openai.may_answer.clear()
    renewal = asyncio.create_task(current_key(http, records, expired))
    await server.until(lambda: openai.renewals)
    renewal.cancel()
    openai.may_answer.set()
    with pytest.raises(asyncio.CancelledError):
        await renewal

    assert (await current_key(http, records, expired)).secret != expired.secret
    assert openai.renewals == 1


async def test_an_outage_keeps_the_sign_in(expired, http, records, openai):
    openai.token_status = 503
    with pytest.raises(RequestFailed, match="unavailable"):
        await current_key(http, records, expired)
    openai.token_status = 200
    assert (await current_key(http, records, expired)).secret != expired.secret


async def test_a_revoked_sign_in_says_to_sign_in_again(expired, http, records, openai, ask):
    openai.refresh_tokens.clear()
    openai.access_tokens.clear()
    with pytest.raises(RequestFailed) as raised:
        await current_key(http, records, expired)

    for failure in (raised.value.failure, (await ask(key=expired)).failure):
        assert "council keys sign-in openai" in explain(failure, "openai", "gpt")
    assert (await records.all(OPERATOR, Key))[0].state == "rejected"


async def test_only_a_completed_response_is_whole(sign_in, openai, ask):
    key = await sign_in()
    error = {"code": "subscription_sharing_usage_limit_exceeded", "message": "Limit."}
    openai.ending = {"type": "response.failed", "response": {"error": error}}
    assert "chatgpt.com/settings/usage" in explain((await ask(key=key)).failure, "openai", "gpt")

    openai.ending = {"type": "response.incomplete", "response": {}}
    assert (await ask(key=key)).finish_reason == "length"

    openai.ending = {"type": "response.in_progress"}
    assert (await ask(key=key)).failure.kind == "mid_stream"


async def test_a_whole_council_runs_on_a_plan_whose_token_expired(expired, openai, tmp_path):
    program = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("council"), "ask", "Why is the sky blue?", "--json"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        cwd=tmp_path,
        env={"COUNCIL_DATA_DIR": str(tmp_path), "OPENAI_BASE_URL": openai.api_url},
    )
    run = json.loads((await program.communicate())[0])
    assert (run["status"], run["answer"], run["cost_usd"]) == ("answered", "Hello, world.", None)
    assert openai.renewals == 1
