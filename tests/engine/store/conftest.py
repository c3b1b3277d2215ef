import pytest
import stamina

from engine.config import EngineConfig
from engine.store.opening import open_store
from tests.databases import database_url, postgres_url  # noqa: F401


@pytest.fixture
def config(tmp_path, database_url):  # noqa: F811
    return EngineConfig(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
async def store(config):
    async with open_store(config) as store:
        yield store


@pytest.fixture
def sqlite_config(tmp_path):
    return EngineConfig(data_dir=tmp_path / "data")


@pytest.fixture
async def sqlite_store(sqlite_config):
    async with open_store(sqlite_config) as store:
        yield store


@pytest.fixture
def impatient():
    """Gives up on an outage after two tries, with no pause."""
    with stamina.set_testing(True, attempts=2):
        yield
