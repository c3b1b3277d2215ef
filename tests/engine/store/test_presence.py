import subprocess
import sys
from dataclasses import replace

import pytest

from engine.store.opening import open_store
from engine.store.presence import AlreadyRunning, hold_presence
from tests.engine.store.stored import finish

BOT = """
import pathlib, sys
from engine.config import EngineConfig
from engine.store.presence import hold_presence
with hold_presence(EngineConfig(data_dir=pathlib.Path(sys.argv[1]))):
    print("running", flush=True)
    input()
"""


async def test_a_second_bot_is_refused_until_the_first_dies(sqlite_config):
    command = [sys.executable, "-c", BOT, sqlite_config.data_dir]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bot:
        assert bot.stdout.readline().strip() == b"running"
        with pytest.raises(AlreadyRunning, match="already running"), hold_presence(sqlite_config):
            pass
        async with open_store(sqlite_config) as terminal:
            await finish(terminal)
        bot.kill()
    with hold_presence(sqlite_config):
        pass


def test_postgres_takes_no_lock(sqlite_config):
    config = replace(sqlite_config, database_url="postgresql://db.invalid/council")
    with hold_presence(config), hold_presence(config):
        assert not config.data_dir.exists()
