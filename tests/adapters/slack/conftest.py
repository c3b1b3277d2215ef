import pytest

from engine.config import EngineConfig
from engine.store.opening import open_store
from tests.adapters.slack.harness import started
from tests.standins.slack import SlackStandIn


@pytest.fixture
async def slack():
    stand_in = SlackStandIn(time_scale=0.02)
    await stand_in.start()
    yield stand_in
    await stand_in.close()
    assert stand_in.violations == []


@pytest.fixture
async def records(tmp_path):
    async with open_store(EngineConfig(data_dir=tmp_path)) as store:
        yield store.records


@pytest.fixture
async def rig(slack, records):
    async with started(slack, records) as running:
        yield running


@pytest.fixture
def ada(slack):
    return slack.person("ada")
