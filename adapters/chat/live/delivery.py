"""One attempt to bring a run to its chat, from the question to the last message of the answer."""

from collections.abc import Awaitable, Callable
from functools import partial

from adapters.chat.inbound import Opened
from adapters.chat.live.answer import Answer
from adapters.chat.live.question import question_key, question_screen, thread_title
from adapters.chat.live.state import Reply
from adapters.chat.live.status import Status
from adapters.chat.live.writer import Writer
from adapters.chat.outbound import Outlet
from engine.events import Feed
from engine.people import Place


class Delivery:
    def __init__(
        self, feed: Feed, reply: Reply, outlet: Outlet, stop_run: Callable[[], Awaitable[None]]
    ) -> None:
        self._feed = feed
        self._reply = reply
        self._outlet = outlet
        self._stop_run = stop_run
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
        if not (state.place or await self._open()):
            return
        assert state.place
        answer_writer, status_writer = self._writer(state.place), self._writer(state.place)
        # The status message may hold the start of an earlier answer, so it is found first.
        await status_writer.insist(partial(status_writer.settle, state.status))
        status = Status(feed, reply, status_writer)
        try:
            await Answer(feed, reply, answer_writer, status, self._stop_run).deliver()
            await status.remove()
        finally:
            answer_writer.release_promises()
            status_writer.release_promises()
            await status.close()

    async def halt(self) -> None:
        """Let the writes under way end, so that every message's id is known."""
        for writer in self._writers:
            await writer.halt()

    def _writer(self, place: Place) -> Writer:
        self._writers.append(Writer(self._outlet, place))
        return self._writers[-1]

    async def _open(self) -> bool:
        """Post the question and open its thread, as far as that was never done."""
        run = self._feed.snapshot
        place, message_id = run.question.place, run.question.message_id
        writer, key = self._writer(place), question_key(run)
        message_id = message_id or await writer.insist(partial(self._outlet.find, place, key))
        if not message_id:
            if run.status == "refused":
                return False
            message_id = await writer.post(question_screen(run), key=key)
        open_thread = partial(self._outlet.open_thread, place, message_id, thread_title(run))
        self.opened(Opened(await writer.insist(open_thread), message_id))
        # The thread may have been written to before any of that reached the store.
        self._reply.state.status.in_doubt = self._reply.state.answer.in_doubt = True
        return True
