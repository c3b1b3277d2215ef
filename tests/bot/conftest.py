import pytest

from tests.bot.terminal import Terminal, logs_restored
from tests.databases import postgres_url  # noqa: F401
from tests.standins.provider import ScriptedProvider


@pytest.fixture(autouse=True)
def _logs():
    with logs_restored():
        yield


@pytest.fixture
async def provider():
    provider = await ScriptedProvider().start()
    yield provider
    await provider.close()


@pytest.fixture
async def terminal(provider, tmp_path, monkeypatch, capsys):
    terminal = Terminal(provider, tmp_path, monkeypatch, capsys)
    yield terminal
    await terminal.close()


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
