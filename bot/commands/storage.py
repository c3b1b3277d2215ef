"""`council backup`, `council restore` and `council copy-database`."""

from pathlib import Path
from typing import TYPE_CHECKING

from adapters.terminal.output import remark, say
from adapters.terminal.prompts import read_secret
from bot.commands.opening import terminal_settings
from engine.wording import count

if TYPE_CHECKING:
    from engine.config import EngineConfig


async def backup(destination: Path = Path(), /) -> None:
    """Copy the SQLite database, even while the bot runs. Keep the master key too.

    Args:
        destination: A new file, or a folder in which to make one. Left out, the current folder.
    """
    from engine.store.backup import back_up

    config = terminal_settings().engine
    say(str(await back_up(config, destination)))
    remark(
        f"This backup opens only with the master key in {master_key_source(config)}. "
        "Keep a copy of that too, in another place.",
        "yellow",
    )


async def restore(backup: Path, /, *, overwrite: bool = False) -> None:
    """Verify a backup and put it in place. Stop the bot first.

    It needs the master key that was in use when the backup was made.

    Args:
        backup: A file that `council backup` wrote.
        overwrite: Replace the present database, which is kept under another name.
    """
    from engine.store.backup import restore as put_back

    config = terminal_settings().engine
    replaced = await put_back(config, backup, overwrite=overwrite)
    say(f"Restored {backup}. Keep the master key in {master_key_source(config)}.")
    if replaced:
        say(f"The database that it replaced is now {replaced}.")


async def copy_database() -> None:
    """Copy the SQLite installation into an empty PostgreSQL database, and verify the copy.

    Stop the bot first. The target is `COUNCIL_DATABASE_URL` if that names PostgreSQL; otherwise
    it comes from a hidden prompt or standard input, since it holds a password.
    """
    from engine.store.location import sqlite_path
    from engine.store.transfer import copy_to_postgres

    config = terminal_settings().engine
    configured = None if sqlite_path(config) else config.database_url
    url = configured or read_secret("Target, as postgresql://user:password@host/name")
    rows = sum((await copy_to_postgres(config, url)).values())
    say(f"Copied and verified {count(rows, 'row')}. The SQLite file is unchanged.")
    if not configured:
        say("Set COUNCIL_DATABASE_URL to that address, and start the bot.")
    say(f"Every process needs the master key in {master_key_source(config)}.")


def master_key_source(config: "EngineConfig") -> str:
    from engine.store.master_key import master_key_path

    return "COUNCIL_SECRET_KEY" if config.secret_key else str(master_key_path(config))
