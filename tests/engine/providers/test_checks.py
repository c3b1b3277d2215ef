import pytest

from engine.errors import CouncilError
from engine.providers import http as http_module
from engine.providers.checks import KeyCheck, check_key, clean_pasted, prefix_warning
from engine.providers.table import PROVIDERS, provider_named
from tests.standins.provider import Refuse


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_each_provider_tells_a_good_key_from_a_bad_one(provider, http, key_for, server):
    assert (await check_key(http, key_for(provider))).state == "working"
    refused = await check_key(http, key_for(provider, "a-bad-secret"))
    assert refused.state == "rejected"
    assert "Replace the key" in refused.reason
    assert "a-bad-secret" not in refused.reason
    assert server.calls == []


@pytest.mark.parametrize(
    ("path", "answer", "state"),
    [
        ("openrouter/v1/key", Refuse(503), "unchecked"),
        ("openrouter/v1/key", Refuse(429), "unchecked"),
        ("openrouter/v1/key", Refuse(200, "<html>"), "unchecked"),
        ("openrouter/v1/key", {"data": {"is_management_key": True}}, "rejected"),
        ("openai/v1/models", Refuse(403, {"error": "Missing scopes: model.read"}), "unchecked"),
        ("gemini/v1/models", Refuse(403), "rejected"),
        ("xai/v1/api-key", {"api_key_disabled": True}, "rejected"),
        ("xai/v1/api-key", {"team_blocked": True}, "working"),
        ("deepseek/v1/models", Refuse(402), "working"),
        ("lmstudio/v1/models", {"error": "Unexpected endpoint"}, "rejected"),
        ("custom/v1/models", {"data": []}, "unchecked"),
    ],
)
async def test_could_not_check_is_not_invalid(path, answer, state, http, key_for, server):
    server.pages[f"/{path}"] = answer
    check = await check_key(http, key_for(path.split("/")[0]))
    assert check.state == state
    assert check.reason


async def test_a_slow_check_leaves_the_key_unchecked(http, key_for, monkeypatch):
    monkeypatch.setattr(http_module, "WHOLE_REPLY_SECONDS", 0)
    assert (await check_key(http, key_for())).state == "unchecked"


async def test_openrouter_says_whether_a_key_is_free_tier(http, key_for):
    assert (await check_key(http, key_for(secret="free"))).free_tier is True
    assert (await check_key(http, key_for())).free_tier is False
    assert (await check_key(http, key_for("gemini"))).free_tier is None


async def test_a_new_ollama_needs_no_key_and_loads_no_model(http, key_for, server):
    server.models["ollama"] = None
    assert await check_key(http, key_for("ollama", "")) == KeyCheck("working")
    assert server.lookups == [("/ollama/v1/models", "")]


@pytest.mark.parametrize(
    "pasted",
    [
        " k-1=\r\n",
        '"k-1="',
        "“k-1=”",
        "`k-1=`",
        "\ufeffk-\u200b1=\xa0",
        "Bearer k-1=",
        "XAI_API_KEY='k-1='",
    ],
)
def test_what_comes_with_a_paste_is_removed(pasted):
    assert clean_pasted(pasted) == "k-1="


def test_an_unusual_prefix_only_warns():
    assert prefix_warning("gemini", "AQ.abc") == prefix_warning("gemini", "AIzaabc") == ""
    assert prefix_warning("mistral", "abc") == prefix_warning("custom", "sk-or-v1-abc") == ""
    assert "usually start with" in prefix_warning("gemini", "new-abc")
    assert "usually start with" in prefix_warning("groq", "sk-abc")


@pytest.mark.parametrize(
    ("secret", "owner"),
    [("sk-ant-abc", "Anthropic"), ("sk-proj-abc", "OpenAI"), ("xoxb-1", "Slack")],
)
def test_another_companys_key_is_caught(secret, owner):
    with pytest.raises(CouncilError, match=owner):
        prefix_warning("deepseek", secret)


def test_an_unknown_provider_lists_the_known_ones():
    assert provider_named("LM Studio").id == "lmstudio"
    with pytest.raises(CouncilError, match=r"openrouter, gemini, .* ollama, custom"):
        provider_named("nope")


async def test_a_gateway_without_the_providers_own_check_can_still_refuse_a_key(
    http, key_for, server
):
    server.pages["/xai/v1/api-key"] = Refuse(404)
    assert (await check_key(http, key_for("xai"))).state == "unchecked"
    assert (await check_key(http, key_for("xai", "a-bad-secret"))).state == "rejected"
