"""The pause between two writes, which anything urgent cuts short."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from engine.events import Feed
from engine.snapshot import Snapshot


async def pause(feed: Feed, seconds: float, *, unless: Callable[[Snapshot], bool]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await feed.until(unless)
