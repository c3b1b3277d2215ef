"""A catalogue on a real store and a loopback provider, with a clock that tests move."""

import json
from datetime import UTC, datetime

import pytest

from engine.catalog.catalog import Catalog
from engine.config import EngineConfig
from engine.keys import Key
from engine.providers.http import Http
from engine.store.opening import open_store
from tests.shared_data import shared_file
from tests.standins.provider import ScriptedProvider

REAL_LIST = "openrouter-models-2026-08-17.json"


def real_entries():
    return json.loads(shared_file(REAL_LIST).read_bytes())["data"]


class Clock:
    def __init__(self):
        self.now = datetime(2026, 8, 18, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def server():
    server = await ScriptedProvider().start()
    yield server
    await server.close()


@pytest.fixture
async def store(tmp_path):
    async with open_store(EngineConfig(data_dir=tmp_path)) as store:
        yield store


@pytest.fixture
async def new_catalog(server, store, clock):
    """Each call is a restart: an empty memory over the same store."""
    http, made = Http(frozenset()), []

    def new_catalog():
        made.append(Catalog(http, store.records, clock))
        return made[-1]

    yield new_catalog
    for catalog in made:
        await catalog.close()
    await http.close()


@pytest.fixture
def catalog(new_catalog):
    return new_catalog()


@pytest.fixture
def key_for(server):
    def key_for(provider="openrouter", secret="a-good-secret", **fields):
        return Key(provider=provider, secret=secret, base_url=server.base_url(provider), **fields)

    return key_for


@pytest.fixture
def loaded(catalog, key_for):
    """A key whose list has been asked for."""

    async def loaded(provider="openrouter", **fields):
        key = key_for(provider, **fields)
        await catalog.models(key)
        return key

    return loaded
