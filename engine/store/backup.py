"""Backs up and restores a SQLite installation. A backup opens only with its master key."""

import asyncio
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.store.location import sqlite_path
from engine.store.master_key import WrongMasterKey, whole_file
from engine.store.opening import open_store
from engine.store.presence import hold_presence
from engine.store.verification import verify

FILE_SUFFIXES = ("", "-wal", "-shm")


async def back_up(config: EngineConfig, destination: Path) -> Path:
    """Copy the database as it is at one moment, into a new file or a folder. Returns the file."""
    return await asyncio.to_thread(_back_up, _database_file(config), destination)


async def restore(config: EngineConfig, backup: Path, *, overwrite: bool = False) -> Path | None:
    """Verify a backup and put it in place. Returns where the database it replaced now is."""
    database = _database_file(config)
    with hold_presence(config), _explaining(f"{backup} cannot be restored"):
        if database.exists() and not overwrite:
            raise CouncilError(
                f"{database} already exists. Restore with --overwrite to replace it; "
                "it will be kept under another name."
            )
        with whole_file(database) as staged:
            await asyncio.to_thread(_copy, backup, staged)
            try:
                async with open_store(replace(config, database_url=f"sqlite:///{staged}")) as store:
                    await verify(store)
            except WrongMasterKey as error:
                raise CouncilError(
                    f"{error} A backup needs the master key that was in use when it was made."
                ) from None
            return _set_aside(database)


def _database_file(config: EngineConfig) -> Path:
    if path := sqlite_path(config):
        return path.resolve()
    raise CouncilError("This installation is on PostgreSQL: use pg_dump and pg_restore.")


def _back_up(database: Path, destination: Path) -> Path:
    with _explaining(f"No backup was written to {destination}"):
        if destination.is_dir():
            destination /= f"council-{_stamp()}.db"
        if destination.exists():
            raise CouncilError(f"{destination} already exists. Choose another name.")
        with whole_file(destination) as staged:
            _copy(database, staged)
    return destination


def _copy(source: Path, target: Path) -> None:
    if not source.is_file():
        raise CouncilError(f"There is no database at {source}. Check the path.")
    with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name='data_keys'").fetchall():
            raise CouncilError(f"{source} is not a Council database. Check the path.")
        connection.execute("VACUUM INTO ?", [str(target)])
    with closing(sqlite3.connect(target)) as connection:
        if connection.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise CouncilError(f"{source} is damaged. Use an earlier backup.")


def _set_aside(database: Path) -> Path | None:
    """The log files go too: SQLite would play them into the restored database."""
    kept = Path(f"{database}.replaced-{_stamp()}")
    while kept.exists():
        kept = Path(f"{kept}+")
    for suffix in FILE_SUFFIXES:
        if (file := Path(f"{database}{suffix}")).exists():
            file.rename(f"{kept}{suffix}")
    return kept if kept.exists() else None


def _stamp() -> str:
    return time.strftime("%Y%m%d-%H%M%S")


@contextmanager
def _explaining(outcome: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CouncilError(f"{outcome}: {cause}. Check the path and the free space.") from error
