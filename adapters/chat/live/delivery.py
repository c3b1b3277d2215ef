"""One attempt to bring a run to its chat, from the question to the last message of the answer."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from adapters.chat.inbound import Opened
from adapters.chat.live.answer import Answer
from adapters.chat.live.question import question_key, question_screen, thread_title
from adapters.chat.live.state import Reply
from adapters.chat.live.status import Status
from adapters.chat.live.writer import Halted, Held, Writer
from adapters.chat.outbound import Outlet
from engine.events import Feed
from engine.people import Place


class Delivery:
    def __init__(
        self,
        feed: Feed,
        reply: Reply,
        outlet: Outlet,
        stop_run: Callable[[], Awaitable[None]],
        held: Held,
    ) -> None:
        self._feed = feed
        self._reply = reply
        self._outlet = outlet
        self._stop_run = stop_run
        self._held = held
        self._writers: list[Writer] = []

    def opened(self, opened: Opened) -> None:
        question, state = self._feed.snapshot.question, self._reply.state
        state.place, state.question_id = opened.place, opened.message_id
        if opened.message_id != question.message_id:
            has_moved = opened.place.channel != question.place.channel
            thread = None if has_moved else question.place.thread
            state.question_place = opened.place.model_copy(update={"thread": thread})
        state.status.in_doubt = state.answer.in_doubt = False
        self._reply.save()

    async def deliver(self) -> None:
        """Raises WriteFailed if the answer could not be left whole and tidy."""
        feed, reply, state = self._feed, self._reply, self._reply.state
        if not state.place:
            await self._open()
        assert state.place
        answer_writer, status_writer = self._writer(state.place), self._writer(state.place)
        for series, held in ((state.answer, self._held), (state.status, None)):
            if await answer_writer.insist(partial(answer_writer.settle, series, held)):
                reply.save()
        status = Status(feed, reply, status_writer)
        try:
            await Answer(feed, reply, answer_writer, status, self._stop_run, self._held).deliver()
            await status.remove()
        except Halted:
            await status_writer.halt()
            raise
        finally:
            answer_writer.release_promises()
            status_writer.release_promises()
            await status.close()

    async def halt(self, patience: float | None = None) -> None:
        """Let the writes under way end, so that every message's id is known."""
        await asyncio.gather(*(writer.halt(patience) for writer in self._writers))

    def _writer(self, place: Place) -> Writer:
        self._writers.append(Writer(self._outlet, place))
        return self._writers[-1]

    async def _open(self) -> None:
        """Post the question and open its thread, as far as that was never done."""
        run = self._feed.snapshot
        place, message_id = run.question.place, run.question.message_id
        writer, key = self._writer(place), question_key(run)
        message_id = message_id or await writer.post(question_screen(run), key=key, in_doubt=True)
        open_thread = partial(self._outlet.open_thread, place, message_id, thread_title(run))
        self.opened(Opened(await writer.insist(open_thread), message_id))
        # The thread may have been written to before any of that reached the store.
        self._reply.state.status.in_doubt = self._reply.state.answer.in_doubt = True
