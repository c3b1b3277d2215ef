from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from pydantic import SecretStr

from adapters.discord.doctor import diagnose
from adapters.discord.install import check_token
from engine.errors import CouncilError
from tests.standins.discord import limits, routes, world


def faults(findings):
    return "\n".join(f"{f.subject}: {f.detail}" for f in findings if not f.ok)


async def test_a_pasted_token_gives_the_invite_link(guilds):
    checked = await check_token(f" {guilds.token}\r\n", guilds.api_url + "/")
    assert checked.name == "Council"
    assert parse_qs(urlsplit(checked.invite_link).query) == {
        "client_id": [guilds.bot["id"]],
        "scope": ["bot applications.commands"],
        "permissions": ["309237746688"],
    }


@pytest.mark.parametrize("token", ["wrong", "", "“curly”", "two\nlines"])
async def test_a_bad_token_is_refused_with_the_fix(guilds, config, token):
    with pytest.raises(CouncilError, match="Reset Token"):
        await check_token(token, guilds.api_url)
    assert "Reset Token" in faults(await diagnose(replace(config, token=SecretStr(token)), None))


async def test_an_outage_is_not_a_bad_token(guilds, config):
    guilds.fail("application", status=503, times=2)
    with pytest.raises(CouncilError, match="HTTP 503"):
        await check_token(guilds.token, guilds.api_url)
    assert "HTTP 503" in faults(await diagnose(config, None))


async def test_a_healthy_app_passes_and_leaves_one_sample(guilds, config):
    findings = await diagnose(config, await guilds.channel("general"))
    assert faults(findings) == ""
    question, answer = guilds.public()
    assert answer.thread == question.id
    assert "A sample answer" in answer.text
    assert (guilds.gateway.identifies, guilds.commands) == (0, [])


async def test_every_wrong_setting_is_named(guilds, config):
    guilds.granted &= ~world.SEND_IN_THREADS
    guilds.starts_left = 3
    guilds.application = {
        "interactions_endpoint_url": "https://example.com",
        "bot_require_code_grant": True,
    }
    found = faults(await diagnose(config, "general"))
    for cause in ("Messages in Threads", "3 connections", "Endpoint", "Code Grant", "Channel ID"):
        assert cause in found


async def test_the_trial_notices_a_discord_that_behaves_differently(guilds, config, monkeypatch):
    monkeypatch.setattr(routes, "NONCE_LIFETIME", 0)
    monkeypatch.setattr(limits, "PER_CHANNEL", (20, 1250.0))
    channel = await guilds.channel("general", denied=world.HISTORY | world.CREATE_THREADS)
    found = faults(await diagnose(config, channel))
    for cause in ("appears once", "rate limits", "Read Message History", "Create Public Threads"):
        assert cause in found
