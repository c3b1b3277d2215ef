"""The master key, which wraps the data key. It is generated once and never replaced silently."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from sqlalchemy import Connection, delete, func, insert, select

from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.store.database import lock
from engine.store.schema import data_keys
from engine.store.vault import Damaged, Vault

SHORTEST_MASTER_KEY = 16


class WrongMasterKey(CouncilError):
    pass


@dataclass(frozen=True)
class Unlocked:
    data_key: bytes = field(repr=False)
    retired_a_key: bool = False


def master_key_path(config: EngineConfig) -> Path:
    return config.data_dir / "master.key"


def generate_master_key() -> str:
    return secrets.token_urlsafe(32)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a file to fill. It appears at `path` whole or not at all, for its owner alone."""
    with tempfile.TemporaryDirectory(prefix=".council-", dir=path.parent) as folder:
        staged = Path(folder, path.name)
        staged.touch(mode=0o600)
        yield staged
        _sync(staged, os.O_RDWR)
        staged.replace(path)
    if os.name == "posix":
        _sync(path.parent, os.O_RDONLY)


def write_master_key(path: Path, master_key: str) -> None:
    with whole_file(path.resolve()) as staged:
        staged.write_text(master_key + "\n")


def wrap(connection: Connection, data_key: bytes, master_key: str) -> int:
    """Store the data key under this master key too, and return the wrapping's number."""
    if len(master_key) < SHORTEST_MASTER_KEY:
        raise CouncilError(
            f"The master key (COUNCIL_SECRET_KEY) needs at least {SHORTEST_MASTER_KEY} random "
            "characters. Make one with `openssl rand -base64 32`."
        )
    number = (connection.scalar(select(func.max(data_keys.c.number))) or 0) + 1
    wrapped = _wrapper(master_key).encrypt(data_key, data_keys.name, number)
    connection.execute(insert(data_keys).values(number=number, wrapped=wrapped))
    return number


def unlock(connection: Connection, config: EngineConfig) -> Unlocked:
    """The data key; a new one if the database has none.

    The first use of a master key retires the ones before it, which completes a rotation.
    """
    lock(connection, data_keys.name)
    path = master_key_path(config)
    master_key = _current_master_key(config)
    wrappings = connection.execute(select(data_keys).order_by(data_keys.c.number.desc())).all()
    if not wrappings:
        if master_key is None:
            master_key = generate_master_key()
            write_master_key(path, master_key)
        data_key = secrets.token_bytes(32)
        wrap(connection, data_key, master_key)
        return Unlocked(data_key)
    if master_key is None:
        raise CouncilError(
            f"The database holds encrypted data, but its master key is missing. Restore {path} "
            "from your backup, or set COUNCIL_SECRET_KEY. Nothing was changed."
        )
    for number, wrapped in wrappings:
        try:
            data_key = _wrapper(master_key).decrypt(wrapped, data_keys.name, number)
        except Damaged:
            continue
        retired = connection.execute(delete(data_keys).where(data_keys.c.number < number))
        return Unlocked(data_key, retired_a_key=retired.rowcount > 0)
    source = "COUNCIL_SECRET_KEY" if config.secret_key else path
    raise WrongMasterKey(
        f"The master key in {source} is not the one that this database was encrypted with. "
        "Restore the right key. Nothing was changed."
    )


def _current_master_key(config: EngineConfig) -> str | None:
    if config.secret_key:
        return config.secret_key.get_secret_value().strip()
    path = master_key_path(config)
    return (path.read_text("utf-8-sig", "replace").strip() or None) if path.exists() else None


def _wrapper(master_key: str) -> Vault:
    return Vault(HKDF(SHA256(), 32, None, b"council master key").derive(master_key.encode()))


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
