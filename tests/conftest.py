import pytest

from tests.databases import database_url, postgres_url  # noqa: F401
from tests.harness import Harness
from tests.standins.provider import ScriptedProvider


@pytest.fixture
async def provider():
    provider = await ScriptedProvider().start()
    yield provider
    await provider.close()


@pytest.fixture(params=["slack", "discord"])
async def chat(request):
    if request.param == "slack":
        from tests.standins.slack import SlackStandIn as StandIn
    else:
        from tests.standins.discord import DiscordStandIn as StandIn
    chat = StandIn(time_scale=0.02)
    await chat.start()
    yield chat
    await chat.close()


@pytest.fixture
async def engine(provider, tmp_path):
    """The council without any chat platform. The operator holds an OpenRouter key."""
    harness = Harness(provider, tmp_path / "data")
    yield await harness.start()
    await harness.close()


@pytest.fixture
async def bot(chat, provider, tmp_path):
    """The whole bot, on each platform in turn. It must break none of the platform's rules."""
    harness = Harness(provider, tmp_path / "data", chat)
    yield await harness.start()
    await harness.close()
    assert chat.violations == []
