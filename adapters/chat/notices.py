"""Delivers the outbox: to a member, to a workspace's admins, or to the operator."""

import logging
import time
from collections.abc import Mapping

from adapters.chat.context import prose
from adapters.chat.inbound import Platform
from adapters.chat.live import Replies
from adapters.chat.outbound import Outlet, PlaceClosed, WriteFailed
from adapters.chat.ui import notice as screen_of
from engine.outbox import Notice
from engine.people import OPERATOR
from engine.service import Council

log = logging.getLogger(__name__)

WORTH_TELLING_FOR = 7 * 86_400


async def deliver_notices(
    council: Council, replies: Replies, platforms: Mapping[str, Platform]
) -> None:
    """Notices for a platform that is not connected here wait."""
    outlets = {name: each.outlet for name, each in platforms.items() if each.is_connected}
    is_left = False
    for notice in await council.outbox.waiting():
        readers = await _readers(council, notice, outlets)
        is_left = is_left or readers is None
        if readers is not None and await council.outbox.take(notice):
            if notice.to == OPERATOR:
                log.warning("for the operator: %s", notice.text)
            for reader in readers:
                await replies.tell(reader, notice.workspace, screen_of(prose(notice.text)))
    if is_left:
        await council.records.delete_older(Notice, time.time() - WORTH_TELLING_FOR)


async def _readers(
    council: Council, notice: Notice, outlets: Mapping[str, Outlet]
) -> list[str] | None:
    """None if they cannot be reached from here just now."""
    if notice.to not in (OPERATOR, notice.workspace):
        return [notice.to] if notice.to.partition(":")[0] in outlets else None
    if not notice.workspace:
        return []
    workspace = await council.profiles.of(notice.workspace)
    if notice.to == OPERATOR and not (workspace.seen and workspace.seen.is_home):
        return []
    if not (outlet := outlets.get(notice.workspace.partition(":")[0])):
        return None
    try:
        return list(
            dict.fromkeys((*await outlet.admins(notice.workspace), *workspace.rules.admins))
        )
    except PlaceClosed:
        return []
    except WriteFailed as error:
        log.info("a workspace's admins could not be listed: %s", error)
        return None
