import asyncio

import pytest

from adapters.chat.inbound import CannotPost
from adapters.chat.ui import Button, Form, TextField, notice
from adapters.discord import events
from engine.errors import CouncilError
from engine.people import Standing
from tests.standins.discord import world

FORM = Form("Ask", "ask", [TextField("question", "Question")])


def open_reply(turn, title="Tabs or spaces?"):
    return turn.open_reply(notice("Tabs or spaces?"), title=title, key=turn.trigger[-19:])


def standing(turn):
    return turn.standing()


def may_post(turn):
    return turn.may_post()


def read_thread(turn):
    return turn.read_thread()


async def test_a_command_brings_its_options_and_files(ada, front):
    act = ada.command("ask", "Why?", rounds=2, creative=True, files={"a.txt": b"words"})
    assert await front.during(act, lambda turn: turn.uploads[0].read()) == b"words"
    assert front.calls == [
        ("command", "ask", {"question": "Why?", "rounds": "2", "creative": "true"})
    ]
    person = front.turns[0].person
    assert (person.member, person.workspace) == (ada.account, ada.workspace_account)


async def test_an_expired_download_names_the_file(guilds, ada, front):
    await front.during(ada.dm("Read this", files={"a.txt": b"words"}))
    guilds.downloads.clear()
    with pytest.raises(CouncilError, match=r"a\.txt"):
        await front.turns[0].uploads[0].read()


async def test_the_question_is_posted_with_a_thread_and_the_placeholder_goes(guilds, ada, front):
    opened = await front.during(ada.command("ask", "Tabs or spaces?"), open_reply)
    [question] = guilds.public()
    assert opened.message_id == opened.place.thread == question.id
    assert guilds.channels[question.id].name == "Tabs or spaces?"
    [interaction] = guilds.interactions.values()
    await guilds.until(lambda: not interaction.is_thinking)
    assert ada.visible() == [question]


@pytest.mark.parametrize("write", ["post", "thread"])
async def test_an_uncertain_opening_is_repeated_and_happens_once(guilds, ada, front, write):
    guilds.fail(write, status=503, applied=True)
    opened = await front.during(ada.command("ask", "Tabs or spaces?"), open_reply)
    assert [question.id for question in guilds.public()] == [opened.place.thread]


@pytest.mark.parametrize(("title", "name"), [("???", "Council"), ("é" * 300, "é" * 99 + "…")])
async def test_any_title_makes_a_thread(guilds, ada, front, title, name):
    opened = await front.during(ada.command("ask", "Why?"), lambda turn: open_reply(turn, title))
    assert guilds.channels[opened.place.thread].name == name


@pytest.mark.parametrize(
    "channel", [{"denied": world.CREATE_THREADS}, {"denied": world.SEND_IN_THREADS}, {"kind": 5}]
)
async def test_the_answer_goes_in_place_only_where_no_thread_can_be_used(
    guilds, ada, front, channel
):
    here = await guilds.channel("here", **channel)
    opened = await front.during(ada.command("ask", "Why?", channel=here), open_reply)
    assert opened.place.channel == here
    assert (opened.place.thread is None) == ("denied" in channel)


async def test_a_channel_that_is_closed_to_the_bot_is_known_before_posting(guilds, ada, front):
    closed = await guilds.channel("closed", bot_may_post=False)
    for act in (
        ada.command("ask", "Why?", channel=closed),
        ada.say("?", channel=closed, mention=1),
    ):
        refusal = await front.during(act, may_post)
        assert isinstance(refusal, CannotPost)
        assert "Send Messages" in str(refusal)
    tried = await front.during(ada.command("ask", "Why?", channel=closed), open_reply)
    assert isinstance(tried, CannotPost)
    assert await front.during(ada.command("ask", "Why?"), may_post) is True


async def test_automod_is_named_when_it_stops_the_question(guilds, ada, front):
    guilds.automod = "spaces"
    assert "AutoMod" in str(await front.during(ada.command("ask", "Why?"), open_reply))


@pytest.mark.parametrize("announce", [True, False])
@pytest.mark.parametrize(("kind", "private"), [(world.FORUM, False), (0, True)])
async def test_threads_and_forum_posts_report_their_parent(
    guilds, ada, front, kind, private, announce
):
    parent = guilds.channels[await guilds.channel("parent", kind=kind)]
    thread = guilds.add_thread(parent, "Help", private=private, announce=announce).id
    for act in (ada.say("Hi", thread=thread, mention=True), ada.command("ask", channel=thread)):
        assert await front.during(act, may_post) is not private
        place = front.turns[-1].place
        assert (place.channel, place.thread, place.is_private_thread) == (
            parent.id,
            thread,
            private,
        )


async def test_a_slow_turn_is_acknowledged_privately_and_then_has_no_form(ada, front, monkeypatch):
    monkeypatch.setattr(events, "WAIT_FOR_A_FORM", 0.01)
    acknowledged = asyncio.Event()

    async def slowly(turn):
        await acknowledged.wait()
        await turn.show(notice(f"Form opened: {await turn.open_form(FORM)}"))

    front.on_turn = slowly
    await ada.command("keys")
    acknowledged.set()
    await ada.sees("Form opened: False", private=True)


async def test_a_form_cannot_follow_a_form(ada, front):
    assert await front.during(ada.command("ask"), lambda turn: turn.open_form(FORM)) is True
    assert await front.during(ada.submit(), lambda turn: turn.open_form(FORM)) is False


@pytest.mark.parametrize("start", [lambda ada: ada.command("keys"), lambda ada: ada.dm("keys")])
async def test_a_private_screen_is_replaced_in_place(ada, front, start):
    await front.during(start(ada), lambda turn: turn.show(notice("One", Button("Go", "go"))))
    screen = await ada.sees("One", private=True)

    async def add_then_replace(turn):
        await turn.show(notice("Aside"), replace=False)
        await turn.show(notice("Two", Button("Edit", "edit")))

    await front.during(ada.click("Go"), add_then_replace)
    await front.during(ada.click("Edit"), lambda turn: turn.open_form(FORM))
    await front.during(ada.submit(), lambda turn: turn.show(notice("Three")))
    assert [text for _, text in screen.versions] == ["One", "Two", "Three"]
    assert [message.text for message in ada.visible()] == ["Three", "Aside"]


@pytest.mark.parametrize("channel", [None, "dm"])
async def test_an_answer_is_never_replaced(ada, front, channel):
    def post(turn):
        return turn.outlet.post(turn.place, notice("Answer", Button("Open", "draft")), key="a")

    await front.during(ada.command("ask", channel=channel), post)
    await front.during(ada.click("Open"), lambda turn: turn.show(notice("Draft")))
    assert [message.text for message in ada.visible()] == ["Answer", "Draft"]
    assert ada.visible()[1].only_for == "ada"


async def test_only_messages_for_the_bot_reach_the_front(guilds, ada, front):
    ben, role = guilds.person("ben"), guilds.guild("home").bot_role
    chatter = await ada.say(f"Lunch, <@&{guilds.group('cooks')}>?")
    await ada.say("Yes", reply_to=chatter)
    opened = await front.during(ada.say(f"Is <@{ben.id}> right?", mention=True), open_reply)
    assert guilds.public() == []
    answer = await front.turns[0].outlet.post(opened.place, notice("No"), key="a")
    await front.during(ada.say("Why not?", reply_to=guilds.by_id[answer]))
    await front.during(ada.say(f"<@&{role}> And now?"))
    await front.during(ada.dm("Hello"))
    assert front.calls == [
        ("message", "Is @ben right?", False),
        ("message", "Why not?", True),
        ("message", "And now?", False),
        ("message", "Hello", False),
    ]
    assert front.turns[-1].person.workspace is None
    assert front.turns[-1].place.is_direct


async def test_a_private_reply_to_a_mention_never_shows_in_the_channel(guilds, ada, front):
    def show(turn):
        return turn.show(notice("Your key is spent"))

    await front.during(ada.say("Hi", mention=True), show)
    await ada.sees("Your key is spent", private=True)
    ada.accepts_dms = False
    await front.during(ada.say("Hi", mention=True), show)
    [note] = guilds.public()
    assert "direct messages are closed" in note.text
    assert "key" not in note.text


async def test_the_message_command_asks_about_a_message_in_its_thread(guilds, ada, front):
    ben = guilds.person("ben")
    target = await ben.say("Is this log bad?", files={"log.txt": b"E42"})
    await ben.say("It began on Monday", thread=target.id)
    posts = await front.during(ada.ask_about(target), read_thread)
    assert front.calls == [("command", "ask", {"question": "Is this log bad?"})]
    assert [upload.name for upload in front.turns[0].uploads] == ["log.txt"]
    assert [post.text for post in posts] == ["Is this log bad?", "It began on Monday"]


async def test_a_long_thread_gives_its_starter_and_newest_posts(guilds, connected, ada, front):
    starter = await ada.say("Start")
    for number in range(250):
        await ada.say(f"Post {number}", thread=starter.id)
    await front.during(ada.command("ask", thread=starter.id), open_reply)
    posts = await front.during(ada.say("Sum up", thread=starter.id, mention=True), read_thread)
    assert [post.text for post in posts] == ["Start", *(f"Post {n}" for n in range(51, 250))]
    assert {post.author for post in posts} == {"ada"}


async def test_a_thread_that_cannot_be_read_says_what_to_switch_on(guilds, unstarted, front):
    guilds.content_intent = False
    await unstarted.start(front)
    ada = guilds.person("ada")
    starter = await ada.say("Start")
    refusal = await front.during(ada.command("ask", thread=starter.id), read_thread)
    assert "Message Content Intent" in str(refusal)
    await front.during(ada.ask_about(starter))
    assert front.calls[-1] == ("command", "ask", {"question": "Start", "thread": "false"})
    await ada.sees("only that message", private=True)
    await guilds.channel("general", denied=world.HISTORY)
    refusal = await front.during(ada.command("ask", thread=starter.id), read_thread)
    assert "Read Message History" in str(refusal)


@pytest.mark.parametrize("act", [lambda m: m.command("keys"), lambda m: m.say("Hi", mention=True)])
async def test_standing_follows_roles_and_ownership(guilds, connected, front, act):
    async def of(member):
        found = await front.during(act(member), standing)
        return found.membership, found.is_admin, found.at_operators_home

    assert await of(guilds.person("ada", admin=True)) == ("member", True, True)
    assert await of(guilds.person("ada", groups=["cooks"])) == ("member", False, True)
    assert guilds.group("cooks") in front.results[-1].groups
    assert await of(guilds.owner) == ("member", True, True)
    assert await of(guilds.person("gus", guest=True)) == ("guest", False, True)
    assert await of(guilds.person("eve", workspace="away", admin=True)) == ("member", True, False)


async def test_only_the_apps_owner_is_at_home_in_a_dm(guilds, ada, front):
    assert not (await front.during(ada.dm("Hi"), standing)).at_operators_home
    assert (await front.during(guilds.owner.dm("Hi"), standing)).at_operators_home


async def test_the_operator_of_a_teams_app_is_the_teams_owner(guilds, unstarted, front):
    ada = guilds.person("ada")
    team = {"id": "1", "name": "Ops", "icon": None, "owner_user_id": ada.id, "members": []}
    guilds.application = {"team": team}
    await unstarted.start(front)
    assert (await front.during(ada.dm("Hi"), standing)).at_operators_home
    assert not (await front.during(guilds.owner.command("keys"), standing)).at_operators_home


async def test_a_server_without_the_bot_vouches_for_nobody(guilds, ada, front):
    await guilds.uninstall()
    unchecked = await front.during(guilds.owner.command("keys"), standing)
    assert unchecked == Standing(membership="unchecked")
    assert isinstance(await front.during(ada.command("ask", "Why?"), may_post), CannotPost)


async def test_picked_things_have_names(guilds, ada, front):
    channel, group = await guilds.channel("kitchen"), guilds.group("cooks")
    picked = [("channel", channel), ("group", group), ("member", ada.account), ("member", "7")]

    async def names(turn):
        return [await turn.name_of(*thing) for thing in picked]

    assert await front.during(ada.command("keys"), names) == ["kitchen", "cooks", "ada", "7"]
