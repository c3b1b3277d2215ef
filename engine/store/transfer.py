"""Copies a SQLite installation into PostgreSQL, all or nothing. The master key stays the same."""

import asyncio
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, Table, create_engine, exists, select, text

from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.store.database import POSTGRES_OPTIONS, AnyRow, lock
from engine.store.location import database_url, sqlite_path
from engine.store.opening import explaining_faults, migrate, open_store
from engine.store.presence import hold_presence
from engine.store.schema import data_keys, metadata
from engine.store.verification import verify

BATCH = 500
OTHER_COUNCILS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    "AND application_name = current_setting('application_name') AND pid <> pg_backend_pid()"
)


async def copy_to_postgres(config: EngineConfig, url: str) -> dict[str, int]:
    """Returns the rows copied, by table. The SQLite file is left as it is."""
    target = replace(config, database_url=url)
    if sqlite_path(target):
        raise CouncilError("The target must look like postgresql://user:password@host/name.")
    source = config if sqlite_path(config) else replace(config, database_url=None)
    path = sqlite_path(source)
    if not (path and path.exists()):
        raise CouncilError(f"There is no database at {path}. Check COUNCIL_DATA_DIR.")
    with hold_presence(source):
        async with open_store(source) as store:
            await verify(store)
        with explaining_faults():
            return await asyncio.to_thread(_copy, path, database_url(target))


def _copy(path: Path, url: str) -> dict[str, int]:
    sqlite = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool)
    postgres = create_engine(
        url, poolclass=NullPool, hide_parameters=True, connect_args=POSTGRES_OPTIONS
    )
    with sqlite.connect() as source, postgres.begin() as target:
        source.exec_driver_sql("BEGIN")  # every table as it is at one moment
        migrate(target)
        _make_room(target)
        return {table.name: _copy_table(source, target, table) for table in metadata.sorted_tables}


def _make_room(target: Connection) -> None:
    """A database that Council has only opened holds a data key and nothing under it."""
    lock(target, data_keys.name)
    tables = (table for table in metadata.sorted_tables if table is not data_keys)
    if any(target.scalar(select(exists().select_from(table))) for table in tables):
        raise CouncilError(
            "That PostgreSQL database already holds Council's data. Copy into an empty one."
        )
    if target.execute(data_keys.delete()).rowcount and target.scalar(OTHER_COUNCILS):
        raise CouncilError("Council is running on that PostgreSQL database. Stop it first.")


def _copy_table(source: Connection, target: Connection, table: Table) -> int:
    count = checksum = 0
    for rows in _batches(source, table):
        target.execute(table.insert(), [row._asdict() for row in rows])
        count += len(rows)
        checksum += _checksum(rows)
    if checksum != sum(map(_checksum, _batches(target, table))):
        raise CouncilError(
            f"The copy of `{table.name}` differs from the original, so nothing was kept. "
            "Check that the PostgreSQL database's encoding is UTF8."
        )
    return count


def _batches(connection: Connection, table: Table) -> Iterator[Sequence[AnyRow]]:
    return connection.execute(select(table).execution_options(yield_per=BATCH)).partitions()


def _checksum(rows: Sequence[AnyRow]) -> int:
    """The same in any order."""
    return sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)
