"""Workspaces that have removed the bot: their keys go at once, and the rest after a while."""

import time

from pydantic import Field

from engine.people import THE_BOT
from engine.privacy.forgetting import disarm_workspace
from engine.service import Council
from engine.store.erasure import of_workspace
from engine.values import Record

GRACE_DAYS = 30


class Uninstalled(Record):
    kind = "uninstalled"

    at: float = Field(default_factory=time.time)


async def note_install(council: Council, workspace: str) -> None:
    """Called for every workspace at every connect."""
    [removals] = await council.records.of_accounts([workspace], [Uninstalled])
    if removals:
        await council.records.delete(workspace, Uninstalled)
        await council.store.audit.append(workspace, THE_BOT, "was installed again")


async def note_uninstall(council: Council, workspace: str) -> None:
    await council.records.change(workspace, Uninstalled, "", lambda old: old or Uninstalled())
    await disarm_workspace(council, workspace)
    # A live run holds its keys in memory, and its answer has nowhere to go.
    for run_id in (await council.store.erasure.find(of_workspace(workspace))).open:
        await council.stop(run_id)
    await council.store.audit.append(workspace, THE_BOT, "was uninstalled, and removed all keys")
