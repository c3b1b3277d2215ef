import stat
import zipfile

import pytest

from bot.settings import load_settings
from engine.people import Person, Place
from engine.store.opening import open_store
from tests.samples import new_run, sample_run


@pytest.fixture
async def runs(terminal):
    """Member 7 has asked in the Discord servers 1 and 2, and member 8 in server 1."""
    ids = {}
    async with open_store(load_settings().engine) as store:
        for member, server in ((7, 1), (7, 2), (8, 1)):
            where = {"platform": "discord", "workspace": f"discord:{server}"}
            who = {
                "asker": Person(member=f"discord:user:{member}", **where),
                "place": Place(channel="3", **where),
            }
            run = sample_run(**who)
            await store.runs.open(new_run(id=run.id, **who), "a bot")
            await store.runs.save(run, "a bot", run.calls)
            ids[member, server] = run.id
    return ids


async def kept(terminal, runs):
    return {whose for whose, id_ in runs.items() if (await terminal("show", id_)).code == 0}


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (["forget", "7"], {(8, 1)}),
        (["forget", "discord:user:7", "--workspace", "1"], {(7, 2), (8, 1)}),
        (["forget-workspace", "discord:1"], {(7, 2)}),
        (["delete", (8, 1)], {(7, 1), (7, 2)}),
    ],
)
async def test_deleting_takes_a_confirmation_and_only_what_is_named(
    terminal, runs, arguments, left
):
    arguments = [runs.get(word, word) for word in arguments]
    unconfirmed = await terminal("privacy", *arguments)
    assert unconfirmed.code == 1 and "--yes" in unconfirmed.err
    assert await kept(terminal, runs) == set(runs)

    done = await terminal.ok("privacy", *arguments, "--yes")

    assert f"Deleted {3 - len(left)} run" in done.out
    assert await kept(terminal, runs) == left


@pytest.mark.parametrize(
    "arguments",
    [
        ["forget", "9"],
        ["forget", "discord:1"],
        ["forget", "8", "--workspace", "2"],
        ["forget", "8", "--workspace", ""],
        ["forget-workspace", "discord:user"],
        ["forget-workspace", "5"],
        ["delete", "nothing"],
    ],
)
async def test_a_wrong_name_deletes_nothing(terminal, runs, arguments):
    assert (await terminal("privacy", *arguments, "--yes")).code == 1
    assert await kept(terminal, runs) == set(runs)


async def test_members_are_listed_and_exported_to_a_new_private_file(terminal, runs):
    listed = (await terminal.ok("privacy", "members", "--workspace", "2")).out
    assert "discord:user:7" in listed and "user:8" not in listed

    await terminal.ok("privacy", "export", "7", "-o", "seven.zip")
    again = await terminal("privacy", "export", "8", "-o", "seven.zip")

    assert again.code == 1 and "exists" in again.err
    path = terminal.folder / "seven.zip"
    names = " ".join(zipfile.ZipFile(path).namelist())
    assert {whose for whose, id_ in runs.items() if id_ in names} == {(7, 1), (7, 2)}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
