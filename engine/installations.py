"""Workspaces that have removed the bot."""

import time

from pydantic import Field

from engine.keyring import Keyring
from engine.store.records import Records
from engine.values import Record


class Uninstalled(Record):
    kind = "uninstalled"

    at: float = Field(default_factory=time.time)


async def note_install(records: Records, workspace: str) -> None:
    await records.delete(workspace, Uninstalled)


async def note_uninstall(records: Records, keyring: Keyring, workspace: str) -> None:
    await keyring.clear(workspace)
    await records.change(workspace, Uninstalled, "", lambda earlier: earlier or Uninstalled())
