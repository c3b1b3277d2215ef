import pytest

from tests.bot.terminal import Terminal, logs_restored


@pytest.fixture(autouse=True)
def _logs():
    with logs_restored():
        yield


@pytest.fixture
async def terminal(provider, tmp_path, monkeypatch, capsys):
    terminal = Terminal(provider, tmp_path, monkeypatch, capsys)
    yield terminal
    await terminal.close()
