"""The lock that a running bot holds on its SQLite database. It dies with its process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.store.location import data_folder, sqlite_path


class AlreadyRunning(CouncilError):
    pass


@contextmanager
def hold_presence(config: EngineConfig) -> Iterator[None]:
    """Keeps out a second bot, a restore and a transfer. Does nothing on PostgreSQL."""
    database = sqlite_path(config)
    if database is None:
        yield
        return
    path = database.resolve().with_name(f"{database.resolve().name}.lock")
    with data_folder(config):
        path.touch(mode=0o600)
    # An empty SQLite file makes a lock that behaves the same on every system.
    with closing(sqlite3.connect(path, timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise AlreadyRunning(
                f"Council is already running on {database}. Stop it first; a second "
                "installation needs a COUNCIL_DATA_DIR of its own."
            ) from None
        yield
