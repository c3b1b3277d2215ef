import asyncio
import itertools
from dataclasses import replace

import pytest
from pydantic import SecretStr
from sqlalchemy import Engine, event, select

from engine.errors import CouncilError
from engine.keys import Key
from engine.store import master_key
from engine.store.master_key import WrongMasterKey, master_key_path
from engine.store.opening import open_store
from engine.store.rotation import rotate_master_key
from engine.store.schema import data_keys
from tests.engine.store.stored import KEY, MEMBER, on_disk


class Killed(Exception):
    pass


def using(config, key):
    return replace(config, secret_key=SecretStr(key))


async def opens(config):
    try:
        async with open_store(config) as store:
            return await store.records.all(MEMBER, Key) == [KEY]
    except WrongMasterKey:
        return False


async def test_the_key_file_changes_under_a_running_bot(config, store):
    old = master_key_path(config).read_text()
    [(old_wrapping,)] = await store.database.rows(select(data_keys.c.wrapped))

    assert await rotate_master_key(config) is None

    await store.records.put(MEMBER, KEY)
    assert not await opens(using(config, old))
    assert await opens(config)
    assert master_key_path(config).stat().st_mode & 0o777 == 0o600
    assert old_wrapping not in on_disk(config)


async def test_an_outside_key_works_until_the_new_one_is_first_used(config):
    old = using(config, "the first master key")
    async with open_store(old) as store:
        await store.records.put(MEMBER, KEY)

    new = using(config, await rotate_master_key(old))

    assert [await opens(each) for each in (old, new, old, new)] == [True, True, False, True]
    assert not master_key_path(config).exists()


async def test_a_rotation_may_die_before_any_commit_or_sync(config, store, monkeypatch):
    await store.records.put(MEMBER, KEY)
    path, sync, switched = master_key_path(config), master_key._sync, []
    steps_left = -1

    def step(*_):
        nonlocal steps_left
        steps_left -= 1
        if steps_left == 0:
            raise Killed

    monkeypatch.setattr(master_key, "_sync", lambda *arguments: step() or sync(*arguments))
    event.listen(Engine, "commit", step)
    try:
        for steps in itertools.count(1):
            old, steps_left = path.read_text(), steps
            try:
                await rotate_master_key(config)
                break
            except Killed:
                switched.append(path.read_text() != old)
            assert await opens(config)
            assert await opens(using(config, old)) != switched[-1]
    finally:
        event.remove(Engine, "commit", step)
    assert switched == [False, False, False, True, True]


async def test_rotations_at_once_leave_a_key_that_works(config, store):
    await store.records.put(MEMBER, KEY)
    results = await asyncio.gather(
        *(rotate_master_key(config) for _ in range(3)), return_exceptions=True
    )
    assert None in results
    assert all(result is None or "Another rotation" in str(result) for result in results)
    assert await opens(config)


async def test_a_wrong_key_cannot_rotate(sqlite_config, sqlite_store):
    with pytest.raises(CouncilError, match="is not the one"):
        await rotate_master_key(using(sqlite_config, "some other master key"))
