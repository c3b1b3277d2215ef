import asyncio
import socket
from datetime import timedelta

import httpx
import pytest

from bot import jobs
from bot.app import running
from bot.settings import load_settings
from engine.errors import CouncilError
from tests.bot.terminal import QUESTION, logged, outcome

on_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)


@pytest.fixture(autouse=True)
async def _installation(terminal, chat):
    terminal.export(**chat.env)
    await terminal.seat()


@on_slack
async def test_health_readiness_and_metrics(chat):
    async with running(load_settings()) as app, httpx.AsyncClient(trust_env=False) as client:
        assert app.health_url.startswith("http://127.0.0.1:")
        assert (await client.get(f"{app.health_url}/healthz")).status_code == 200
        assert (await client.get(f"{app.health_url}/readyz")).text == "ready\n"
        member = chat.person("Ada")
        await member.command("ask", QUESTION)
        await member.sees(button="Follow up")
        await app.council.drain(10)
        metrics = (await client.get(f"{app.health_url}/metrics")).text
        assert 'council_runs_total{platform="slack",status="answered"} 1.0' in metrics
        assert 'council_calls_total{outcome="done",provider="openrouter"} 3.0' in metrics
        await app.platforms["slack"].close()
        unready = await client.get(f"{app.health_url}/readyz")
        assert (unready.status_code, unready.text) == (503, "slack is not connected\n")


@on_slack
async def test_a_busy_health_port_stops_the_bot_only_if_it_was_chosen(terminal, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        terminal.export(COUNCIL_HEALTH_PORT=str(port))
        settings = load_settings()
        with pytest.raises(CouncilError, match="COUNCIL_HEALTH_PORT"):
            async with running(settings):
                pass
        settings.model_fields_set.remove("council_health_port")  # as if it were the default
        async with running(settings) as app:
            assert app.health_url is None and app.platforms["slack"].is_connected


@on_slack
async def test_a_second_bot_on_the_same_data_is_refused(terminal):
    async with running(load_settings()):
        result = await terminal("run")
    assert result.code == 1 and "already running" in result.err


async def test_a_rejected_token_is_a_plain_message(terminal, chat):
    variable = {"slack": "SLACK_BOT_TOKEN", "discord": "DISCORD_TOKEN"}[chat.name]
    terminal.export(**{variable: "xoxb-not-the-right-one"})
    result = await terminal("run")
    assert result.code == 1 and variable in result.err and "not-the-right" not in result.err


@on_slack
async def test_a_failed_job_runs_again_and_none_outlives_the_bot(monkeypatch):
    attempts, retried = [], asyncio.Event()

    async def work(app):
        attempts.append(asyncio.current_task())
        if len(attempts) == 1:
            raise RuntimeError
        retried.set()
        await asyncio.Event().wait()

    soon = timedelta(milliseconds=10)
    monkeypatch.setattr(jobs, "JOBS", (jobs.Job("flaky", soon, work, first_after=soon),))
    async with running(load_settings()):
        await retried.wait()
    assert len(attempts) == 2 and attempts[1].done()


@on_slack
async def test_sigterm_takes_no_new_work_and_finishes_what_is_open(terminal, provider, chat):
    provider.hold("jo")
    bot = await terminal.spawn("run")
    await logged(bot, "ready")
    ada, bob = chat.person("Ada"), chat.person("Bob")
    await ada.command("ask", QUESTION)
    await provider.until(lambda: len(provider.calls) == 3)
    bot.terminate()
    await logged(bot, "stopping")
    await bob.command("ask", "Is anybody there?")
    await bob.sees("again", private=True)
    provider.release("jo")
    await ada.sees("jo0039", button="Follow up")
    assert (await outcome(bot)).code == 0 and len(provider.calls) == 3


async def test_the_next_start_finishes_what_the_grace_period_left(terminal, provider, chat):
    terminal.export(COUNCIL_GRACE_SECONDS="0")
    provider.hold("jo")
    ada = chat.person("Ada")
    async with running(load_settings()):
        await chat.connected()
        await ada.command("ask", QUESTION)
        await provider.until(lambda: len(provider.calls) == 3)
    provider.release("jo")
    async with running(load_settings()):
        await ada.sees("jo0039", button="Follow up")
    assert sorted(call.model for call in provider.calls) == ["ada", "bo", "jo", "jo"]
    assert sum("jo0000" in message.text for message in chat.public()) == 1
