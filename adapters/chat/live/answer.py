"""Writes a run's answer: compares the pages it should have with the messages it has, one write at
a time. Growth, a new attempt, a restart and a fault all come down to that comparison.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from adapters.chat.live.budget import Turn, Urgency
from adapters.chat.live.layout import Layout
from adapters.chat.live.pacing import pause
from adapters.chat.live.pages import Page
from adapters.chat.live.state import Message, Reply
from adapters.chat.live.status import Status
from adapters.chat.live.writer import Held, Writer
from adapters.chat.outbound import (
    ContentRefused,
    MessageGone,
    RateLimited,
    StreamClosed,
    StreamStoppedByUser,
    Uncertain,
    Write,
    WriteFailed,
)
from adapters.chat.ui import Screen
from engine.events import Feed

PACE = 1.3
"""In the platform's intervals between two writes."""
FIRST_WORD_PATIENCE = 0.1
"""Seconds that the first word waits for a stream, or for the status message to be free."""
FINAL_PATIENCE = 1


@dataclass(frozen=True)
class Step:
    write: Write
    index: int
    page: Page | None = None
    """None deletes the message, or ends its stream with nothing added."""


class Answer:
    def __init__(
        self,
        feed: Feed,
        reply: Reply,
        writer: Writer,
        status: Status,
        stop_run: Callable[[], Awaitable[None]],
        held: Held,
    ) -> None:
        self._feed = feed
        self._reply = reply
        self._series = reply.state.answer
        self._writer = writer
        self._status = status
        self._stop_run = stop_run
        self._held = held
        self._layout = Layout(writer.outlet.dialect)
        self._may_stream = writer.outlet.streams is not None
        self._has_asked_for_status = False
        self._shown: dict[str, Page] = {}  # by message id; missing when it is not known
        self._stream_expiry = 0.0
        self._shown_attempt: int | None = None

    async def deliver(self) -> None:
        """Return once the whole answer stands. Raises WriteFailed if it cannot, for now."""
        feed = self._feed
        await feed.until(lambda run: bool(run.answer) or run.has_ended)
        if self._status.is_posted and self._writer.is_crowded("post"):
            # This answer has a message to go in. Streams are left to those that could get none.
            self._may_stream = False
        if not self._reply.is_place_saved:
            # A follow-up finds its run by the thread, and may come as soon as there is an answer.
            await self._reply.flush(
                FINAL_PATIENCE if feed.snapshot.has_ended else FIRST_WORD_PATIENCE
            )
        while True:
            version, has_ended = feed.version, feed.snapshot.has_ended
            try:
                if not await self._advance():
                    if has_ended:
                        return
                    await feed.changed(version)
            except (RateLimited, Uncertain) as error:
                if isinstance(error, RateLimited) and not has_ended:
                    # The final write may be of another kind, which need not wait.
                    await pause(feed, error.seconds, unless=lambda run: run.has_ended)
                else:
                    await self._writer.back_off(error, for_ever=not has_ended)
            except WriteFailed:
                if has_ended:
                    raise
                self._status.answer_is_shown()
                await feed.ended()

    async def _advance(self) -> bool:
        """False if the messages already show all there is."""
        feed, writer = self._feed, self._writer
        if await writer.settle(self._series, self._held):
            self._reply.save()
        if not (step := self._next_step()):
            return False
        if step.write == "post" and not self._series.messages and not self._has_asked_for_status:
            await self._take_over_status()
            return True
        if not (turn := await self._turn(step)):
            return True
        newest = self._next_step()
        if not newest or (newest.write, newest.index) != (step.write, step.index):
            turn.withdraw()
            return True
        run = feed.snapshot
        attempt, is_caught_up = run.answer_attempt, newest.index == len(self._pages()) - 1
        if await self._try(newest, turn) and newest.page:
            self._shown_attempt = attempt
            self._status.answer_is_shown()
            if is_caught_up:
                pace = PACE * writer.interval("stream append" if self._is_streaming else "edit")
                await pause(feed, pace, unless=lambda r: r.has_ended or r.answer_attempt != attempt)
        return True

    @property
    def _is_streaming(self) -> bool:
        return any(message.may_be_streaming for message in self._series.messages)

    def _pages(self) -> list[Page]:
        return self._layout.pages(
            self._feed, append_only=self._may_stream, stop=not self._status.is_posted
        )

    def _next_step(self) -> Step | None:
        pages, messages = self._pages(), self._series.messages
        has_ended = self._feed.snapshot.has_ended
        for index, page in enumerate(pages):
            is_growing = index == len(pages) - 1 and not has_ended
            if index == len(messages):
                streamed = is_growing and self._may_stream
                return Step("stream start" if streamed else "post", index, page)
            shown = self._shown.get(messages[index].id)
            if not messages[index].may_be_streaming:
                if page != shown:
                    return Step("edit", index, page)
            elif not (shown and page.text.startswith(shown.text)):
                return Step("stream stop", index)
            elif not is_growing or time.monotonic() > self._stream_expiry:
                return Step("stream stop", index, page)
            elif page.text != shown.text:
                return Step("stream append", index, page)
        # Deleting a message that the store has not heard of would leave a gap in the keys.
        if pages and len(messages) > len(pages) and (has_ended or self._reply.is_saved):
            last = len(messages) - 1
            return Step("stream stop" if messages[last].may_be_streaming else "delete", last)
        return None

    async def _take_over_status(self) -> None:
        """The status message becomes the answer, which saves a post and a deletion."""
        self._has_asked_for_status = True
        has_ended = self._feed.snapshot.has_ended
        message = await self._status.hand_over(FINAL_PATIENCE if has_ended else FIRST_WORD_PATIENCE)
        if message:
            self._series.messages.append(message)
            self._reply.save()

    async def _turn(self, step: Step) -> Turn | None:
        run, writer = self._feed.snapshot, self._writer
        if run.has_ended or step.write == "stream stop":
            return await writer.final_turn(step.write)
        urgency = (
            Urgency.ANSWER if self._shown_attempt == run.answer_attempt else Urgency.FIRST_WORD
        )
        if step.write != "stream start":
            later: list[Write] = ["edit"] if step.write == "post" else []
            return await writer.turn(step.write, urgency, later=later, unless=self._feed.ended)
        # A stream may count as a post, and so have to wait a moment behind the status message.
        patience = partial(asyncio.sleep, FIRST_WORD_PATIENCE)
        turn = await writer.turn(step.write, urgency, later=["stream stop"], unless=patience)
        self._may_stream = turn is not None
        return turn

    async def _try(self, step: Step, turn: Turn) -> bool:
        """Make the write. False after a refusal that another kind of write can get around."""
        messages = self._series.messages
        message = messages[step.index] if step.index < len(messages) else None
        is_stream = step.write.startswith("stream")
        try:
            await self._write(step, turn)
        except Uncertain:
            if message:
                self._shown.pop(message.id, None)
            elif is_stream:
                self._may_stream = False
            raise
        except StreamStoppedByUser:
            await self._stopped_by_user()
        except MessageGone:
            if not message:
                raise
            await self._drop(message, is_gone=step.write == "delete")
        except StreamClosed:
            self._may_stream = False
            if message:
                message.may_be_streaming = False
                self._shown.pop(message.id, None)
        except ContentRefused:
            if is_stream and step.page:
                self._may_stream = False
                self._shown.pop(message.id if message else "", None)
            elif is_stream and message:
                message.may_be_streaming = False
            elif not (step.page and self._layout.simplify(self._feed.snapshot, step.page)):
                raise
        else:
            return True
        return False

    async def _write(self, step: Step, turn: Turn) -> None:
        writer, series, page = self._writer, self._series, step.page
        outlet, place, streams = writer.outlet, writer.place, writer.outlet.streams
        plain = self._layout.is_plain
        if step.index == len(series.messages):
            assert page
            if streams and step.write == "stream start":
                asker = self._feed.snapshot.question.asker
                create = partial(streams.start, place, asker, page.text)
                self._stream_expiry = time.monotonic() + streams.lifetime
            else:
                create = partial(outlet.post, place, page.screen, plain=plain)
            message = await writer.add(turn, step.write, series, lambda key: create(key=key))
            self._shown[message.id] = page
            self._reply.save()
            return
        message = series.messages[step.index]
        if streams and message.may_be_streaming:
            more = page.text.removeprefix(self._shown[message.id].text) if page else ""
            if step.write == "stream append":
                request = partial(streams.append, place, message.id, more)
            else:
                footer = Screen(page.footer) if page and page.footer else None
                request = partial(streams.stop, place, message.id, more, footer)
        elif page:
            request = partial(
                outlet.edit, place, message.id, page.screen, key=message.key, plain=plain
            )
        else:
            request = partial(outlet.delete, place, message.id)
        await writer.attempt(turn, step.write, request)
        message.may_be_streaming = step.write == "stream append"
        if page:
            self._shown[message.id] = page
        elif step.write == "delete":
            await self._drop(message, is_gone=True)

    async def _drop(self, message: Message, *, is_gone: bool) -> None:
        """Later messages move up to take its text, so the order holds."""
        if not is_gone:  # it may stand there still, and only refuse edits
            await self._writer.delete(message)
        self._layout.forget(self._series.messages.index(message))
        self._series.messages.remove(message)
        # A gap in the keys would hide every later message from a process that missed this.
        self._reply.save()
        await self._reply.flush()

    async def _stopped_by_user(self) -> None:
        messages = self._series.messages
        self._may_stream = False
        for message in messages:
            message.may_be_streaming = False
        if messages and all(message.id in self._shown for message in messages):
            self._layout.freeze([self._shown[message.id].text for message in messages])
        await self._stop_run()
        await self._feed.ended()
