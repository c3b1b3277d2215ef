import asyncio

import pytest

from adapters.chat import outbound, ui
from adapters.chat.inbound import CannotPost
from engine.errors import CouncilError
from tests.adapters.slack.harness import started
from tests.standins.slack.world import Channel

QUESTION = ui.notice("Question")
STOPPABLE = ui.notice("Drafting", ui.Button("Stop", "stop|1"))


async def thread_of(rig, member=None):
    turn = await rig.asked(member)
    return turn, (await turn.open_reply(QUESTION, title="", key="question")).place


async def test_the_bot_joins_a_public_channel_and_then_knows_that_it_may_post(rig, slack, ada):
    channel = await slack.channel("new")
    slack.channels[channel].has_bot = False
    turn = await rig.asked(channel=channel)
    assert not await turn.may_post()
    opened = await turn.open_reply(QUESTION, title="", key="q")
    assert opened.place.thread == opened.message_id == slack.public()[0].id
    assert await turn.may_post()
    await slack.send_events(ada.team, {"type": "channel_left", "channel": channel})
    assert not await (await rig.asked(channel=channel)).may_post()


async def test_a_closed_channel_names_the_fix(rig, slack):
    turn = await rig.asked(channel=await slack.channel("closed", bot_may_post=False))
    with pytest.raises(CannotPost, match="/invite"):
        await turn.open_reply(QUESTION, title="", key="q")


async def test_a_question_typed_between_people_moves_to_the_bots_dm(rig, slack, ada):
    slack.channels["DPEOPLE"] = Channel("DPEOPLE", "dm", ada.team, has_bot=False, is_private=True)
    opened = await (await rig.asked(channel="DPEOPLE")).open_reply(QUESTION, title="", key="q")
    assert opened.place.channel == ada.direct.id
    assert (await ada.sees("in your direct messages")).channel == "DPEOPLE"


@pytest.mark.parametrize(
    "fault", [{"status": 429}, {"status": 503}, {"status": 503, "applied": True}]
)
async def test_the_question_is_posted_once_despite_a_fault(rig, slack, fault):
    slack.fail("post", **fault)
    _, place = await thread_of(rig)
    assert [message.id for message in slack.public()] == [place.thread]


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, "", outbound.RateLimited),
        (502, "", outbound.Uncertain),
        (200, "fatal_error", outbound.Uncertain),
        (200, "edit_window_closed", outbound.MessageGone),
        (200, "restricted_action_thread_locked", outbound.PlaceClosed),
        (200, "token_revoked", outbound.PlaceClosed),
        (200, "msg_blocks_too_long", outbound.ContentRefused),
        (200, "something_new", outbound.WriteFailed),
    ],
)
async def test_a_failed_write_is_one_attempt_with_a_reason(rig, slack, status, error, kind):
    _, place = await thread_of(rig)
    slack.fail("edit", status=status, error=error)
    with pytest.raises(outbound.WriteFailed) as raised:
        await rig.outlet.edit(place, place.thread, QUESTION, key="q")
    assert type(raised.value) is kind
    assert len(slack.calls("chat.update")) == 1


async def test_a_cancelled_write_still_lands(rig, slack, ada):
    _, place = await thread_of(rig)
    writing = asyncio.create_task(rig.outlet.post(place, ui.notice("Lands"), key="k"))
    await asyncio.sleep(0)
    writing.cancel()
    assert (await ada.sees("Lands")).id == await rig.outlet.find(place, "k")


async def test_a_stream_names_an_outsiders_own_team(rig, slack, ada):
    ada.origin = "TELSEWHERE"
    turn, place = await thread_of(rig)
    streams = rig.outlet.streams
    message_id = await streams.start(place, turn.person, "one ", key="k")
    await streams.append(place, message_id, "two ")
    await streams.stop(place, message_id, "three", ui.Screen([ui.Small("1 s")]))
    assert (await ada.sees("one two three\n1 s")).streamed
    assert await rig.outlet.find(place, "k") == message_id
    with pytest.raises(outbound.StreamClosed):
        await streams.append(place, message_id, "four")


async def test_an_unconfirmed_stream_is_found_but_not_taken_for_another(rig, slack):
    turn, place = await thread_of(rig)
    await rig.outlet.streams.start(place, turn.person, "another run's", key="other")
    assert await rig.outlet.streams.find_unfinished(place, "k", ()) is None
    slack.fail("stream start", status=500, applied=True)
    with pytest.raises(outbound.Uncertain):
        await rig.outlet.streams.start(place, turn.person, "one", key="k")
    assert await rig.outlet.streams.find_unfinished(place, "k", [slack.public()[-1].id]) is None
    await rig.outlet.post(place, ui.notice("status"), key="status")
    found = await rig.outlet.streams.find_unfinished(place, "k", ())
    await rig.outlet.edit(place, found, ui.notice("one two"), key="k")
    texts = [message.text for message in slack.public(place.thread)]
    assert texts == ["another run's", "one two", "status"]


async def test_where_streams_are_unavailable_slack_is_asked_only_once(rig, slack):
    turn, place = await thread_of(rig)
    slack.streams_work = False
    for _ in range(2):
        with pytest.raises(outbound.StreamClosed):
            await rig.outlet.streams.start(place, turn.person, "one", key="k")
    assert len(slack.calls("chat.startStream")) == 1


async def test_an_agent_app_is_processing_while_a_run_can_be_stopped(slack, records):
    slack.scopes.add("assistant:write")
    async with started(slack, records) as rig:
        _, place = await thread_of(rig)
        status = await rig.outlet.post(place, STOPPABLE, key="s")
        await slack.until(lambda: slack.sessions.get(place.thread) == "processing")
        await rig.outlet.delete(place, status)
        await slack.until(lambda: slack.sessions.get(place.thread) == "active")


async def test_a_thread_is_read_without_the_bot_and_the_asking_message(rig, slack, ada):
    root = await slack.person("bo").say("is 1 < 2?")
    await ada.say("I think so", thread=root.id)
    turn = await rig.turn(ada.say("settle it", thread=root.id, mention=True))
    await rig.outlet.post(turn.place, ui.notice("its own"), key="k")
    posts = [(post.author, post.text) for post in await turn.read_thread()]
    assert posts == [("bo", "is 1 < 2?"), ("ada", "I think so")]
    slack.scopes.remove("channels:history")
    with pytest.raises(CouncilError, match="history scopes"):
        await turn.read_thread()
