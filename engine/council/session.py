"""A run in progress: its events go to the feed at once, and to the store behind it."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.catalog.catalog import Catalog
from engine.config import EngineConfig
from engine.council.closeness import Indexes
from engine.council.cutoff import Cutoff
from engine.council.gates import Gates
from engine.council.prompts import Prompt
from engine.council.silence import Silences, Watch
from engine.errors import StoreUnavailable
from engine.events import AnswerGrew, CallChanged, CallWrote, Event, Feed, Noted
from engine.funding.profile import Profile
from engine.outbox import Outbox
from engine.providers.client import ModelClient
from engine.providers.http import Http
from engine.snapshot import CallState, Snapshot
from engine.store.opening import Store

log = logging.getLogger(__name__)

Halt = Literal["stopped", "refused", "failed", "left", "lost"]
"""`left` is for the next start to finish, and `lost` has another owner now."""
SHARE_DRAFTS_EVERY = 1
SHARE_ANSWER_EVERY = 0.4
CONFIRMATION_PATIENCE = 2
CROWD_SAVES_EVERY = 0.1
"""Runs that save at the same instant share one transaction."""
KEEPING_PATIENCE = 0.1


@dataclass(frozen=True)
class Means:
    """What all the runs in this process share."""

    config: EngineConfig
    owner: str
    store: Store
    http: Http
    client: ModelClient
    catalog: Catalog
    outbox: Outbox
    silences: Silences
    gates: Gates
    secrets: tuple[str, ...]
    indexes: Indexes = field(default_factory=Indexes, kw_only=True)


class Session:
    def __init__(self, means: Means, feed: Feed, payer: Profile, asked: Prompt) -> None:
        self.means = means
        self.feed = feed
        self.run: Snapshot = feed.snapshot
        self.payer = payer
        self.asked = asked
        self.whole = Cutoff()
        self.halted: Halt | None = None
        self.wants_answer = asyncio.Event()
        self.watches: dict[int, Watch] = {}
        """Of the open calls, by number."""
        self.is_watched_elsewhere = False
        """Another process delivers this run, and sees only what is stored."""
        self._owned_at = time.time()
        self._unsaved: set[int] = set()
        self._is_dirty = False
        self._saving: asyncio.Task[None] | None = None
        self._chores: set[asyncio.Task[None]] = set()

    def halt(self, why: Halt) -> None:
        if not self.halted or why == "lost":
            self.halted = why
        self.whole.cut()

    def publish(self, event: Event) -> None:
        self.feed.publish(event)
        if not isinstance(event, CallWrote | AnswerGrew):
            if isinstance(event, CallChanged):
                self._unsaved.add(event.call.number)
            self._save_soon()

    def note(self, note: str = "", detour: str = "") -> None:
        self.publish(Noted(note, detour))

    def later(self, chore: Coroutine[Any, Any, object]) -> None:
        """Do a write that the run need not wait for, and can live without."""

        async def attempt() -> None:
            try:
                await chore
            except StoreUnavailable:
                log.warning("a record was not updated: the database is unavailable")

        task = asyncio.create_task(attempt())
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def saved(self) -> None:
        """Wait until everything so far is stored, however long the database is away."""
        await asyncio.gather(*self._chores, *filter(None, [self._saving]))

    async def keep_drafts(self) -> None:
        """Give the store a moment, so that a crash in the next step pays for no draft again."""
        if self._saving:
            await asyncio.wait([self._saving], timeout=KEEPING_PATIENCE)

    async def confirm_ownership(self) -> None:
        """Call before spending. A process that was frozen may have been replaced meanwhile."""
        if time.time() - self._owned_at > self.means.config.lease_seconds / 2:
            await asyncio.wait([self._save_soon()], timeout=CONFIRMATION_PATIENCE)
        if self.halted == "lost":
            await asyncio.Future()  # until the halt cancels this

    @contextmanager
    def sharing_text(self) -> Iterator[None]:
        """Store text while it is being written, if that is how its reader gets it."""
        task = asyncio.create_task(self._share_text()) if self.is_watched_elsewhere else None
        try:
            yield
        finally:
            if task:
                task.cancel()

    async def _share_text(self) -> None:
        shared: set[tuple[int, CallState, int]] = set()
        while True:
            pace = SHARE_ANSWER_EVERY if self.run.phase == "judging" else SHARE_DRAFTS_EVERY
            await self.feed.changed(self.feed.version, pace)
            written = {(c.number, c.state, len(c.text)) for c in self.run.calls if c.is_open}
            if grown := {number for number, state, _ in written - shared if state != "waiting"}:
                self._unsaved |= grown
                self._save_soon()
            shared = written

    def _save_soon(self) -> asyncio.Task[None]:
        self._is_dirty = True
        if not self._saving or self._saving.done():
            self._saving = asyncio.create_task(self._save())
        return self._saving

    async def _save(self) -> None:
        while self._is_dirty and self.halted != "lost":
            if self.means.client.is_crowded:
                await asyncio.sleep(-time.time() % CROWD_SAVES_EVERY)
            numbers, self._unsaved, self._is_dirty = self._unsaved, set(), False
            calls = [self.run.calls[number] for number in numbers]
            began = time.time()
            try:
                if await self.means.store.runs.save(self.run, self.means.owner, calls):
                    self._owned_at = began
                else:
                    self.halt("lost")
            except StoreUnavailable:
                self._unsaved |= numbers
                self._is_dirty = True
                await asyncio.sleep(self.means.config.patience.retry)
