import sys

import pytest

from bot.main import COMMANDS
from tests.bot.terminal import KEY, outcome


async def test_help_lists_every_command_without_loading_the_engine(terminal):
    program = (sys.executable, "-X", "importtime", "-m", "bot")
    result = await outcome(await terminal.spawn("--help", program=program))
    assert result.code == 0 and all(f" {name} " in result.out for name in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"pydantic", "sqlalchemy", "httpx", "aiohttp", "bot.commands"}


@pytest.mark.parametrize("name", COMMANDS)
async def test_each_command_explains_itself(terminal, name):
    assert f"council {name}" in (await terminal.ok(name, "--help")).out


async def test_wrong_usage_points_to_help(terminal):
    result = await terminal("asc")
    assert (result.code, result.out) == (2, "") and "--help" in result.err


async def test_a_key_given_as_an_argument_is_not_repeated_or_used(terminal, provider):
    result = await terminal("keys", "add", "openrouter", KEY)
    assert result.code == 2 and "rotate" in result.err
    assert KEY not in result.err and not provider.lookups


async def test_without_a_token_or_a_terminal_it_says_what_to_set(terminal):
    result = await terminal()
    assert result.code == 1 and "DISCORD_TOKEN" in result.err and "SLACK_BOT_TOKEN" in result.err


async def test_a_malformed_setting_is_one_line(terminal):
    terminal.export(COUNCIL_MAX_RUNNING="many")
    result = await terminal("keys", "list")
    assert (result.code, result.err) == (1, "COUNCIL_MAX_RUNNING should be a valid integer.\n")
