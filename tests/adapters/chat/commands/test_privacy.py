"""Deleting, exporting and forgetting, as people see it on both platforms."""

import io
import json
import zipfile

import pytest

from adapters.chat.commands import leavers, privacy
from engine.funding.rules import Caps, Rules
from engine.installations import Uninstalled
from engine.people import THE_OPERATOR
from engine.privacy.deletion import delete_run, finish_deletions
from engine.store.erasure import of_run
from engine.teams.workspaces import note_seen
from tests.harness import MEMBER_KEY, QUESTION, WORKSPACE_KEY
from tests.watching import changes_to, handled, kinds_of, stored


@pytest.fixture
async def ana(bot):
    await bot.seat()
    return bot.chat.person("ana")


async def answered(bot, member, question=QUESTION, **options):
    """The answer's message and its run's id."""
    earlier = set(bot.chat.messages)
    await member.command("ask", question, **options)
    answer = await bot.chat.until(
        lambda: next((m for m in set(bot.chat.public()) - earlier if "Follow up" in m.buttons), 0)
    )
    await bot.app.replies.drain(5)
    run_id = answer.buttons["Follow up"].partition("|")[2]
    await bot.council.settled(run_id)
    return answer, run_id


async def fund(bot, member):
    await bot.council.keyring.add(member.account, "openrouter", MEMBER_KEY)
    await bot.seat(account=member.account)


async def test_the_asker_deletes_a_run_with_its_messages_and_no_cap_is_reset(bot, ana):
    await bot.council.records.put(ana.workspace_account, Rules(caps=Caps(daily_questions=1)))
    answer, run_id = await answered(bot, ana)

    await ana.act(f"delete_run|{run_id}", answer)
    await ana.click("Cancel", await ana.sees("queue or cron", button="Delete for good"))
    await ana.sees("Nothing was deleted")
    assert await bot.council.runs.load(run_id)
    await ana.act(f"delete_run|{run_id}", answer)
    await ana.click("Delete for good")

    await ana.sees("Deleted 1 run.", private=True)
    assert bot.chat.public() == [] and not await stored(bot.council, "texts")
    assert await changes_to(bot.council, ana.workspace_account) == [f"deleted run {run_id}"]
    if bot.chat.name == "discord":
        assert bot.chat.channels[answer.thread].name == "Deleted question"
    await ana.command("ask", "And a second question?")
    await ana.sees("resets", private=True)
    assert len(bot.provider.calls) == 4


async def test_a_run_is_shown_and_exported_by_its_id(bot, ana):
    _, run_id = await answered(bot, ana)
    await ana.command("show", run_id)
    await ana.sees("judy0000", button="Export Markdown", private=True)
    await ana.command("export", run_id)
    [sent] = await bot.chat.until(lambda: [m for m in ana.visible() if m.files])
    assert sent.only_for and QUESTION.encode() in sent.files[f"council-{run_id}.md"]


async def test_deleting_a_live_run_stops_it_first(bot, ana):
    bot.provider.hold("judy", after=3)
    await ana.command("ask", QUESTION)
    live = await ana.sees("judy0000")
    [run_id] = await bot.council.runs.ids_of(ana.account)

    await bot.chat.person("root", admin=True).act(f"delete_run_confirm|{run_id}", live)

    await bot.chat.person("root", admin=True).sees("Deleted 1 run.")
    await bot.provider.until(lambda: not bot.provider.open_calls)
    assert bot.chat.public() == []
    assert (await bot.council.runs.row(run_id)).status == "stopped"
    assert [call.body for call in await stored(bot.council, "calls")] == [None] * 4


@pytest.mark.parametrize("asked_by", ["mention", "command"])
async def test_deleting_the_question_deletes_its_run_and_no_other(bot, ana, asked_by):
    other, other_id = await answered(bot, ana, "Is this one kept?")
    if asked_by == "mention":
        question = await ana.say(QUESTION, mention=True)
    else:
        await ana.command("ask", QUESTION)
        question = await ana.sees("queue or cron", private=False)
    await bot.chat.until(lambda: sum("Follow up" in m.buttons for m in bot.chat.public()) == 2)
    await bot.app.replies.drain(5)
    chatter = await ana.say("unrelated")

    await ana.delete(chatter)
    await ana.delete(question)

    await bot.chat.until(lambda: len(bot.chat.public()) == 2, "only the other run's messages")
    await finish_deletions(bot.council, bot.app.replies.erase)
    assert not other.deleted
    assert await bot.council.runs.ids_of(ana.account) == [other_id]


async def test_a_deleted_channel_or_thread_takes_its_runs_and_no_other(bot, ana):
    chat = bot.chat
    _, kept = await answered(bot, ana)
    doomed = await chat.channel("doomed")
    await answered(bot, ana, channel=doomed)

    if chat.name == "discord":
        answer, _ = await answered(bot, ana)
        for event, gone in (("THREAD_DELETE", answer.thread), ("CHANNEL_DELETE", doomed)):
            async with handled(bot, "place_deleted"):
                chat.deliver(ana.guild, event, chat.channels[gone].payload())
    else:
        async with handled(bot, "place_deleted"):
            await chat.send_events(ana.team, {"type": "channel_deleted", "channel": doomed})

    assert await bot.council.runs.ids_of(ana.account) == [kept]


async def test_a_deletion_that_a_crash_cut_short_is_finished_at_the_next_start(bot, ana):
    _, run_id = await answered(bot, ana)
    await bot.council.store.erasure.request([run_id])

    await bot.start()

    await bot.chat.until(lambda: not bot.chat.public(), "the messages gone")
    await finish_deletions(bot.council, bot.app.replies.erase)
    assert not (await bot.council.store.erasure.find(of_run(run_id))).all
    assert not (await delete_run(bot.council, run_id, THE_OPERATOR)).all


async def test_the_export_is_private_and_holds_all_that_is_theirs_but_no_key(bot, ana):
    await fund(bot, ana)
    await answered(bot, ana, files={"../notes.txt": b"minutes of the meeting"})
    await answered(bot, bot.chat.person("ben"), "What would Ben ask?")

    await ana.command("privacy")
    await ana.click("Export everything", await ana.sees("1 run and 1 key"))

    sent = await bot.chat.until(lambda: [m for m in bot.chat.messages if m.from_bot and m.files])
    assert [message.only_for for message in sent] == ["ana"]
    archive = zipfile.ZipFile(io.BytesIO(sent[0].files["council-export.zip"]))
    everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert all(part in everything for part in (QUESTION, "ada0000", "judy0000", "minutes of"))
    assert "Ben ask" not in everything and MEMBER_KEY[8:] not in everything
    assert not any("/../" in name for name in archive.namelist())
    account = json.loads(archive.read("account.json"))
    assert account["records"]["key"][0]["masked"] == "sk-or…mine"
    assert len(account["records"]["seat"]) == 4
    assert [day["questions"] for day in account["usage"].values()] == [1]


async def test_an_export_past_the_upload_limit_comes_in_whole_parts(bot, ana, monkeypatch):
    monkeypatch.setattr(privacy, "LARGEST_UPLOAD", 12_000)
    run_ids = [(await answered(bot, ana))[1] for _ in range(3)]

    await ana.command("privacy")
    await ana.click("Export everything")

    await ana.sees("That is all")
    parts = [content for message in bot.chat.messages for content in message.files.values()]
    assert len(parts) > 1 and max(map(len, parts)) <= 12_000
    names = [name for part in parts for name in zipfile.ZipFile(io.BytesIO(part)).namelist()]
    assert [sum(run_id in name for name in names) for run_id in run_ids] == [2, 2, 2]


async def test_forget_removes_keys_seats_and_text_but_not_a_block(bot, ana):
    ben = bot.chat.person("ben")
    await fund(bot, ana)
    await answered(bot, ben)
    answer, _ = await answered(bot, ana)
    await bot.council.records.put(ana.workspace_account, Rules(blocked=(ana.account,)))

    await ana.command("forget")
    asked = await ana.sees("1 run and 1 key", private=True)
    assert await bot.council.keyring.keys(ana.account)
    await ana.click("Delete everything", asked)

    await ana.sees("forgotten you")
    assert not await kinds_of(bot.council, ana.account)
    assert not await changes_to(bot.council, ana.account)
    assert not await bot.council.runs.ids_of(ana.account)
    assert await bot.council.runs.ids_of(ben.account)
    [entry] = await bot.council.store.audit.page(ana.workspace_account, limit=5)
    assert entry.actor.name == "" and "1 run" in entry.change
    assert (await bot.council.profiles.of(ana.workspace_account)).rules.blocked == (ana.account,)
    await ben.click("thinker1", answer)
    await ben.sees("has been deleted", private=True)


async def test_an_admin_removes_a_leaver_from_a_list_and_only_here(bot, ana, monkeypatch):
    monkeypatch.setattr(leavers, "PAGE", 1)
    root, ben = bot.chat.person("root", admin=True), bot.chat.person("ben")
    await fund(bot, ana)
    answer, _ = await answered(bot, ben)
    await answered(bot, ana)
    abroad = bot.chat.person("ana", workspace="away")  # on Discord, the same account
    await fund(bot, abroad)
    _, elsewhere = await answered(bot, abroad)
    workspace = root.workspace_account
    await bot.council.records.put(workspace, Rules(admins=(ana.account, ben.account)))

    await root.act("leaver_form", answer)
    await root.click("More members", await root.sees("2 members", button="ben"))
    await root.click("ana")
    await root.click("Remove for good", await root.sees("their 1 run"))

    await root.sees("Their data here is removed")
    assert await bot.council.runs.ids_of(abroad.account) == [elsewhere]
    assert len(await stored(bot.council, "texts")) == 2
    assert await bot.council.keyring.keys(abroad.account)
    assert bool(await kinds_of(bot.council, ana.account)) == (bot.chat.name == "discord")
    assert (await bot.council.profiles.of(workspace)).rules.admins == (ben.account,)
    assert ana.account in (await changes_to(bot.council, workspace))[0]


async def test_a_leaver_is_found_by_id_and_a_stranger_is_not(bot, ana):
    root, zoe = bot.chat.person("root", admin=True), bot.chat.person("zoe", workspace="away")
    await fund(bot, zoe)
    answer, _ = await answered(bot, ana)

    for member, expected in ((zoe, "keeps nothing of that member"), (ana, "their 1 run")):
        await root.act("leaver_find", answer)
        await root.submit({"Or their member id": f" <@{member.id}> "})
        await root.sees(expected, private=True)
    await root.act(f"leaver_remove|{zoe.account}", answer)
    await bot.chat.until(lambda: sum("keeps nothing" in m.text for m in root.visible()) == 2)
    assert await bot.council.keyring.keys(zoe.account)


async def test_an_uninstall_takes_the_keys_at_once_and_a_reinstall_keeps_the_rest(bot):
    zoe = bot.chat.person("zoe", workspace="away")
    workspace = zoe.workspace_account
    await bot.council.keyring.add(workspace, "openrouter", WORKSPACE_KEY)
    await fund(bot, zoe)
    await answered(bot, zoe)
    bot.provider.hold("*")
    await zoe.command("ask", "Is this one stopped?")
    await zoe.sees(button="Stop")
    await bot.provider.until(lambda: bot.provider.open_calls)

    async with handled(bot, "uninstalled"):
        await bot.chat.uninstall("away")

    await bot.provider.until(lambda: not bot.provider.open_calls)
    assert not {"key", "slack installation"} & await kinds_of(bot.council, workspace)
    assert bool(await bot.council.keyring.keys(zoe.account)) == (bot.chat.name == "discord")
    assert await bot.council.records.get(workspace, Uninstalled)
    async with handled(bot, "installed"):
        await bot.chat.install("away")
    assert not await bot.council.records.get(workspace, Uninstalled)
    assert len(await bot.council.runs.ids_of(zoe.account)) == 2


async def test_an_uninstall_while_the_bot_was_stopped_counts_once_it_is_certain(bot, ana):
    chat, zoe = bot.chat, bot.chat.person("zoe", workspace="away")
    for member in (ana, zoe):
        await bot.council.keyring.add(member.workspace_account, "openrouter", WORKSPACE_KEY)
    await answered(bot, zoe)
    await bot.close()
    if chat.name == "discord":
        zoe.guild.has_bot = False
    else:
        zoe.team.is_revoked = True
    await bot.start()
    await bot.council.keyring.add("discord:77", "openrouter", WORKSPACE_KEY)
    await note_seen(bot.council.records, "discord:77", app="another application's")

    async def uninstalled():
        await bot.app.front.look_for_uninstalls(bot.app.platforms)
        return [workspace for workspace, _ in await bot.council.records.everyone(Uninstalled)]

    chat.fail("guild" if chat.name == "discord" else "auth.test", status=503)
    assert await uninstalled() == []
    assert await uninstalled() == [zoe.workspace_account]
    assert not {"key", "slack installation"} & await kinds_of(bot.council, zoe.workspace_account)


async def test_an_outage_is_no_uninstall(bot, ana):
    await bot.council.keyring.add(ana.workspace_account, "openrouter", WORKSPACE_KEY)
    await bot.seat(account=ana.workspace_account)
    if bot.chat.name == "discord":
        async with handled(bot, "installed"):
            await bot.chat.outage()
    await bot.chat.drop_connection()
    await bot.chat.connected()

    await answered(bot, ana)

    assert {call.key for call in bot.provider.calls} == {WORKSPACE_KEY}
    assert not await bot.council.records.everyone(Uninstalled)
