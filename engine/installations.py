"""Workspaces that have removed the bot: their keys go at once, and the rest after a while."""

import time

from pydantic import Field

from engine.funding.rules import Seen
from engine.people import THE_BOT
from engine.privacy.forgetting import disarm_workspace
from engine.service import Council
from engine.store.erasure import of_workspace
from engine.teams.workspaces import note_seen
from engine.values import Record

GRACE_DAYS = 30


class Uninstalled(Record):
    kind = "uninstalled"

    at: float = Field(default_factory=time.time)


async def installations(council: Council) -> dict[str, str]:
    """The app of each workspace that has the bot, as far as is known."""
    removed = dict(await council.records.everyone(Uninstalled))
    seen = await council.records.everyone(Seen)
    return {workspace: there.app for workspace, there in seen if workspace not in removed}


async def note_install(council: Council, workspace: str, app: str) -> None:
    """Called for every workspace at every connect."""
    [held] = await council.records.of_accounts([workspace], [Seen, Uninstalled])
    if not any(isinstance(record, Seen) and record.app == app for record in held):
        await note_seen(council.records, workspace, app=app)
    if any(isinstance(record, Uninstalled) for record in held):
        await council.records.delete(workspace, Uninstalled)
        await council.store.audit.append(workspace, THE_BOT, "was installed again")


async def note_uninstall(council: Council, workspace: str) -> None:
    await council.records.change(workspace, Uninstalled, "", lambda old: old or Uninstalled())
    await disarm_workspace(council, workspace)
    # A live run holds its keys in memory, and its answer has nowhere to go.
    for run_id in (await council.store.erasure.find(of_workspace(workspace))).open:
        await council.stop(run_id)
    await council.store.audit.append(workspace, THE_BOT, "was uninstalled, and removed all keys")
