"""How one process learns what another has stored about a run."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping

from sqlalchemy import Connection, select

from engine.snapshot import Call, Progress, Snapshot
from engine.store.database import Database
from engine.store.journal import CHANNEL
from engine.store.runs import titled
from engine.store.schema import calls, runs, texts
from engine.store.vault import Vault

log = logging.getLogger(__name__)

RECONNECT_AFTER = 1
Revised = tuple[int, Snapshot | None]
"""A run's revision, and its snapshot; None once it has been erased."""


async def listen(database: Database, hear: Callable[[str], None]) -> None:
    """Pass on the id of each run that is saved on PostgreSQL. An outage loses some."""
    import psycopg

    while True:
        try:
            async with await psycopg.AsyncConnection.connect(
                autocommit=True, **database.connect_options
            ) as connection:
                await connection.execute(f"LISTEN {CHANNEL}")
                async for notification in connection.notifies():
                    hear(notification.payload)
        except psycopg.OperationalError:
            log.debug("notifications are interrupted")
        await asyncio.sleep(RECONNECT_AFTER)


def read_changes(
    connection: Connection, vault: Vault, known: Mapping[str, tuple[int, Snapshot]]
) -> dict[str, Revised]:
    """The runs whose revision is not the known one. Question and plan are not read again."""
    revisions = connection.execute(select(runs.c.id, runs.c.revision).where(runs.c.id.in_(known)))
    changed = {row.id: row.revision for row in revisions if row.revision != known[row.id][0]}
    if not changed:
        return {}
    # In this order, so that the calls are never older than the progress that speaks of them.
    states = connection.execute(
        select(texts.c.run_id, texts.c.progress).where(texts.c.run_id.in_(changed))
    ).all()
    made: dict[str, list[Call]] = defaultdict(list)
    bodies = select(*calls.c["run_id", "number", "body"]).where(calls.c.body.is_not(None))
    for row in connection.execute(bodies.where(calls.c.run_id.in_(changed)).order_by("number")):
        made[row.run_id].append(vault.open(Call, row.body, "call", row.run_id, row.number))
    found: dict[str, Revised] = {run_id: (revision, None) for run_id, revision in changed.items()}
    for run_id, sealed in states:
        progress, before = vault.open(Progress, sealed, "progress", run_id), known[run_id][1]
        recalled = before.recalled or titled(connection, vault, progress.recalled)
        fresh = {**dict(progress), "calls": made[run_id], "recalled": recalled}
        found[run_id] = changed[run_id], before.model_copy(update=fresh)
    return found
