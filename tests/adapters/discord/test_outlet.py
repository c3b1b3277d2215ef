import asyncio

import pytest

from adapters.chat import outbound
from adapters.chat.ui import Button, Buttons, Divider, Link, Screen, Text, notice
from engine.people import Place
from tests.standins.discord import limits


@pytest.fixture
def outlet(connected):
    return connected.outlet


@pytest.fixture
async def place(guilds):
    home = guilds.owner.workspace_account
    return Place(platform="discord", workspace=home, channel=await guilds.channel("general"))


@pytest.mark.parametrize(
    ("status", "failure"),
    [
        (503, outbound.Uncertain),
        (404, outbound.MessageGone),
        (403, outbound.PlaceClosed),
        (400, outbound.ContentRefused),
        (429, outbound.RateLimited),
    ],
)
async def test_each_refusal_has_its_kind(guilds, outlet, place, status, failure):
    message = await outlet.post(place, notice("One"), key="a")
    guilds.fail("edit", status=status, retry_after=90)
    with pytest.raises(failure):
        await outlet.edit(place, message, notice("Two"), key="a")


async def test_a_repeated_post_is_one_message_with_the_newer_text(guilds, outlet, place):
    guilds.fail("post", status=503, applied=True)
    with pytest.raises(outbound.Uncertain):
        await outlet.post(place, notice("One"), key="a")
    message = await outlet.post(place, notice("One two"), key="a")
    assert [(m.id, m.text) for m in guilds.public()] == [(message, "One two")]


async def test_a_post_is_found_after_edits_and_long_after_its_nonce(guilds, outlet, place):
    message = await outlet.post(place, notice("One"), key="a")
    await outlet.post(place, notice("Other"), key="b")
    await outlet.edit(place, message, notice("Two"), key="a", plain=True)
    guilds.move_clock(86_400)
    assert await outlet.find(place, "a") == message
    assert await outlet.find(place, "c") is None


async def test_a_plain_message_keeps_the_words_and_the_buttons(guilds, outlet, place):
    controls = Buttons([Button("Stop", "stop"), Link("Docs", "https://example.com")])
    screen = Screen([Text("One"), Divider(), Text("Two"), controls])
    seen = guilds.by_id[await outlet.post(place, screen, key="a", plain=True)]
    assert (seen.text, list(seen.buttons), seen.links) == ("One\nTwo", ["Stop"], {})


async def test_an_archived_thread_is_reopened_but_a_locked_one_is_closed(guilds, outlet, place):
    thread = await outlet.open_thread(place, await outlet.post(place, notice("Q"), key="q"), "Q")
    message = await outlet.post(thread, notice("One"), key="a")
    guilds.channels[thread.thread].archived = True
    await outlet.edit(thread, message, notice("Two"), key="a")
    assert guilds.by_id[message].text == "Two"
    guilds.channels[thread.thread].locked = True
    with pytest.raises(outbound.PlaceClosed):
        await outlet.edit(thread, message, notice("Three"), key="a")


async def test_an_abandoned_edit_blocks_nothing_and_never_lands_last(
    guilds, outlet, place, monkeypatch
):
    message = await outlet.post(place, notice("One"), key="a")
    monkeypatch.setattr(limits, "GLOBAL", (0, 5.0))
    abandoned = asyncio.create_task(outlet.edit(place, message, notice("Two"), key="a"))
    await guilds.until(lambda: guilds.requests[-1]["status"] == 429)
    monkeypatch.undo()
    abandoned.cancel()
    await outlet.edit(place, message, notice("Three"), key="a")
    assert [text for _, text in guilds.by_id[message].versions] == ["One", "Two", "Three"]


async def test_the_owner_is_the_admin_who_can_be_told(guilds, outlet, place):
    [admin] = await outlet.admins(place.workspace)
    guilds.fail("post", status=503, applied=True)
    await outlet.tell(admin, place.workspace, notice("80% is spent"))
    assert [(m.only_for, m.text) for m in guilds.messages] == [("owner", "80% is spent")]
