"""Where the database is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from engine.config import EngineConfig
from engine.errors import CouncilError

DRIVERS = {
    "sqlite": "sqlite+aiosqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}


def database_url(config: EngineConfig) -> str:
    return _url(config).render_as_string(hide_password=False)


def sqlite_path(config: EngineConfig) -> Path | None:
    """None on PostgreSQL."""
    url = _url(config)
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


@contextmanager
def data_folder(config: EngineConfig) -> Iterator[None]:
    """Make the folder, and explain a failure to write there."""
    try:
        config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise CouncilError(
            f"Council cannot use {error.filename or config.data_dir}: {error.strerror}. "
            "Fix that, or set COUNCIL_DATA_DIR to a folder that it may write to."
        ) from error


def _url(config: EngineConfig) -> URL:
    malformed = CouncilError(
        "COUNCIL_DATABASE_URL must look like postgresql://user:password@host/name or "
        "sqlite:////path/to/file."
    )
    try:
        url = make_url(config.database_url or "sqlite://")
        url = url.set(drivername=DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise malformed from None
    if url.database == ":memory:":
        raise malformed
    if url.get_backend_name() == "sqlite" and not url.database:
        return url.set(database=str(config.data_dir / "council.db"))
    return url
