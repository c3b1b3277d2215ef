"""What each provider's list becomes."""

import json
from decimal import Decimal

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from engine.catalog.known import known_models
from engine.catalog.models import Price
from engine.keys import Key
from engine.providers.table import PROVIDERS
from tests.engine.catalog.fixtures import real_entries
from tests.shared_data import shared_file
from tests.standins.provider import Refuse, openrouter_model
from tests.standins.provider.catalogue import hosts_of


def price(input_price, output_price):
    return Price(input=Decimal(input_price), output=Decimal(output_price))


async def ids(catalog, key):
    return {model.id for model in (await catalog.models(key)).models}


async def test_the_real_openrouter_list_is_read_whole(server, catalog, loaded):
    server.models["openrouter"] = entries = real_entries()
    key = await loaded()

    assert await ids(catalog, key) == {entry["id"] for entry in entries}
    oss = catalog.info(key, "openai/gpt-oss-120b")
    assert (oss.price, oss.context, oss.quality) == (price("0.03", "0.17"), 131_072, 24.1)
    assert (oss.efforts, oss.sees_images) == (("low", "medium", "high"), False)
    assert catalog.info(key, "openrouter/auto").price is None
    assert not catalog.info(key, "openai/gpt-5.1").reasons_by_default
    free = [model.id for model in catalog.free_models(key)]
    assert free[0] == "z-ai/glm-5.2:free"
    assert all(name.endswith(":free") and "safety" not in name for name in free)


async def test_gemini_ids_lose_their_prefix_and_gain_known_facts(server, catalog, loaded):
    others = ("gemini-3.8-flash-tts", "imagen-4.0", "veo-3", "gemini-3.1-flash-image", "aqa")
    server.models["gemini"] += [{"id": f"models/{name}"} for name in (*others, "gemini-9")]
    key = await loaded("gemini")

    assert await ids(catalog, key) - set(known_models("gemini")) == {"gemini-9"}
    assert catalog.info(key, "gemini-3.1-flash-lite").price == price("0.25", "1.5")
    assert not catalog.is_retired(key, "models/gemini-3.8-flash")


@pytest.mark.parametrize("model", ["gemini-9", "never-listed"])
async def test_nothing_is_invented_for_an_unknown_model(server, catalog, loaded, model):
    server.models["gemini"].append({"id": "models/gemini-9"})
    key = await loaded("gemini")

    info = catalog.info(key, model)
    assert (info.price, info.context, info.max_output, info.reasons, info.quality) == (None,) * 5
    assert await catalog.price(key, model) is None


async def test_a_published_price_fills_in_after_a_call(catalog, loaded):
    key = await loaded("openai")

    assert catalog.info(key, "gpt-4o").price is None
    assert await catalog.price(key, "gpt-4o") == price("2.5", "10")


async def test_anthropic_is_read_page_by_page(catalog):
    names = ["claude-sonnet-5-6", "claude-haiku-4-5-20251001", "claude-new"]

    async def page(request):
        after = request.query.get("after_id")
        name = names[names.index(after) + 1 if after else 0]
        data = [{"id": name, "max_input_tokens": 300_000, "max_tokens": 0}]
        return web.json_response({"data": data, "has_more": name != names[-1], "last_id": name})

    app = web.Application()
    app.router.add_get("/v1/models", page)
    async with TestServer(app) as paged:
        key = Key(provider="anthropic", base_url=str(paged.make_url("/v1")), secret="secret")
        assert await ids(catalog, key) == set(names)

    haiku = catalog.info(key, "claude-haiku-4-5")
    assert (haiku.id, haiku.context, haiku.max_output) == ("claude-haiku-4-5", 300_000, None)
    assert haiku.price == price("1", "5")


async def test_groq_and_xai_state_their_own_prices(server, catalog, loaded):
    server.models["groq"] += [
        {"id": "acme/new", "pricing": {"prompt": "0.0000002", "completion": "0.0000009"}},
        {"id": "acme/off", "active": False},
    ]
    ticks = {"prompt_text_token_price": 15_000, "completion_text_token_price": 30_000}
    server.models["xai"] = [{"id": "grok-4.3", "aliases": ["grok-latest"], **ticks}]
    groq, xai = await loaded("groq"), await loaded("xai")

    assert await ids(catalog, groq) == {*known_models("groq"), "acme/new"}
    assert catalog.info(groq, "acme/new").price == price("0.2", "0.9")
    assert catalog.info(xai, "grok-latest").price == price("1.5", "3")


async def test_mistral_twins_count_once(server, catalog, loaded):
    chat = {"capabilities": {"completion_chat": True, "vision": False}}
    server.models["mistral"] = [
        {"id": "mistral-small-2603", "aliases": ["mistral-small-latest"], **chat},
        {"id": "mistral-small-latest", "aliases": ["mistral-small-2603"], **chat},
        {"id": "old", "deprecation": "2026-05-31T12:00:00Z", **chat},
        {"id": "voxtral", "capabilities": {"completion_chat": False}},
    ]
    key = await loaded("mistral")

    models = (await catalog.models(key)).models
    assert len(models) == 3
    assert [m.id for m in models if m.is_seatable(catalog.today())] == ["mistral-small-latest"]
    assert catalog.info(key, "mistral-small-2603").sees_images is False
    assert catalog.is_retired(key, "old")


async def test_malformed_entries_do_not_cost_the_list(server, catalog, loaded):
    server.models["openrouter"] = [
        *(None, 7, "text", {}, {"id": 5}, {"id": ""}, {"id": "a\nb"}, {"id": "x", "reasoning": 1}),
        openrouter_model("acme/good"),
        openrouter_model("acme/odd", pricing={"prompt": "NaN", "completion": "x"}),
    ]
    key = await loaded()

    assert await ids(catalog, key) == {"acme/good", "acme/odd"}
    assert catalog.info(key, "acme/odd").price is None


async def test_free_tier_calls_cost_nothing_except_on_openrouter(catalog, loaded):
    gemini, router = await loaded("gemini", free_tier=True), await loaded(free_tier=True)

    assert catalog.info(gemini, "gemini-3.8-flash").is_free
    assert not catalog.info(await loaded("gemini"), "gemini-3.8-flash").is_free
    assert not catalog.info(router, "alder/ada").is_free
    assert catalog.info(router, "acme/unlisted:free").is_free


async def test_a_chatgpt_plan_has_its_own_list_and_no_price(server, catalog, loaded):
    paid = await loaded("openai")
    offered = {"slug": "gpt-6.2-sol", "visibility": "list"}
    server.pages["/openai/v1/models"] = {"models": [offered, {"slug": "x", "visibility": "hide"}]}
    key = await loaded("openai", method="chatgpt", grant={"expires_at": "99999999999"})

    assert await ids(catalog, key) == {"gpt-6.2-sol"}
    assert await catalog.price(key, "gpt-6.2-sol") is None
    assert await catalog.price(paid, "gpt-6.2-sol") == price("2", "10")


def test_every_default_model_is_known():
    for provider in PROVIDERS.values():
        if provider.default_model:
            assert provider.default_model in known_models(provider.id)


async def test_lm_studio_gives_the_loaded_window_and_keeps_it_fresh(server, catalog, loaded, clock):
    instance = {"id": "ada", "config": {"context_length": 4096}}
    server.pages["/lmstudio/api/v1/models"] = {
        "models": [
            {"key": "ada", "max_context_length": 131_072, "loaded_instances": [instance]},
            {"key": "bob", "max_context_length": 131_072, "loaded_instances": []},
            {"key": "cyd", "type": "embedding"},
        ]
    }
    key = await loaded("lmstudio")
    assert await ids(catalog, key) == {"ada", "bob", "jun"}
    assert (catalog.info(key, "ada").context, catalog.info(key, "bob").context) == (4096, None)
    assert catalog.info(key, "bob").is_free

    instance["config"]["context_length"] = 32_768
    clock.now += 11
    await catalog.warm([key])
    assert catalog.info(key, "ada").context == 32_768


async def test_ollama_is_made_to_load_a_model_to_tell_its_window(server, catalog, loaded):
    server.models["ollama"] = [{"id": "ada:latest"}, {"id": "big:120b-cloud"}]
    key = await loaded("ollama")
    assert catalog.info(key, "ada").context is None
    assert catalog.info(key, "big:120b-cloud").price is None

    server.pages["/ollama/api/ps"] = {"models": [{"name": "ada:latest", "context_length": 4096}]}
    assert await catalog.loaded_context(key, "ada", 5) == 4096
    assert await catalog.loaded_context(key, "ada", 5) == 4096
    assert [path for path, _ in server.lookups].count("/ollama/api/generate") == 1


@pytest.mark.parametrize("props", [{"default_generation_settings": {"n_ctx": 4096}}, Refuse(404)])
async def test_llama_cpp_runs_its_one_model_under_any_name(server, catalog, loaded, props):
    meta = {"n_ctx_train": 8192} | ({"n_ctx": 4096} if isinstance(props, Refuse) else {})
    server.models["custom"] = [{"id": "/live/model.gguf", "owned_by": "llamacpp", "meta": meta}]
    server.pages["/custom/props"] = props
    key = await loaded("custom")

    info = catalog.info(key, "anything")
    assert (info.id, info.context, info.is_free) == ("anything", 4096, True)
    assert not catalog.is_retired(key, "anything")


async def test_another_server_on_this_machine_may_be_a_paid_proxy(catalog, loaded):
    assert catalog.info(await loaded("custom"), "ada").price is None


async def test_weak_hosts_set_no_limit_unless_pinned(server, catalog, new_catalog, loaded):
    north, south, tiny = hosts_of(openrouter_model("alder/ada"))
    dear = {"prompt": "0.000002", "completion": "0.000009"}
    hosts = [
        north,
        south | {"tag": "south/fp8", "context_length": 180_000, "pricing": dear},
        tiny,
        north | {"tag": "short", "max_completion_tokens": 4096},
        north | {"tag": "down", "context_length": 160_000, "status": -3},
    ]
    server.pages["/openrouter/v1/models/alder/ada/endpoints"] = {"data": {"endpoints": hosts}}
    key = await loaded()
    assert len(await catalog.load_hosts(key, "alder/ada")) == 5

    restarted = new_catalog()
    await restarted.warm([key])
    info = restarted.info(key, "alder/ada")
    assert (info.context, info.max_output) == (180_000, 50_000)
    assert restarted.info(key, "alder/ada", "tinyhost").context == 8000
    assert restarted.info(key, "alder/ada", "south").price == price("2", "9")

    server.pages["/openrouter/v1/models/alder/ada/endpoints"] = Refuse(500)
    assert len(await restarted.load_hosts(key, "alder/ada")) == 5


async def test_real_hosts_are_read(server, catalog, loaded):
    body = json.loads(shared_file("openrouter-endpoints-glm-5.3-flash.json").read_bytes())
    server.pages["/openrouter/v1/models/z-ai/glm-5.3-flash/endpoints"] = body
    key = await loaded()

    assert len(await catalog.load_hosts(key, "z-ai/glm-5.3-flash")) == 5
    pinned = catalog.info(key, "z-ai/glm-5.3-flash", "open-inference/fp4")
    assert (pinned.max_output, pinned.price) == (943_718, price("0.048", "0.16"))
