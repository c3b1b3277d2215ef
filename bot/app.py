"""Wires the council to the chat platforms, and takes it all down in order."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from adapters.chat.front import ChatFront
from adapters.chat.inbound import Platform
from adapters.chat.live import Replies
from bot.health import serving_health
from bot.jobs import scheduled
from bot.settings import Settings
from engine.service import Council, open_council
from engine.store.presence import hold_presence

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class App:
    council: Council
    front: ChatFront
    replies: Replies
    platforms: Mapping[str, Platform]
    health_url: str | None


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[App]:
    """Start every platform whose token is set. Leaving takes no new work, and finishes what
    fits in the grace period; the next start finishes the rest."""
    async with AsyncExitStack() as stack:
        stack.enter_context(hold_presence(settings.engine))
        council = await stack.enter_async_context(open_council(settings.engine))
        platforms = {platform.name: platform for platform in _platforms(settings, council)}
        for platform in platforms.values():
            stack.push_async_callback(platform.close)
        replies = Replies(council, {name: platform.outlet for name, platform in platforms.items()})
        stack.push_async_callback(replies.close)
        stopping = asyncio.Event()

        def obstacles() -> list[str]:
            if stopping.is_set():
                return ["stopping"]
            down = [
                f"{name} is not connected" for name, p in platforms.items() if not p.is_connected
            ]
            return down + (["no worker is running"] if council.workers == 0 else [])

        health_url = await stack.enter_async_context(serving_health(settings, council, obstacles))
        app = App(council, ChatFront(council, replies), replies, platforms, health_url)
        await _connect(app)
        # Only once connected: a start that fails on its token must not restart anyone's run.
        await council.recover(list(platforms))
        await replies.resume()
        async with scheduled(app):
            yield app
        stopping.set()
        grace = settings.council_grace_seconds
        deadline = time.monotonic() + grace
        await council.drain(grace)
        await replies.drain(max(deadline - time.monotonic(), 0))


def _platforms(settings: Settings, council: Council) -> list[Platform]:
    platforms: list[Platform] = []
    if slack := settings.slack:
        from adapters.slack.platform import SlackPlatform

        platforms.append(SlackPlatform(slack, council.records))
    if discord := settings.discord:
        from adapters.discord.platform import DiscordPlatform

        platforms.append(DiscordPlatform(discord))
    return platforms


async def _connect(app: App) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for platform in app.platforms.values():
                group.create_task(platform.start(app.front))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    log.info("connected to %s", " and ".join(app.platforms))
