import stat

import pytest

from tests.bot.terminal import KEY


@pytest.fixture(autouse=True)
async def _one_saved_key(terminal):
    await terminal.ok("keys", "add", "openrouter", "--label", "precious", stdin=KEY)


async def holds_the_key(terminal):
    return "precious" in (await terminal.ok("keys", "list")).out


async def test_a_missing_or_wrong_master_key_stops_the_start_and_changes_nothing(terminal):
    path = terminal.data / "master.key"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    right = path.read_text()
    path.unlink()
    missing = await terminal("keys", "list")
    assert missing.code == 1 and "master key is missing" in missing.err and not path.exists()
    terminal.export(COUNCIL_SECRET_KEY="not-the-one-that-was-used")
    wrong = await terminal("keys", "list")
    assert wrong.code == 1 and "COUNCIL_SECRET_KEY" in wrong.err and "not-the-one" not in wrong.err
    terminal.export(COUNCIL_SECRET_KEY=right)
    assert await holds_the_key(terminal)


async def test_a_backup_brings_back_what_was_lost(terminal):
    backup = await terminal.ok("backup")
    assert "master.key" in backup.err
    await terminal.ok("keys", "clear", "--yes")
    assert "--overwrite" in (await terminal("restore", backup.out.strip())).err
    await terminal.ok("restore", backup.out.strip(), "--overwrite")
    assert await holds_the_key(terminal)


async def test_rotating_the_master_key_loses_nothing(terminal):
    path = terminal.data / "master.key"
    first = path.read_text()
    await terminal.ok("keys", "rotate-master")
    assert path.read_text() != first
    terminal.export(COUNCIL_SECRET_KEY=path.read_text())
    terminal.export(COUNCIL_SECRET_KEY=(await terminal.ok("keys", "rotate-master")).out)
    assert await holds_the_key(terminal)


async def test_an_installation_moves_to_postgresql(terminal, postgres_url):
    result = await terminal.ok("copy-database", stdin=postgres_url)
    assert "verified" in result.out and postgres_url not in result.out
    terminal.export(COUNCIL_DATABASE_URL=postgres_url)
    assert await holds_the_key(terminal)
