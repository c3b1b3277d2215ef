"""Keeping lists, searching them and replacing what they lose."""

import asyncio
import subprocess
import sys

import pytest

from engine.catalog.shelf import ACCOUNT, StoredList
from engine.keys import Key
from tests.standins.provider import Refuse, openrouter_model

DAY = 86_400


def suspends(coroutine):
    try:
        coroutine.send(None)
    except StopIteration:
        return False
    coroutine.close()
    return True


async def test_a_burst_of_members_shares_one_openrouter_load(server, catalog, key_for):
    keys = [key_for(secret=f"member-{n}") for n in range(50)]
    await asyncio.gather(*(catalog.models(key) for key in keys))

    assert len(server.lookups) == 1
    assert not suspends(catalog.warm(keys))


async def test_a_restart_reads_the_store(server, new_catalog, loaded):
    key = await loaded()
    restarted = new_catalog()
    listing = await restarted.models(key)

    assert listing.models[0].id == "alder/ada-max"
    assert len(server.lookups) == 1


async def test_an_old_list_serves_while_it_is_renewed(server, catalog, loaded, clock):
    key = await loaded()
    server.models["openrouter"].append(openrouter_model("acme/new"))
    clock.now += DAY

    assert not suspends(catalog.warm([key]))
    assert catalog.info(key, "alder/ada").quality == 52
    await server.until(lambda: catalog.search(key, "acme"))


async def test_a_silent_server_holds_a_question_only_briefly(catalog, monkeypatch):
    monkeypatch.setattr("engine.catalog.catalog.WARM_SECONDS", 0.01)
    connections = []
    silent = await asyncio.start_server(lambda _, out: connections.append(out), "127.0.0.1", 0)
    key = Key(provider="gemini", base_url=f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}")

    await catalog.warm([key])
    assert not suspends(catalog.warm([key]))
    assert catalog.info(key, "gemini-3.8-flash").context
    await catalog.close()
    silent.close()
    for connection in connections:
        connection.close()


@pytest.mark.parametrize(
    "answer", [Refuse(503), Refuse(200, "<html>"), {"data": []}, {"error": "?"}, {"data": 1}, 3]
)
async def test_a_failed_load_says_so_and_keeps_the_last_list(server, catalog, loaded, answer):
    key = await loaded()
    good = (await catalog.models(key)).models
    server.pages["/openrouter/v1/models"] = answer

    listing = await catalog.models(key, refresh=True)
    assert "OpenRouter did not load" in listing.error
    assert listing.models == good
    assert not catalog.is_retired(key, "alder/ada")

    del server.pages["/openrouter/v1/models"]
    assert (await catalog.models(key, refresh=True)).error == ""


async def test_a_failed_load_rests_and_retires_nothing(server, catalog, loaded, clock):
    server.models["openai"] = Refuse(500)
    key = await loaded("openai")

    assert (await catalog.models(key)).error
    assert len(server.lookups) == 1
    assert not catalog.is_retired(key, "any-model")
    assert catalog.search(key, "terra")[0].id == "gpt-6.1-terra"
    clock.now += 61
    await catalog.models(key)
    assert len(server.lookups) == 2


async def test_private_models_show_only_to_their_key(server, catalog, new_catalog, loaded, store):
    server.models["openai"].append({"id": "ft:gpt-6-luna:acme:merger"})
    mine = await loaded("openai", secret="mine")
    server.models["openai"].pop()
    theirs = await loaded("openai", secret="theirs")

    for each in (catalog, new_catalog()):
        await each.models(mine), await each.models(theirs)
        assert each.search(mine, "merger")
        assert not each.search(theirs, "merger")

    await catalog.forget(mine)
    assert "merger" not in repr(await store.records.all(ACCOUNT, StoredList))


async def test_typing_the_operators_address_does_not_show_its_list(catalog, loaded, key_for):
    await loaded("custom", secret="")
    listing = await catalog.models(key_for("custom", secret="", public_only=True))

    assert listing.error
    assert not listing.models


async def test_search_ignores_case_order_and_punctuation(catalog, loaded):
    key = await loaded()

    def found(text, limit=25):
        return [model.id for model in catalog.search(key, text, limit)]

    assert found("MAX  Ada") == ["alder/ada-max", "alder/ada-max:batch"]
    assert found("gemini 3-1") == ["google/gemini-3.1-flash-lite"]
    assert found("alder/ada", 2) == ["alder/ada", "alder/ada-max"]
    assert len(found("", 7)) == 7
    assert found("nothing like it (") == []


async def test_retired_means_gone_or_past_its_date(catalog, loaded):
    key = await loaded()

    assert catalog.is_retired(key, "cedar/cyd-old")
    assert catalog.is_retired(key, "alder/ada:free")
    for model in ("alder/ada", "alder/ada:nitro", "@preset/mine"):
        assert not catalog.is_retired(key, model)


async def test_a_replacement_is_near_in_price_and_never_paid_for_free(
    server, catalog, new_catalog, loaded
):
    key = await loaded()
    gone = ("alder/ada-mini", "alder/ada-max", "fir/fay:free")
    entries = [entry for entry in server.models["openrouter"] if entry["id"] not in gone]
    server.models["openrouter"] = [*entries, openrouter_model("alder/ada-2-max", (5, 25), 64)]
    await catalog.models(key, refresh=True)
    restarted = new_catalog()
    await restarted.warm([key])

    assert restarted.replacement(key, "alder/ada-max").id == "alder/ada-2-max"
    assert 0 < restarted.replacement(key, "alder/ada-mini").price.output <= 1
    assert restarted.replacement(key, "fir/fay:free").id == "gum/gus:free"

    server.models["openrouter"] = [entry for entry in entries if ":free" not in entry["id"]]
    await restarted.models(key, refresh=True)
    assert restarted.replacement(key, "fir/fay:free") is None


def test_the_price_library_is_not_imported_at_start():
    script = "import sys, engine.planner; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
