"""Deletes what has been kept for long enough."""

import logging
import time

from engine.config import EngineConfig
from engine.installations import GRACE_DAYS, Uninstalled
from engine.outbox import Notice
from engine.people import OPERATOR, THE_BOT
from engine.privacy.deletion import delete_text
from engine.privacy.forgetting import forget_workspace
from engine.service import Council
from engine.store.erasure import of_member, older_than
from engine.store.tallies import DAY

log = logging.getLogger(__name__)


async def delete_expired(council: Council) -> None:
    cutoff = _cutoff(council.config)
    await council.records.delete_older(Notice, cutoff)
    if expired := (await delete_text(council, older_than(cutoff))).ended:
        log.info("deleted the text of %d expired runs", len(expired))
    for workspace, _ in await council.records.everyone(Uninstalled):
        # Read again: the bot may have come back while the workspace before this one was erased.
        removal = await council.records.get(workspace, Uninstalled)
        if removal and removal.at < time.time() - GRACE_DAYS * DAY:
            await forget_workspace(council, workspace, THE_BOT)


async def delete_expired_in_terminal(council: Council) -> None:
    """For whoever never starts the bot. A shell's settings may not be the bot's, so this leaves
    the runs from chat alone."""
    await delete_text(council, of_member(OPERATOR) & older_than(_cutoff(council.config)))


def _cutoff(config: EngineConfig) -> float:
    return time.time() - config.retention_days * DAY
