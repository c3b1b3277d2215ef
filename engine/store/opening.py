"""Opens the store: connects, migrates and unlocks."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

import migrations
from engine.config import EngineConfig
from engine.errors import CouncilError, StoreUnavailable
from engine.store.audit import Audit
from engine.store.database import Database, lock
from engine.store.erasure import Erasure
from engine.store.leases import Leases
from engine.store.location import data_folder, database_url, sqlite_path
from engine.store.master_key import Unlocked, unlock
from engine.store.records import Records
from engine.store.runs import Runs
from engine.store.search import Search
from engine.store.usage import Usage
from engine.store.vault import Vault

MIGRATIONS = Path(migrations.__file__).parent


@dataclass(frozen=True)
class Store:
    database: Database
    vault: Vault
    records: Records
    runs: Runs
    leases: Leases
    search: Search
    usage: Usage
    audit: Audit
    erasure: Erasure


@asynccontextmanager
async def open_store(config: EngineConfig) -> AsyncIterator[Store]:
    def prepare(connection: Connection) -> Unlocked:
        migrate(connection)
        return unlock(connection, config)

    with data_folder(config), explaining_faults():
        path = sqlite_path(config)
        if path and not path.exists():
            path.touch(mode=0o600)  # SQLite gives its log files the same mode
        database = Database(database_url(config))
    try:
        with data_folder(config), explaining_faults():
            unlocked = await database.write(prepare)
        if unlocked.retired_a_key:
            await database.scrub()
        vault = Vault(unlocked.data_key)
        runs = Runs(database, vault)
        yield Store(
            database=database,
            vault=vault,
            records=Records(database, vault),
            runs=runs,
            leases=Leases(database),
            search=Search(database, vault),
            usage=Usage(database, runs),
            audit=Audit(database, vault),
            erasure=Erasure(database),
        )
    finally:
        await database.close()


@contextmanager
def explaining_faults() -> Iterator[None]:
    """Tells the operator why a database does not open."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "psycopg":
            raise
        raise CouncilError(
            "PostgreSQL needs Council's `postgres` extra: install it with `.[postgres]`."
        ) from error
    except (DBAPIError, StoreUnavailable) as error:
        fault = error if isinstance(error, DBAPIError) else error.__cause__
        cause = str(getattr(fault, "orig", fault)).partition("\n")[0]
        raise CouncilError(
            f"The database cannot be used ({cause}). Check COUNCIL_DATA_DIR and "
            "COUNCIL_DATABASE_URL; if the file is damaged, restore a backup."
        ) from error


def migrate(connection: Connection) -> None:
    lock(connection, "migrations")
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
