"""Changes the master key. At every moment, the key that the operator holds opens the store."""

from sqlalchemy import Connection, select

from engine.config import EngineConfig
from engine.errors import CouncilError, StoreUnavailable
from engine.store.database import lock
from engine.store.location import data_folder
from engine.store.master_key import (
    generate_master_key,
    master_key_path,
    unlock,
    wrap,
    write_master_key,
)
from engine.store.opening import open_store
from engine.store.schema import data_keys


async def rotate_master_key(config: EngineConfig) -> str | None:
    """Replace the key file, or return the new value for COUNCIL_SECRET_KEY if that is in use.

    The old key works until the new one is first used. Earlier backups still need the old one.
    """
    new_key = generate_master_key()

    def add(connection: Connection) -> int:
        return wrap(connection, unlock(connection, config).data_key, new_key)

    def switch(connection: Connection, number: int) -> None:
        lock(connection, data_keys.name)
        if not connection.scalar(select(data_keys.c.number).where(data_keys.c.number == number)):
            raise CouncilError("Another rotation has just changed the master key. Nothing to do.")
        write_master_key(master_key_path(config), new_key)
        unlock(connection, config)

    async with open_store(config) as store:
        database = store.database
        number = await database.write(add)
        # A commit alone may not outlive a power cut, and the new key is useless without it.
        if not await database.scrub():
            raise StoreUnavailable
        if config.secret_key:
            return new_key
        with data_folder(config):
            await database.write(lambda connection: switch(connection, number))
        await database.scrub()
    return None
