import asyncio
import logging

import pytest

from adapters.chat import ui
from adapters.slack.typed import as_typed
from tests.adapters.slack.harness import started


async def test_a_command_arrives_as_it_was_typed(rig, ada):
    question = "is a < b && c > d? See https://example.com/?a=1&b=2 and &lt;"
    await ada.command("ask", question)
    call = await rig.front.next()
    assert (call.name, call.arguments[1]) == ("typed_command", f"ask {question}")
    assert (call.turn.person.member, call.turn.person.name) == (ada.account, "ada")
    assert call.turn.place.workspace == ada.workspace_account
    assert call.turn.place.channel == await rig.slack.channel("general")


async def test_markup_becomes_names(rig):
    workspace = (await rig.asked())._workspace
    markup = (
        f"<@{workspace.bot_user}> <@U9|bo> <#C1|ops> <!here> <!subteam^S1|@sre> "
        "<http://a.io|a.io> <https://a.io/x|the docs> <mailto:a@b.io|a@b.io>"
    )
    typed = "@bo #ops @here @sre a.io [the docs](https://a.io/x) a@b.io"
    assert as_typed(markup, workspace) == typed


async def test_a_mention_is_one_turn_although_it_is_two_events(rig, ada):
    said = await ada.say("why is the sky blue?", mention=True)
    call = await rig.front.next()
    assert (call.name, call.arguments[1]) == ("message", "why is the sky blue?")
    assert call.turn.message_id == said.id
    assert len(rig.slack.ack_seconds) == 2
    assert await rig.is_quiet()


async def test_a_mention_keeps_its_trigger_across_a_restart(slack, records, ada):
    async with started(slack, records) as rig:
        first = await rig.turn(ada.say("hello there", mention=True))
    async with started(slack, records) as rig:
        assert (await rig.turn(slack.redeliver())).trigger == first.trigger


async def test_chatter_bots_and_edits_start_nothing(rig, ada, slack):
    chatter = await ada.say("lunch?")
    mention = {"channel": chatter.channel, "text": f"<@{ada.team.bot_user}> hi", "user": ada.id}
    changed = slack.change_event(chatter, text=mention["text"])
    await slack.send_events(
        ada.team,
        {**changed, "channel": chatter.channel},
        {**mention, "type": "app_mention", "ts": "1.1", "edited": {"ts": "1.2"}},
        {**mention, "type": "app_mention", "ts": "1.3", "bot_id": "B2"},
        {**mention, "type": "message", "ts": "1.4", "subtype": "channel_topic"},
        {"type": "an_event_of_the_future"},
    )
    await rig.outlet.tell(ada.account, ada.workspace_account, ui.notice("its own words"))
    assert await rig.is_quiet()


async def test_a_direct_message_needs_no_mention(rig, ada):
    turn = await rig.turn(ada.dm("hello"))
    assert turn.place.is_direct and turn.person.name == "ada"


async def test_deletions_are_reported_with_or_without_replies(rig, ada):
    root = await ada.say("first")
    reply = await ada.say("second", thread=root.id)
    for message, thread in ((root, None), (reply, root.id)):
        await ada.delete(message)
        call = await rig.front.next()
        place, message_id = call.arguments
        assert (call.name, place.thread, message_id) == ("message_deleted", thread, message.id)


async def test_an_uninstall_is_reported_once(rig, ada):
    await rig.slack.uninstall()
    call = await rig.front.next()
    assert (call.name, call.arguments) == ("uninstalled", (ada.workspace_account,))
    await rig.turn(rig.slack.person("bo", workspace="away").command("help"))


async def test_a_late_uninstall_or_a_members_revoked_token_removes_nothing(rig, ada):
    await rig.slack.send_events(ada.team, {"type": "tokens_revoked", "tokens": {"oauth": [ada.id]}})
    late = {"type": "event_callback", "team_id": ada.team.id, "event_time": 1_000_000}
    await rig.slack.deliver(("events_api", {**late, "event": {"type": "app_uninstalled"}}))
    assert await rig.is_quiet()


@pytest.mark.parametrize("how", ["closed", "refresh"])
async def test_it_reconnects(rig, slack, how):
    old = slack.delivery.socket
    if how == "closed":
        await slack.drop_connection()
    else:
        await old.send_json({"type": "disconnect", "reason": "refresh_requested"})
    await slack.until(lambda: slack.delivery.socket not in (None, old))
    assert await rig.is_quiet()
    assert rig.platform.is_connected


async def test_standing(rig, slack):
    outsider = slack.person("eve", admin=True)
    outsider.origin = "TELSEWHERE"
    expected = {
        slack.person("ada", groups=["sre"]): ("member", False, {slack.group("sre")}, True),
        slack.person("bo", admin=True): ("member", True, set(), True),
        slack.person("cy", guest=True): ("guest", False, set(), True),
        outsider: ("guest", False, set(), True),
        slack.person("di", workspace="away", admin=True): ("member", True, set(), False),
    }
    for member, wanted in expected.items():
        found = await (await rig.asked(member)).standing(groups=True)
        assert (found.membership, found.is_admin, found.groups, found.at_operators_home) == wanted
    home = outsider.workspace_account
    assert await rig.outlet.admins(home) == [slack.person("bo", admin=True).account]


async def test_a_fresh_standing_sees_a_demotion_and_a_failed_check_is_unchecked(rig, slack):
    turn = await rig.asked(slack.person("bo", admin=True))
    assert (await turn.standing()).is_admin
    slack.person("bo")
    assert not (await turn.standing(fresh=True)).is_admin
    slack.fail("users.info", status=500)
    assert (await turn.standing(fresh=True)).membership == "unchecked"


async def test_a_crowd_is_checked_within_the_rate_limit(rig, slack):
    turns = [await rig.asked(slack.person(f"member {n}")) for n in range(120)]
    standings = await asyncio.gather(*(turn.standing() for turn in turns))
    assert {standing.membership for standing in standings} == {"member"}
    assert len(slack.calls("users.info")) + len(slack.calls("users.list")) < 30


async def test_logs_hold_no_text_and_no_token(slack, records, ada, caplog):
    caplog.set_level(logging.DEBUG)
    async with started(slack, records) as rig:
        turn = await rig.turn(ada.command("ask", "CANARY"))
        await turn.open_form(ui.Form("Key", "save", [ui.TextField("key", "Key")]))
        turn = await rig.turn(ada.submit({"Key": "CANARY"}))
        slack.fail("post", status=500)
        await turn.open_reply(ui.notice("CANARY"), title="", key="k")
        await ada.interact("view_submission", view={"type": "modal", "callback_id": "CANARY"})
        await rig.turn(slack.person("bo", workspace="away").dm("CANARY"))
    assert "A payload from Slack raised" in caplog.text
    for secret in ("CANARY", "xoxb-", "xapp-", slack.env["SLACK_CLIENT_SECRET"]):
        assert secret not in caplog.text
