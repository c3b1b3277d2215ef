"""Owns the delivery of every run, and the bot's other public messages."""

import asyncio
import hashlib
import logging
import time
import traceback
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from adapters.chat.inbound import Opened
from adapters.chat.live.delivery import Delivery
from adapters.chat.live.state import Message, Reply, Series
from adapters.chat.live.writer import Halted, Writer
from adapters.chat.markdown import paginate
from adapters.chat.outbound import Outlet, PlaceClosed, WriteFailed
from adapters.chat.ui import Screen, notice
from engine.context import current_run
from engine.errors import CouncilError, StoreUnavailable
from engine.events import Feed
from engine.people import Place
from engine.snapshot import Snapshot

if TYPE_CHECKING:
    from engine.service import Council

log = logging.getLogger(__name__)

OPENING_GRACE = 600
"""Seconds in which a run admitted here may still be waiting to post its question."""
CLOSING_PATIENCE = 2
PROMPT_TRIES = 3
FIRST_DELAY = 60
"""After the prompt tries, deliveries are this far apart, and twice as far each time."""
MOST_TRIES = 14  # about a day and a half
MOST_TRIES_WHEN_CLOSED = 6


class Replies:
    def __init__(self, council: "Council", outlets: Mapping[str, Outlet]) -> None:
        self._council = council
        self._outlets = outlets
        self._adopted: set[str] = set()
        self._following: dict[str, tuple[Delivery, asyncio.Task[None]]] = {}
        self._posting: dict[tuple[Place, str], asyncio.Task[str]] = {}
        self._erasing: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._in_use: WeakValueDictionary[str, Reply] = WeakValueDictionary()
        self._unsaved: set[Reply] = set()

    def follow(self, feed: Feed, opened: Opened) -> None:
        run_id = feed.snapshot.id
        if run_id not in self._following:
            reply = self._in_use.setdefault(run_id, Reply(self._council.runs, run_id))
            self._begin(feed, reply).opened(opened)

    async def resume(self) -> None:
        """Begin to deliver what a crash, an outage or a closed place left undelivered."""
        await asyncio.gather(*map(self._store, self._unsaved))
        with suppress(StoreUnavailable):  # the next time will do
            # All are read before any begins, so that none takes another's message for its own.
            waiting = []
            for run_id in await self._deliveries():
                with _alone():
                    if run_id not in self._following and (reply := await self._reply(run_id)):
                        waiting.append(reply)
            for reply in waiting:
                with _alone():
                    await self._resume(reply)

    async def _deliveries(self) -> list[str]:
        """Those that fall to this process. It drops any that another has taken over."""
        following = {run_id: task for run_id, (_, task) in self._following.items()}
        for run_id in following:
            if (reply := self._in_use.get(run_id)) and not reply.is_saved:
                reply.save()  # an outage may have kept its place from the store
        mine = await self._council.deliveries(list(self._outlets))
        self._adopted = {run_id for run_id, is_new in mine.items() if is_new} | (
            self._adopted & mine.keys()
        )
        for run_id, task in following.items():
            if run_id not in mine:
                task.cancel()
        return list(mine)

    async def drain(self, grace: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace)

    async def close(self) -> None:
        """Whatever is undelivered is left for `resume` at the next start."""
        replies = list(self._in_use.values())
        await asyncio.gather(*(d.halt(CLOSING_PATIENCE) for d, _ in self._following.values()))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for reply in replies:
            if not reply.is_saved:
                reply.save()
        await asyncio.gather(*(reply.flush() for reply in replies))

    async def post(
        self, place: Place, screen: Screen, *, key: str, run_id: str | None = None
    ) -> str:
        """Post a screen whole, and return its first message's id. Raises CouncilError.

        With `run_id` it is posted only once for each key, and is erased with that run.
        """
        if not (task := self._posting.get((place, key))):
            task = self._posting[place, key] = self._own(self._post(place, screen, key, run_id))
            task.add_done_callback(lambda _: self._posting.pop((place, key)))
        try:
            return await asyncio.shield(task)
        except WriteFailed as error:
            raise CouncilError(
                f"Council could not post there ({error}). Check that it may, and try again."
            ) from None

    async def erase(self, run_id: str) -> None:
        """Delete the bot's messages of a run, as far as the platform allows."""
        if not (task := self._erasing.get(run_id)):
            task = self._erasing[run_id] = self._own(self._erase(run_id))
            task.add_done_callback(lambda _: self._erasing.pop(run_id))
        await asyncio.shield(task)

    async def _erase(self, run_id: str) -> None:
        if following := self._following.get(run_id):
            delivery, task = following
            reply: Reply | None = self._in_use[run_id]
            await delivery.halt()
            task.cancel()
            await asyncio.wait([task])
        else:
            reply = await self._reply(run_id)
        if not reply or not (place := reply.state.place):
            return
        state, outlet = reply.state, self._outlets.get(place.platform)
        if not outlet:
            return
        if reply.delivered:
            state.status.in_doubt = state.answer.in_doubt = False
        reply.delivered = True
        reply.save()
        everything = [(place, state.status), (place, state.answer)]
        everything += [(state.others_places[key], posts) for key, posts in state.others.items()]
        if state.question_place and state.question_id:
            question = Series(prefix="", messages=[Message(id=state.question_id, key="")])
            everything.append((state.question_place, question))
        for where, series in everything:
            series.in_doubt &= series is state.status or series is state.answer
            try:
                await Writer(outlet, where).clear(
                    series, self._held if series is state.answer else None
                )
            except WriteFailed as error:
                log.info("a message of an erased run could not be deleted: %s", error)
        if place.thread and place.thread == state.question_id:
            with suppress(WriteFailed):
                await outlet.untitle_thread(place)
        await self._store(reply)

    async def tell(self, member: str, workspace: str | None, screen: Screen) -> None:
        """Send a direct message, if the member takes them. One attempt, so never two messages."""
        if outlet := self._outlets.get(member.partition(":")[0]):
            try:
                await outlet.tell(member, workspace, screen)
            except WriteFailed as error:
                log.info("a direct message was not delivered: %s", error)

    def _own(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _reply(self, run_id: str) -> Reply | None:
        """Everything that works on one run shares one Reply, so no change overwrites another."""
        if reply := self._in_use.get(run_id):
            return reply
        if not (row := await self._council.runs.row(run_id)):
            return None
        reply = Reply(self._council.runs, run_id, row.reply, delivered=row.delivered)
        return self._in_use.setdefault(run_id, reply)

    def _held(self) -> set[str]:
        return {m.id for reply in self._in_use.values() for m in reply.state.answer.messages}

    async def _store(self, reply: Reply) -> None:
        self._unsaved.add(reply)
        reply.save()
        await reply.flush(patience=None)
        if reply.is_saved:
            self._unsaved.discard(reply)

    async def _resume(self, reply: Reply) -> None:
        run_id = reply.run_id
        if reply.delivered or time.time() < reply.state.not_before:
            return
        feed = await self._council.feed(run_id)
        if run_id in self._following or reply.delivered:
            return
        if not feed or (feed.snapshot.status == "refused" and not reply.state.place):
            reply.delivered = True
            await self._store(reply)
        elif reply.state.place or not self._may_be_opening(feed.snapshot):
            self._begin(feed, reply)

    def _may_be_opening(self, run: Snapshot) -> bool:
        return run.id not in self._adopted and run.created_at > time.time() - OPENING_GRACE

    def _begin(self, feed: Feed, reply: Reply) -> Delivery:
        run = feed.snapshot
        outlet = self._outlets[run.question.place.platform]
        delivery = Delivery(feed, reply, outlet, partial(self._stop, run.id), self._held)
        task = self._own(self._deliver(delivery, feed, reply))
        self._following[run.id] = delivery, task
        task.add_done_callback(lambda _: self._following.pop(run.id))
        return delivery

    async def _stop(self, run_id: str) -> None:
        with suppress(StoreUnavailable):
            await self._council.stop(run_id)

    async def _deliver(self, delivery: Delivery, feed: Feed, reply: Reply) -> None:
        current_run.set(reply.run_id)
        try:
            await delivery.deliver()
            reply.delivered = True
        except Halted:
            return
        except WriteFailed as error:
            log.warning("the answer could not be delivered: %s", error)
            await self._postpone(feed.snapshot, reply, is_closed=isinstance(error, PlaceClosed))
        except Exception as error:
            _log_fault(error)
            await self._postpone(feed.snapshot, reply, is_closed=False)
        await self._store(reply)

    async def _postpone(self, run: Snapshot, reply: Reply, *, is_closed: bool) -> None:
        state = reply.state
        state.failures += 1
        if state.failures >= (MOST_TRIES_WHEN_CLOSED if is_closed else MOST_TRIES):
            reply.delivered = True
            asker = run.question.asker
            await self.tell(asker.member, asker.workspace, _undeliverable(run, is_closed))
        elif state.failures >= PROMPT_TRIES:
            state.not_before = time.time() + FIRST_DELAY * 2 ** (state.failures - PROMPT_TRIES)

    async def _post(self, place: Place, screen: Screen, key: str, run_id: str | None) -> str:
        outlet = self._outlets[place.platform]
        series = Series(prefix=hashlib.sha256(key.encode()).hexdigest()[:16] + "-", in_doubt=False)
        if reply := await self._reply(run_id) if run_id else None:
            reply.state.others_places.setdefault(key, place)
            series = reply.state.others.setdefault(key, series)
            reply.save()  # after a crash, the series is then known to be in doubt
        writer = Writer(outlet, place)
        try:
            for page in paginate(screen, outlet.dialect)[series.posted :]:
                in_doubt, series.in_doubt = series.in_doubt, True
                series.add(await writer.post(page, key=series.next_key, in_doubt=in_doubt))
                series.in_doubt = in_doubt
        finally:
            if reply:
                reply.save()
        return series.messages[0].id if series.messages else ""


def _undeliverable(run: Snapshot, is_closed: bool) -> Screen:
    cause = (
        "the channel or thread is gone, locked or closed to the bot"
        if is_closed
        else "the platform kept refusing it"
    )
    return notice(
        f"Council could not finish its reply to one of your questions: {cause}. "
        f"The run is kept: open it from `/council history` (run `{run.id}`)."
    )


@contextmanager
def _alone() -> Iterator[None]:
    """One damaged run must not strand the rest."""
    try:
        yield
    except StoreUnavailable:
        raise
    except Exception as error:
        _log_fault(error)


def _log_fault(error: Exception) -> None:
    """Where it happened, but not its message, which may quote an answer."""
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("delivery failed with %s\n%s", type(error).__name__, where)
