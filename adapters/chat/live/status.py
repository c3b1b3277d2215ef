"""Keeps a run's status message up to date. It never holds up the answer, and may be left out."""

import asyncio
import logging
from functools import partial

from adapters.chat.live.budget import Urgency
from adapters.chat.live.pacing import pause
from adapters.chat.live.state import Message, Reply
from adapters.chat.live.status_screen import LONGEST_PREVIEW, preview_of, status_screen
from adapters.chat.live.writer import Halted, Writer
from adapters.chat.outbound import (
    ContentRefused,
    MessageGone,
    RateLimited,
    Uncertain,
    WriteFailed,
)
from adapters.chat.ui import Screen
from engine.events import Feed
from engine.snapshot import Call, Snapshot

log = logging.getLogger(__name__)

PACE = 2
"""In the platform's intervals between two edits."""
SECOND_PREVIEW = 0.35
"""The first preview is a word or two, so the next follows after this part of the pace."""
MOST_REPOSTS = 3


class Status:
    def __init__(self, feed: Feed, reply: Reply, writer: Writer) -> None:
        self._feed = feed
        self._reply = reply
        self._series = reply.state.status
        self._writer = writer
        self._answer_is_shown = asyncio.Event()
        self._shown: Screen | None = None
        self._shown_without_preview: Screen | None = None
        self._preview = ("", "")  # a draft's start, and its prepared form
        self._has_preview = False
        self._plain = False
        self._reposts = 0
        self._task = asyncio.create_task(self._follow())

    @property
    def is_posted(self) -> bool:
        return bool(self._series.messages)

    def answer_is_shown(self) -> None:
        self._answer_is_shown.set()

    async def hand_over(self, patience: float) -> Message | None:
        """Retire, and give up the message to the answer, unless a write might land on top of it."""
        if not await self._writer.halt(patience):
            return None
        if self._writer.is_faltering or self._series.in_doubt:
            self._writer.is_halted = False
            return None
        self._task.cancel()
        return self._series.messages.pop() if self._series.messages else None

    async def remove(self) -> None:
        await self._writer.halt()
        await self.close()
        self._writer.is_halted = False
        await self._writer.clear(self._series)

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        if not self._task.cancelled():
            self._task.result()

    async def _follow(self) -> None:
        while not self._feed.snapshot.has_ended and self._reposts <= MOST_REPOSTS:
            try:
                await self._step()
            except (RateLimited, Uncertain) as error:
                await self._writer.back_off(error, for_ever=True)
            except MessageGone:
                self._reposts += 1
                await self._reply.flush()
                self._series.messages.clear()
            except Halted:
                return
            except WriteFailed as error:
                if self._plain or not isinstance(error, ContentRefused):
                    log.info("the status message was given up: %s", error)
                    return
                self._plain = True

    async def _step(self) -> None:
        feed, writer = self._feed, self._writer
        if self._must_yield(feed.snapshot):
            await self._answer_is_shown.wait()
        await writer.settle(self._series)
        version, pace = feed.version, PACE * writer.interval("edit")
        screen, bare = self._screens()
        if self._series.messages and screen == self._shown:
            await feed.changed(version, 0 if self._is_opening(feed.snapshot) else pace)
            return
        if not self._series.messages or self._is_pressing(feed.snapshot):
            urgency = Urgency.FIRST_SIGN
        else:
            urgency = Urgency.PREVIEW if bare == self._shown_without_preview else Urgency.STATUS
        had_preview = self._has_preview
        if await self._write(urgency):
            if self._has_preview and not had_preview:
                pace *= SECOND_PREVIEW
            await pause(feed, pace, unless=lambda r: self._is_pressing(r) or self._is_opening(r))

    async def _write(self, urgency: Urgency) -> bool:
        feed, writer, series = self._feed, self._writer, self._series
        outlet, place = writer.outlet, writer.place
        if not series.messages:
            turn = await writer.turn("post", urgency, later=("edit", "delete"))
        elif urgency is Urgency.FIRST_SIGN:
            turn = await writer.turn("edit", urgency)
        else:
            turn = await writer.turn("edit", urgency, unless=lambda: feed.until(self._is_pressing))
        if not turn:
            return False
        if feed.snapshot.has_ended or self._must_yield(feed.snapshot):
            turn.withdraw()
            return False
        screen, bare = self._screens()
        if series.messages:
            message = series.messages[-1]
            edit = partial(outlet.edit, place, message.id, screen, key=message.key)
            self._shown = None
            await writer.attempt(turn, "edit", partial(edit, plain=self._plain))
        else:
            post = partial(outlet.post, place, screen, plain=self._plain)
            await writer.add(turn, "post", series, lambda key: post(key=key))
            self._reply.save()
        self._shown, self._shown_without_preview = screen, bare
        self._has_preview = screen is not bare
        return True

    def _must_yield(self, run: Snapshot) -> bool:
        """The answer's first word goes first, and may want this very message."""
        return bool(run.answer) and not self._answer_is_shown.is_set()

    def _draft_to_show(self, run: Snapshot) -> Call | None:
        is_over = self._plain or run.answer or self._answer_is_shown.is_set()
        return None if is_over else run.first_draft

    def _is_pressing(self, run: Snapshot) -> bool:
        """The preview should appear, or go."""
        return run.has_ended or self._has_preview != bool(self._draft_to_show(run))

    def _is_opening(self, run: Snapshot) -> bool:
        """A draft that begins with a blank will reach its first word without a milestone."""
        return not self._has_preview and any(c.is_open and c.text.isspace() for c in run.calls)

    def _screens(self) -> tuple[Screen, Screen]:
        """With the preview, and without."""
        run = self._feed.snapshot
        bare = status_screen(run)
        if not (draft := self._draft_to_show(run)):
            return bare, bare
        if (start := draft.text[: LONGEST_PREVIEW + 1]) != self._preview[0]:
            self._preview = start, preview_of(draft, self._writer.outlet.dialect)
        return status_screen(run, draft.seat, self._preview[1]), bare
