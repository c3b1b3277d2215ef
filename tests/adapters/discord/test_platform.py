import asyncio
import logging

import pytest

from adapters.chat.ui import Form, TextField, notice
from adapters.discord.platform import DiscordPlatform
from engine.errors import CouncilError


async def test_a_rejected_token_stops_the_start_with_the_fix(guilds, unstarted, front):
    guilds.token = "another"
    with pytest.raises(CouncilError, match="Reset Token"):
        await unstarted.start(front)


async def test_a_crash_loop_does_not_cost_the_token(guilds, unstarted, front):
    guilds.starts_left = 0
    with pytest.raises(CouncilError, match="60 min"):
        await unstarted.start(front)
    assert guilds.gateway.identifies == 0


async def test_a_quick_restart_runs_on_the_commands_it_had(guilds, unstarted, front, caplog):
    guilds.fail("commands", status=429, retry_after=55)
    await unstarted.start(front)
    assert unstarted.is_connected
    assert "did not update the commands" in caplog.text


async def test_what_happens_during_a_drop_arrives_after_the_resume(guilds, connected, ada, front):
    await guilds.drop_connection()
    await front.during(ada.dm("Still there?"))
    await front.during(ada.command("keys"))
    assert [call[1] for call in front.calls] == ["Still there?", "keys"]
    assert (guilds.gateway.identifies, guilds.gateway.resumes) == (1, 1)
    assert connected.is_connected


async def test_a_lost_session_starts_afresh(guilds, ada, front):
    guilds.gateway.sessions.clear()
    await guilds.drop_connection()
    await guilds.connected()
    await front.during(ada.command("keys"))
    assert front.calls == [("command", "keys", {})]


async def test_a_token_reset_while_running_is_reported(guilds, connected, caplog):
    await guilds.gateway.drop(4004)
    await asyncio.wait([connected._connection])
    assert not connected.is_connected
    assert "Reset Token" in caplog.text


async def test_each_shard_serves_its_servers(guilds, unstarted, front):
    guilds.gateway.shards = 2
    await unstarted.start(front)
    for workspace in ("home", "away"):
        await front.during(guilds.person(workspace, workspace=workspace).command("keys"))
    assert len({turn.place.workspace for turn in front.turns}) == 2
    assert guilds.gateway.identifies == 2
    assert unstarted.is_connected


async def test_an_outage_is_not_a_removal(guilds, ada, front):
    await guilds.outage()
    await guilds.uninstall("away")
    away = f"discord:{guilds.guild('away').id}"
    assert await guilds.until(lambda: front.calls) == [("uninstalled", away)]
    assert front.workspaces == {ada.workspace_account}
    await guilds.install("away")
    await guilds.until(lambda: away in front.workspaces)


async def test_a_deletion_is_reported_with_its_place(guilds, ada, front):
    starter = await ada.say("Start")
    reply = await ada.say("Reply", thread=starter.id)
    await ada.delete(reply)
    [(_, place, message_id)] = await guilds.until(lambda: front.calls)
    assert (place.channel, place.thread, message_id) == (starter.channel, starter.id, reply.id)


async def test_a_redelivered_interaction_is_one_turn(guilds, ada, front):
    await front.during(ada.command("keys"))
    await guilds.redeliver()
    await front.during(ada.dm("Next"))
    assert [call[1] for call in front.calls] == ["keys", "Next"]


async def test_logs_hold_no_text_and_no_tokens(guilds, config, front, caplog):
    for name in (None, "discord", "discord.http", "discord.gateway", "discord.webhook.async_"):
        caplog.set_level(logging.DEBUG, name)
    platform = DiscordPlatform(config)
    await platform.start(front)
    ada = guilds.person("ada")
    form = Form("Key", "key", [TextField("key", "Key")])
    await front.during(ada.command("keys"), lambda turn: turn.open_form(form))
    guilds.fail("follow up", status=429, retry_after=0.001)

    async def echo(turn):
        await turn.show(notice("canary"))
        await turn.show(notice("canary"))
        await turn.outlet.post(turn.place, notice("canary"), key="a")

    await front.during(ada.submit({"Key": "canary"}), echo)

    async def crash(turn, text, is_reply):
        raise ValueError(text)

    front.message = crash
    await ada.dm("canary")
    await front.during(ada.command("keys"))
    await platform.close()
    assert "ValueError" in caplog.text
    for secret in ("canary", guilds.token, *guilds.interactions):
        assert secret not in caplog.text


async def test_closing_ends_a_turn_that_is_under_way(guilds, unstarted, front):
    before = asyncio.all_tasks()
    await unstarted.start(front)
    front.on_turn = lambda turn: asyncio.Event().wait()
    await guilds.person("ada").command("ask", "Why?")
    await unstarted.close()
    left = [task.get_coro().__qualname__ for task in asyncio.all_tasks() - before]
    assert [name for name in left if name.startswith(("Client", "Responder", "Discord"))] == []
