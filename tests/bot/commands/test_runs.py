import json

import pytest

from bot.settings import load_settings
from engine.store.opening import open_store
from tests.samples import DRAFTS, QUESTION, new_run, sample_run


@pytest.fixture
async def run(terminal):
    run = sample_run()
    async with open_store(load_settings().engine) as store:
        await store.runs.open(new_run(id=run.id), "a bot")
        await store.runs.save(run, "a bot", run.calls)
    return run


async def test_show_has_whole_drafts_and_provenance(terminal, run):
    shown = (await terminal.ok("show", run.id)).out
    wanted = (QUESTION, run.answer, *DRAFTS.values(), "2 of 3", "gptoss disputes: “a busy queue")
    assert [part for part in wanted if part not in shown] == []
    assert "200 in, 400 out" in shown and "Ada's key" in shown


async def test_export_follows_the_suffix_and_overwrites_nothing(terminal, run):
    assert DRAFTS["gptoss"] in (await terminal.ok("export", run.id)).out
    await terminal.ok("export", run.id, "-o", "run.json")
    again = await terminal("export", run.id, "-o", "run.json", "--format", "html")
    assert again.code == 1 and "exists" in again.err
    assert json.loads((terminal.folder / "run.json").read_text())["run_id"] == run.id


@pytest.mark.parametrize("command", ["show", "export"])
async def test_an_unknown_run_is_an_error(terminal, command):
    result = await terminal(command, "nothing")
    assert (result.code, result.out) == (1, "") and "no run" in result.err
