import asyncio
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from engine.errors import CouncilError
from engine.store.backup import back_up, restore
from engine.store.location import sqlite_path
from engine.store.master_key import master_key_path
from engine.store.opening import open_store
from engine.store.presence import AlreadyRunning, hold_presence
from engine.store.rotation import rotate_master_key
from tests.engine.store.stored import KEY, MEMBER, finish, on_disk


@pytest.fixture
async def backup(sqlite_config, tmp_path):
    async with open_store(sqlite_config) as store:
        await finish(store, id="before")
        await store.records.put(MEMBER, KEY)
        file = await back_up(sqlite_config, tmp_path / "100% sûr?.db")
        await finish(store, id="after")
    return file


async def runs_in(config):
    async with open_store(config) as store:
        return await store.runs.ids_of(MEMBER)


async def test_a_live_backup_restores_on_another_machine(sqlite_config, sqlite_store, tmp_path):
    run = await finish(sqlite_store)
    with hold_presence(sqlite_config):
        file, *_ = await asyncio.gather(
            back_up(sqlite_config, tmp_path), *(finish(sqlite_store) for _ in range(10))
        )
    assert file.stat().st_mode & 0o777 == 0o600

    fresh = replace(sqlite_config, data_dir=tmp_path / "fresh")
    with pytest.raises(CouncilError, match="master key is missing"):
        await restore(fresh, file)
    shutil.copy(master_key_path(sqlite_config), master_key_path(fresh))
    assert await restore(fresh, file) is None
    assert sqlite_path(fresh).stat().st_mode & 0o777 == 0o600
    async with open_store(fresh) as store:
        assert await store.runs.load(run.id) == run


async def test_nothing_is_overwritten_unasked_or_under_a_live_bot(sqlite_config, backup):
    with pytest.raises(CouncilError, match="already exists"):
        await back_up(sqlite_config, backup)
    with pytest.raises(CouncilError, match="already exists"):
        await restore(sqlite_config, backup)
    with hold_presence(sqlite_config), pytest.raises(AlreadyRunning):
        await restore(sqlite_config, backup, overwrite=True)

    kept = await restore(sqlite_config, backup, overwrite=True)

    assert await runs_in(sqlite_config) == ["before"]
    replaced = replace(sqlite_config, database_url=f"sqlite:///{kept}")
    assert await runs_in(replaced) == ["before", "after"]


async def test_a_restore_replaces_a_damaged_database_and_its_log(sqlite_config, backup):
    async with open_store(sqlite_config) as store:
        await finish(store)
        log = sqlite_config.data_dir / "council.db-wal"
        left_by_a_crash = log.read_bytes()
    log.write_bytes(left_by_a_crash)
    sqlite_path(sqlite_config).write_text("ruined")

    await restore(sqlite_config, backup, overwrite=True)
    assert await runs_in(sqlite_config) == ["before"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("missing", "There is no database"),
        ("empty", "not a Council database"),
        ("cut short", "malformed"),
        ("altered", "does not decrypt"),
        ("older key", "when it was made"),
    ],
)
async def test_a_bad_backup_changes_nothing(sqlite_config, backup, fault, message):
    match fault:
        case "missing":
            backup.unlink()
        case "empty":
            backup.write_bytes(b"")
        case "cut short":
            backup.write_bytes(backup.read_bytes()[:50_000])
        case "altered":
            with closing(sqlite3.connect(backup)) as connection, connection:
                connection.execute("UPDATE calls SET body = zeroblob(64) WHERE number = 2")
        case "older key":
            await rotate_master_key(sqlite_config)
    before = on_disk(sqlite_config)

    with pytest.raises(CouncilError, match=message):
        await restore(sqlite_config, backup, overwrite=True)
    assert on_disk(sqlite_config) == before


async def test_a_backup_that_cannot_be_made_says_why(sqlite_config, sqlite_store, tmp_path):
    with pytest.raises(CouncilError, match="No such file or directory"):
        await back_up(sqlite_config, tmp_path / "nowhere" / "backup.db")
    with pytest.raises(CouncilError, match="pg_dump"):
        await back_up(replace(sqlite_config, database_url="postgresql://db.invalid/x"), tmp_path)
