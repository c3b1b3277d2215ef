"""Looks inside a running bot, for tests about what must not happen."""

import asyncio
import io
import zipfile
from contextlib import asynccontextmanager

from sqlalchemy import select

from engine.store.schema import metadata
from tests.standins.chat import PATIENCE


@asynccontextmanager
async def handled(bot, method="_handle"):
    """Leaving waits until the front has finished with an event: by default, any turn."""
    front, done = bot.app.front, asyncio.Event()
    original = getattr(front, method)

    async def watched(*arguments):
        await original(*arguments)
        done.set()

    setattr(front, method, watched)
    try:
        yield
        await asyncio.wait_for(done.wait(), PATIENCE)
    finally:
        delattr(front, method)


async def stored(council, table):
    """The rows of a table as they are kept, so encrypted."""
    return await council.store.database.rows(select(metadata.tables[table]))


async def kinds_of(council, account):
    return {row.kind for row in await stored(council, "records") if row.account == account}


async def changes_to(council, account):
    return [entry.change for entry in await council.store.audit.page(account, limit=100)]


def readable(message):
    """All that can be read in a message, its downloads included."""
    parts = [message.text, str(message.raw)]
    for name, content in message.files.items():
        if name.endswith(".zip"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b"".join(map(archive.read, archive.namelist()))
        parts.append(content.decode(errors="replace"))
    return "\n".join(parts)
