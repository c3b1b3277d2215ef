"""What a release stored opens whole in this version."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from engine.service import open_council
from engine.store.opening import open_store
from engine.store.verification import verify
from tests.engine.store.releases.reading import config_for, contents
from tests.engine.store.releases.writing import LEDGER, write

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.db"))


@pytest.fixture(params=[*RELEASES, None], ids=lambda path: path.stem if path else "unreleased")
async def release(request, tmp_path):
    database = request.param or tmp_path / "unreleased.db"
    if not request.param:
        await write(database)
    shutil.copyfile(database, tmp_path / "council.db")
    return config_for(tmp_path), json.loads(database.with_suffix(".json").read_text())


def without_new_fields(found, expected):
    if isinstance(found, dict) and isinstance(expected, dict):
        return {k: without_new_fields(v, expected[k]) for k, v in found.items() if k in expected}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(without_new_fields, found, expected))
    return found


async def test_every_value_reads_as_it_was_written(release):
    config, expected = release
    async with open_store(config) as store:
        await verify(store)
        found = await contents(store)

    assert RELEASES and all(expected.values())
    assert without_new_fields(found, expected) == expected


async def test_its_open_run_is_closed_and_settled_with_its_draft_kept(release):
    config, _ = release
    async with open_council(config) as council:
        _, with_reservation = (await council.runs.used([LEDGER]))[LEDGER]
        await council.recover(["slack"])
        await council.settled("open")
        run = await council.runs.load("open")
        _, settled = (await council.runs.used([LEDGER]))[LEDGER]

    assert run.status == "failed" and [draft.seat for draft in run.finished_drafts] == ["gemini"]
    assert (with_reservation, settled) == (Decimal("1.012"), Decimal("0.014"))
