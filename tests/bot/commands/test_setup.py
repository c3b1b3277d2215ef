import signal
import stat
from dataclasses import replace

import pytest

from adapters.slack.manifest import manifest_link
from bot.commands import setup
from engine.providers.table import PROVIDERS
from tests.bot.terminal import KEY, QUESTION

ADDRESSES = ("SLACK_API_URL", "DISCORD_API_URL", "DISCORD_GATEWAY_URL")


@pytest.fixture(autouse=True)
def _hosted(terminal):
    """Keeps setup from looking for servers on the machine that runs the tests."""
    terminal.export(COUNCIL_MODE="hosted")


async def test_council_alone_leads_from_nothing_to_an_answer_in_chat(terminal, chat):
    tokens = {name: value for name, value in chat.env.items() if name.endswith("_TOKEN")}
    terminal.export(**{name: value for name, value in chat.env.items() if name in ADDRESSES})
    path = terminal.folder / ".env"
    path.write_text("# mine\nCOUNCIL_RETENTION_DAYS=30")
    screen = await terminal.on_screen()
    for secret, verdict in ((KEY + "bad", "openrouter.ai"), (KEY, "Saved OpenRouter")):
        await screen.answers("which provider?", "openrouter")
        await screen.answers("(hidden)", secret)
        await screen.sees(verdict)
    await screen.answers("which provider?")
    if chat.name == "slack":
        await screen.answers("Connect Slack?", "y")
        await screen.sees("https://api.slack.com/apps?new_app=1&manifest_json=")
        await screen.answers("Bot token (hidden)", "xoxb-wrong")
        await screen.answers("Bot token (hidden)", tokens["SLACK_BOT_TOKEN"])
        await screen.answers("App-level token (hidden)", tokens["SLACK_APP_TOKEN"])
        await screen.answers("Connect Discord?")
    else:
        await screen.answers("Connect Slack?")
        await screen.answers("Connect Discord?", "y")
        await screen.answers("Bot token (hidden)", "wrong")
        await screen.answers("Bot token (hidden)", f' "{tokens["DISCORD_TOKEN"]}" ')
        await screen.sees("https://discord.com/oauth2/authorize?")

    await screen.sees("Council is ready")
    member = chat.person("Ada")
    await member.command("ask", QUESTION)
    await member.sees(button="Follow up")
    screen.process.send_signal(signal.SIGINT)
    assert await screen.ends() == 0

    saved = [f"{name}={token}" for name, token in tokens.items()]
    assert set(path.read_text().splitlines()) == {"# mine", "COUNCIL_RETENTION_DAYS=30", *saved}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert not any(secret in screen.text for secret in (KEY, *tokens.values()))


async def test_a_public_address_gets_the_link_for_http_and_asks_for_the_secret(terminal):
    terminal.export(SLACK_PUBLIC_URL="https://council.example.com")
    screen = await terminal.on_screen("setup")
    await screen.answers("which provider?")
    await screen.answers("Connect Slack?", "y")
    await screen.sees(manifest_link("https://council.example.com"))  # in one piece
    await screen.answers("Bot token (hidden)")
    await screen.answers("Signing secret (hidden)", "0123abcd")
    await screen.answers("Connect Discord?")
    assert await screen.ends() == 0
    assert (terminal.data / "settings.env").read_text().split() == ["SLACK_SIGNING_SECRET=0123abcd"]


async def test_ctrl_c_leaves_quietly(terminal):
    screen = await terminal.on_screen("setup")
    await screen.sees("(Enter to go on)")
    screen.process.send_signal(signal.SIGINT)
    assert await screen.ends() == 130 and "Traceback" not in screen.text


async def test_a_running_local_server_is_found_and_needs_no_key(terminal, provider, monkeypatch):
    monkeypatch.delenv("COUNCIL_MODE")
    for name in ("lmstudio", "ollama"):
        here = replace(PROVIDERS[name], base_url=provider.base_url(name))
        monkeypatch.setitem(PROVIDERS, name, here)
    provider.models["lmstudio"] = []
    monkeypatch.setattr(setup, "is_interactive", lambda: True)
    result = await terminal.ok("setup", stdin="\n" * 4)
    assert "Ollama is running" in result.out and "LM Studio is running" not in result.out
    await terminal.ok("ask", QUESTION)
    assert {call.provider for call in provider.calls} == {"ollama"}


async def test_setup_needs_a_terminal(terminal):
    result = await terminal("setup")
    assert result.code == 1 and "OPENROUTER_API_KEY" in result.err
