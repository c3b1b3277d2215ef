"""Keeps the feeds of open runs up to date while this process is not the one that runs them."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from engine.errors import StoreUnavailable
from engine.events import Ended, Feed
from engine.store.changes import read_changes
from engine.store.opening import Store

log = logging.getLogger(__name__)

POLL = 1
"""Seconds between looks at every run, in case a notification was lost."""
UNKNOWN = -1


class Follower:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.feeds: dict[str, Feed] = {}
        self._revisions: dict[str, int] = {}
        self._changed: set[str] = set()
        self._wake = asyncio.Event()

    def follow(self, feed: Feed, revision: int = UNKNOWN) -> Feed:
        """The run's one feed: this, unless it is followed already."""
        run = feed.snapshot
        if run.has_ended:
            return feed
        self._revisions.setdefault(run.id, revision)
        self._wake.set()
        return self.feeds.setdefault(run.id, feed)

    def let_go(self, run_id: str) -> Feed | None:
        self._revisions.pop(run_id, None)
        return self.feeds.pop(run_id, None)

    def hear(self, run_id: str) -> None:
        if run_id in self.feeds:
            self._changed.add(run_id)
            self._wake.set()

    async def keep_up(self) -> None:
        poll_at = 0.0
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(poll_at - time.monotonic() if self.feeds else None):
                    await self._wake.wait()
            self._wake.clear()
            changed, self._changed = self._changed, set()
            if time.monotonic() >= poll_at:
                changed, poll_at = set(self.feeds), time.monotonic() + POLL
            try:
                await self._refresh(changed)
            except StoreUnavailable:
                pass  # the next poll makes up for it
            except Exception:
                log.exception("the progress of some runs could not be read")

    async def _refresh(self, run_ids: set[str]) -> None:
        known = {
            i: (self._revisions[i], self.feeds[i].snapshot) for i in run_ids if i in self.feeds
        }
        if not known:
            return
        read = partial(read_changes, vault=self._store.vault, known=known)
        for run_id, (revision, run) in (await self._store.database.read(read)).items():
            if not (feed := self.feeds.get(run_id)):
                continue  # this process took it up meanwhile
            self._revisions[run_id] = revision
            if run:
                feed.replace(run)
            else:
                feed.publish(Ended("stopped"))
            if feed.snapshot.has_ended:
                self.let_go(run_id)
