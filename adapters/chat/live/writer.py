"""Makes one write at a time to one place: waits for its turn, and rides out faults."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from adapters.chat.live.budget import Turn, Urgency, budgets_of
from adapters.chat.live.state import Message, Series
from adapters.chat.outbound import (
    ContentRefused,
    MessageGone,
    Outlet,
    RateLimited,
    StreamClosed,
    Uncertain,
    Write,
)
from adapters.chat.ui import Screen
from engine.people import Place

T = TypeVar("T")
Held = Callable[[], Collection[str]]
"""Gives the ids of the messages that hold answers just now."""

MOST_FAULTS = 7
MOST_RATE_LIMITS = 30
LONGEST_BACK_OFF = 8
"""In the platform's intervals between two edits."""


class Halted(Exception):
    """The writer was told to begin no further write."""


class Writer:
    def __init__(self, outlet: Outlet, place: Place) -> None:
        self.outlet = outlet
        self.place = place
        self.is_halted = False
        self._budgets = budgets_of(outlet)
        self._idle = asyncio.Event()
        self._idle.set()
        self._promises: list[Turn] = []
        self._faults = self._rate_limits = 0

    @property
    def is_faltering(self) -> bool:
        """The last write was uncertain, and so may yet land."""
        return self._faults > 0

    def interval(self, write: Write) -> float:
        """The seconds between writes that the platform could keep up with for ever."""
        return max(limit.seconds / limit.calls for limit in self.outlet.limits(self.place, write))

    def is_crowded(self, write: Write) -> bool:
        return self._budgets.is_crowded(self.outlet.limits(self.place, write))

    async def turn(
        self,
        write: Write,
        urgency: Urgency,
        *,
        later: Sequence[Write] = (),
        unless: Callable[[], Awaitable[object]] | None = None,
    ) -> Turn | None:
        """Wait for leave to write. None if `unless` comes first."""
        promised = {limit for kind in later for limit in self.outlet.limits(self.place, kind)}
        limits = self.outlet.limits(self.place, write)
        turn = self._budgets.request(limits, urgency, later=list(promised))
        if not turn.granted.done():
            interruptions = [asyncio.ensure_future(unless())] if unless else []
            either: list[asyncio.Future[Any]] = [turn.granted, *interruptions]
            try:
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            except asyncio.CancelledError:
                turn.withdraw()
                raise
            finally:
                for interruption in interruptions:
                    interruption.cancel()
            if not turn.granted.done():
                turn.withdraw()
                return None
        if later:
            self._promises.append(turn)
        return turn

    def release_promises(self) -> None:
        while self._promises:
            self._promises.pop().release()

    async def attempt(self, turn: Turn, write: Write, request: Callable[[], Awaitable[T]]) -> T:
        if self.is_halted:
            turn.withdraw()
            raise Halted
        self._idle.clear()
        try:
            result = await request()
        except Exception as error:
            turn.release()
            if isinstance(error, RateLimited):
                self._budgets.pause(self.outlet.limits(self.place, write), error.seconds)
            raise
        finally:
            turn.done()
            self._idle.set()
        self._faults = self._rate_limits = 0
        return result

    async def add(
        self,
        turn: Turn,
        write: Write,
        series: Series,
        request: Callable[[str], Awaitable[str]],
    ) -> Message:
        """One attempt to make the series' next message. `request` is given its key."""
        try:
            message_id = await self.attempt(turn, write, partial(request, series.next_key))
        except (Uncertain, asyncio.CancelledError):
            series.in_doubt = True
            raise
        return series.add(message_id, may_be_streaming=write == "stream start")

    async def halt(self, patience: float | None = None) -> bool:
        """Begin no more writes, once the one under way ends. False, and no halt, if it is slow."""
        self.is_halted = True
        if not self._idle.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._idle.wait(), patience)
        self.is_halted = self._idle.is_set()
        return self.is_halted

    async def back_off(self, error: RateLimited | Uncertain, *, for_ever: bool = False) -> None:
        """Wait until trying again makes sense, or raise the error if it has gone on too long."""
        if isinstance(error, RateLimited):
            self._rate_limits += 1
            seconds = error.seconds
        else:
            self._faults = min(self._faults + 1, MOST_FAULTS // 2 if for_ever else MOST_FAULTS)
            seconds = self.interval("edit") * min(2**self._faults / 8, LONGEST_BACK_OFF)
        if not for_ever and (self._faults >= MOST_FAULTS or self._rate_limits > MOST_RATE_LIMITS):
            raise error
        await asyncio.sleep(seconds)

    async def insist(self, step: Callable[[], Awaitable[T]]) -> T:
        """Repeat a step that is safe to repeat, until it works or patience runs out."""
        while True:
            try:
                return await step()
            except (RateLimited, Uncertain) as error:
                await self.back_off(error)

    async def settle(self, series: Series, held: Held | None = None) -> bool:
        """Take in the messages that were posted without a confirmation. True if there were any.

        With `held`, they may be streams. An open one carries no key, so it is told by having no
        other owner.
        """
        known, streams = series.posted, self.outlet.streams
        while series.in_doubt:
            found = await self.outlet.find(self.place, series.next_key)
            if found:
                series.add(found)
            elif (
                held
                and streams
                and (found := await streams.find_unfinished(self.place, series.next_key, held()))
            ):
                series.add(found, may_be_streaming=True)
            else:
                series.in_doubt = False
        return series.posted > known

    async def final_turn(self, write: Write) -> Turn:
        return await self._budgets.take(self.outlet.limits(self.place, write), Urgency.FINAL)

    async def post(
        self,
        screen: Screen,
        *,
        key: str,
        in_doubt: bool = False,
        send: Callable[..., Awaitable[str]] | None = None,
    ) -> str:
        """Post a finished message exactly once. `send` stands in for the outlet's `post`."""
        plain = False
        while True:
            try:
                if in_doubt and (found := await self.outlet.find(self.place, key)):
                    return found
                in_doubt = False
                post = partial(send or self.outlet.post, self.place, screen, key=key, plain=plain)
                return await self.attempt(await self.final_turn("post"), "post", post)
            except ContentRefused:
                if plain:
                    raise
                plain = True
            except (RateLimited, Uncertain) as error:
                in_doubt |= isinstance(error, Uncertain)
                await self.back_off(error)

    async def delete(self, message: Message) -> None:
        async def step() -> None:
            if message.may_be_streaming and (streams := self.outlet.streams):
                stop = partial(streams.stop, self.place, message.id, "", None)
                with suppress(StreamClosed):
                    await self.attempt(await self.final_turn("stream stop"), "stream stop", stop)
                message.may_be_streaming = False
            delete = partial(self.outlet.delete, self.place, message.id)
            await self.attempt(await self.final_turn("delete"), "delete", delete)

        with suppress(MessageGone):
            await self.insist(step)

    async def clear(self, series: Series, held: Held | None = None) -> None:
        await self.insist(partial(self.settle, series, held))
        while series.messages:
            await self.delete(series.messages[-1])
            series.messages.pop()
