"""Opens the store: connects, migrates and unlocks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DatabaseError

import migrations
from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.store.database import Database
from engine.store.leases import Leases
from engine.store.master_key import unlock
from engine.store.records import Records
from engine.store.runs import Runs
from engine.store.search import Search
from engine.store.vault import Vault

DRIVERS = {
    "sqlite": "sqlite+aiosqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}
MIGRATIONS = Path(migrations.__file__).parent
OPENING_LOCK = 0x636F756E


@dataclass(frozen=True)
class Store:
    database: Database
    vault: Vault
    records: Records
    runs: Runs
    leases: Leases
    search: Search


def database_url(config: EngineConfig) -> str:
    try:
        url = make_url(config.database_url or "sqlite://")
        url = url.set(drivername=DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise CouncilError(
            "COUNCIL_DATABASE_URL must look like postgresql://user:password@host/name or "
            "sqlite:////path/to/file."
        ) from None
    if url.get_backend_name() == "sqlite" and not url.database:
        url = url.set(database=str(config.data_dir / "council.db"))
    return url.render_as_string(hide_password=False)


@asynccontextmanager
async def open_store(config: EngineConfig) -> AsyncIterator[Store]:
    database = _connect(config)
    try:
        try:
            data_key = await database.write(lambda connection: _prepare(connection, config))
        except DatabaseError as error:
            raise CouncilError(
                f"The database cannot be opened ({error.orig}). Check COUNCIL_DATA_DIR and "
                "COUNCIL_DATABASE_URL, or restore a backup."
            ) from error
        vault = Vault(data_key)
        yield Store(
            database=database,
            vault=vault,
            records=Records(database, vault),
            runs=Runs(database, vault),
            leases=Leases(database),
            search=Search(database, vault),
        )
    finally:
        await database.close()


def _connect(config: EngineConfig) -> Database:
    url = database_url(config)
    try:
        config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Database(url)
    except OSError as error:
        raise CouncilError(
            f"Council cannot keep its data in {config.data_dir}: {error.strerror}. "
            "Set COUNCIL_DATA_DIR to a folder that it may write to."
        ) from error
    except ModuleNotFoundError as error:
        raise CouncilError(
            "PostgreSQL needs Council's `postgres` extra: install it with `.[postgres]`."
        ) from error


def _prepare(connection: Connection, config: EngineConfig) -> bytes:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(OPENING_LOCK)))
    _migrate(connection)
    return unlock(connection, config)


def _migrate(connection: Connection) -> None:
    # A revision's id is its file's number, so the usual start need not import Alembic.
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/0*.py"))
    current = None
    if inspect(connection).has_table("alembic_version"):
        current = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current == known[-1]:
        return
    if current and current not in known:
        raise CouncilError("This database was written by a newer Council. Upgrade Council.")

    from alembic import command
    from alembic.config import Config

    alembic = Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(alembic, "head")
