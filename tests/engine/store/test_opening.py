import asyncio
import socket
import stat
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydantic import SecretStr
from sqlalchemy import text

from engine.errors import CouncilError
from engine.keys import Key
from engine.store.master_key import master_key_path
from engine.store.opening import open_store
from engine.store.schema import metadata
from tests.engine.store.stored import KEY, MEMBER, SECRET, execute, finish, on_disk


async def refusal(config):
    with pytest.raises(CouncilError) as raised:
        async with open_store(config):
            pass
    return str(raised.value)


async def test_the_migrations_build_the_schema(store):
    differences = await store.database.read(
        lambda connection: compare_metadata(MigrationContext.configure(connection), metadata)
    )
    assert differences == []


async def test_files_are_private_and_hold_no_plaintext(sqlite_config, sqlite_store):
    await sqlite_store.records.put(MEMBER, KEY)
    run = await finish(sqlite_store, title="A canary title")

    modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in sqlite_config.data_dir.iterdir()}
    names = ["master.key", "council.db", "council.db-wal", "council.db-shm"]
    assert modes == dict.fromkeys(names, 0o600)
    written = on_disk(sqlite_config)
    assert run.id.encode() in written
    for private in (SECRET, run.question.text, run.answer, run.title, run.calls[0].text):
        assert private[:14].encode() not in written


async def test_a_missing_or_wrong_master_key_stops_the_start_and_changes_nothing(config):
    async with open_store(config) as store:
        await store.records.put(MEMBER, KEY)
    path = master_key_path(config)
    right = path.read_text().strip()

    path.unlink()
    assert "master key is missing" in await refusal(config)
    assert not path.exists()
    path.write_text("w" * 43)
    assert "is not the one" in await refusal(config)
    assert path.read_text() == "w" * 43

    path.write_bytes(f"\ufeff{right} \r\n".encode())
    outside = replace(config, secret_key=SecretStr("w" * 43))
    assert "COUNCIL_SECRET_KEY is not the one" in await refusal(outside)
    async with open_store(config) as store:
        assert await store.records.all(MEMBER, Key) == [KEY]


async def test_two_first_starts_agree_on_one_key(config):
    async def start(account):
        async with open_store(config) as store:
            await store.records.put(account, KEY)

    await asyncio.gather(start("one"), start("two"))
    async with open_store(config) as store:
        assert sorted(await store.records.everyone(Key)) == [("one", KEY), ("two", KEY)]


async def test_a_newer_database_is_refused(sqlite_config, sqlite_store):
    await execute(sqlite_store, text("UPDATE alembic_version SET version_num = '9999'"))
    assert "Upgrade Council" in await refusal(sqlite_config)


@pytest.mark.parametrize("url", ["mysql://u:hunter2@h/x", "hunter2", "sqlite:///:memory:"])
async def test_a_malformed_url_is_named_but_not_shown(sqlite_config, url):
    message = await refusal(replace(sqlite_config, database_url=url))
    assert "COUNCIL_DATABASE_URL must look like" in message
    assert "hunter2" not in message


async def test_a_weak_master_key_is_refused(sqlite_config):
    assert "at least 16" in await refusal(replace(sqlite_config, secret_key=SecretStr("short")))


async def test_a_file_that_is_no_database_is_left_alone(sqlite_config):
    sqlite_config.data_dir.mkdir()
    (sqlite_config.data_dir / "council.db").write_text("not a database " * 100)
    assert "restore a backup" in await refusal(sqlite_config)
    assert on_disk(sqlite_config) == b"not a database " * 100


async def test_an_unusable_data_folder_is_named(sqlite_config):
    sqlite_config.data_dir.write_text("a file")
    assert str(sqlite_config.data_dir) in await refusal(sqlite_config)


async def test_a_server_that_is_down_is_explained(sqlite_config, impatient, caplog):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"postgresql://council:hunter2@127.0.0.1:{unused.getsockname()[1]}/council"
        message = await refusal(replace(sqlite_config, database_url=url))
    assert "refused" in message
    assert "hunter2" not in message + caplog.text
