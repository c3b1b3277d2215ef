"""The master key, which wraps the data key. It is generated once and never replaced silently."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from sqlalchemy import Connection, insert, select

from engine.config import EngineConfig
from engine.errors import CouncilError
from engine.store.schema import data_keys
from engine.store.vault import Vault
from engine.values import new_id

SHORTEST_MASTER_KEY = 16


def master_key_path(config: EngineConfig) -> Path:
    return config.data_dir / "master.key"


def generate_master_key() -> str:
    return secrets.token_urlsafe(32)


def write_master_key(path: Path, master_key: str) -> None:
    """Whole or not at all, and readable by its owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(master_key + "\n")
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def wrap(connection: Connection, data_key: bytes, master_key: str) -> str:
    """Store the data key under this master key, and return the wrapping's id."""
    if len(master_key) < SHORTEST_MASTER_KEY:
        raise CouncilError(
            f"The master key (COUNCIL_SECRET_KEY) needs at least {SHORTEST_MASTER_KEY} random "
            "characters. Make one with `openssl rand -base64 32`."
        )
    wrapping = new_id()
    wrapped = _wrapper(master_key).encrypt(data_key, data_keys.name, wrapping)
    connection.execute(insert(data_keys).values(id=wrapping, wrapped=wrapped))
    return wrapping


def unlock(connection: Connection, config: EngineConfig) -> bytes:
    """The data key; a new one if the database has none."""
    path = master_key_path(config)
    master_key = _current_master_key(config)
    wrappings = connection.execute(select(data_keys)).all()
    if not wrappings:
        if master_key is None:
            master_key = generate_master_key()
            write_master_key(path, master_key)
        data_key = secrets.token_bytes(32)
        wrap(connection, data_key, master_key)
        return data_key
    if master_key is None:
        raise CouncilError(
            f"The database holds encrypted data, but its master key is missing. Restore {path} "
            "from your backup, or set COUNCIL_SECRET_KEY. Nothing was changed."
        )
    for wrapping, wrapped in wrappings:
        with suppress(InvalidTag):
            return _wrapper(master_key).decrypt(wrapped, data_keys.name, wrapping)
    source = "COUNCIL_SECRET_KEY" if config.secret_key else path
    raise CouncilError(
        f"The master key in {source} is not the one that this database was encrypted with. "
        "Restore the right key. Nothing was changed."
    )


def _current_master_key(config: EngineConfig) -> str | None:
    if config.secret_key:
        return config.secret_key.get_secret_value().strip()
    path = master_key_path(config)
    return path.read_text("utf-8-sig", "replace").strip() if path.exists() else None


def _wrapper(master_key: str) -> Vault:
    return Vault(HKDF(SHA256(), 32, None, b"council master key").derive(master_key.encode()))
