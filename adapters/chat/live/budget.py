"""Shares a platform's rate limits among everything that writes to it.

The most urgent write goes first, and equals go in the order they asked. A write that is not final
may fill only part of a limit, so as load grows the least urgent kinds stop first.
"""

import asyncio
import heapq
import itertools
import math
from collections import deque
from collections.abc import Sequence
from enum import IntEnum
from weakref import WeakKeyDictionary

from adapters.chat.outbound import Limit, Outlet

TRAVEL = 0.15
"""Seconds that a write is assumed to take to arrive, unless its turn is reported done."""
TYPICAL_RUN = 15
LONGEST_PROMISE = 60
SWEEP_FROM = 512


class Urgency(IntEnum):
    FINAL = 0
    FIRST_WORD = 1
    ANSWER = 2
    FIRST_SIGN = 3
    """The status message itself, and the first words of a draft."""
    STATUS = 4
    PREVIEW = 5


SHARES = {
    Urgency.FINAL: 1.0,
    Urgency.FIRST_WORD: 0.9,
    Urgency.ANSWER: 0.8,
    Urgency.FIRST_SIGN: 0.7,
    Urgency.STATUS: 0.6,
    Urgency.PREVIEW: 0.5,
}


class Turn:
    """A place in the queue for one write, and then the leave to make it."""

    def __init__(
        self, buckets: list["_Bucket"], later: list["_Bucket"], urgency: Urgency, number: int
    ) -> None:
        self._buckets, self._later = buckets, later
        self.needs = (*buckets, *later)
        self._loop = asyncio.get_running_loop()
        self._lapse: asyncio.TimerHandle | None = None
        self.urgency = urgency
        self.rank = (urgency, number)
        self.arrived_by = 0.0
        self.granted: asyncio.Future[None] = self._loop.create_future()

    def __lt__(self, other: "Turn") -> bool:
        return self.rank < other.rank

    def advance(self) -> None:
        """Go ahead if every bucket has room, else queue at the first that has none."""
        now = self._loop.time()
        for bucket in self.needs:
            if not bucket.admits(self, now):
                bucket.enqueue(self)
                return
        self.arrived_by = now + TRAVEL
        for bucket in self._buckets:
            bucket.spent.append(self)
        for bucket in self._later:
            bucket.promised += 1
        if self._later:
            self._lapse = self._loop.call_later(LONGEST_PROMISE, self.release)
        self.granted.set_result(None)

    def done(self) -> None:
        """The platform has replied. Counting from now is safe however long the write took."""
        self.arrived_by = self._loop.time()
        for bucket in self._buckets:
            bucket.review()

    def release(self) -> None:
        """Stop keeping room for the later write."""
        if self._lapse:
            self._lapse.cancel()
            self._lapse = None
            for bucket in self._later:
                bucket.promised -= 1
                bucket.review()

    def withdraw(self) -> None:
        """Leave the queue, or give back a turn that was not used."""
        self.granted.cancel()
        self.release()
        for bucket in self.needs:
            if self in bucket.spent:
                bucket.spent.remove(self)
            bucket.review()


class _Bucket:
    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        self.spent: deque[Turn] = deque()
        self.promised = 0
        self.paused_until = 0.0
        self._queue: list[Turn] = []
        self._timer: asyncio.TimerHandle | None = None

    def admits(self, turn: Turn, now: float) -> bool:
        first = self._first()
        return not (first and first < turn) and self.has_room(turn.urgency, now)

    def is_idle(self, now: float) -> bool:
        self._expire(now)
        return not (self.spent or self.promised or self._first() or now < self.paused_until)

    def enqueue(self, turn: Turn) -> None:
        heapq.heappush(self._queue, turn)
        self._set_timer()

    def review(self) -> None:
        now = asyncio.get_running_loop().time()
        while (turn := self._first()) and self.has_room(turn.urgency, now):
            heapq.heappop(self._queue).advance()
        self._set_timer()

    def _first(self) -> Turn | None:
        while self._queue and self._queue[0].granted.done():
            heapq.heappop(self._queue)
        return self._queue[0] if self._queue else None

    def _expire(self, now: float) -> None:
        while self.spent and self.spent[0].arrived_by + self.limit.seconds <= now:
            self.spent.popleft()

    def has_room(self, urgency: Urgency, now: float) -> bool:
        self._expire(now)
        taken = len(self.spent)
        if urgency is not Urgency.FINAL:
            # Promises fall due over the length of a run, so a short window meets only a few.
            taken += int(self.promised * min(1, self.limit.seconds / TYPICAL_RUN))
        return now >= self.paused_until and taken < math.ceil(self.limit.calls * SHARES[urgency])

    def _set_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if first := self._first():
            loop = asyncio.get_running_loop()
            due = now = loop.time()
            if now < self.paused_until:
                due = self.paused_until
            elif not self.has_room(first.urgency, now):
                if not self.spent:
                    return  # only promises are in the way, and releasing one reviews the queue
                due = self.spent[0].arrived_by + self.limit.seconds
            self._timer = loop.call_at(due + 0.001, self.review)


class Budgets:
    def __init__(self) -> None:
        self._buckets: dict[str, _Bucket] = {}
        self._numbers = itertools.count()
        self._sweep_at = SWEEP_FROM
        self._turns_waiting: set[Turn] = set()

    def request(
        self, limits: Sequence[Limit], urgency: Urgency, *, later: Sequence[Limit] = ()
    ) -> Turn:
        """Join the queue.

        `later` are the limits of a write that this one will make necessary, as posting a status
        does its removal. Room is kept for that until the turn is released.
        """
        self._sweep()
        turn = Turn(self._find(limits), self._find(later), urgency, next(self._numbers))
        turn.advance()
        if not turn.granted.done():
            self._turns_waiting.add(turn)
            turn.granted.add_done_callback(lambda _: self._turns_waiting.discard(turn))
        return turn

    async def take(self, limits: Sequence[Limit], urgency: Urgency) -> Turn:
        """Wait until one write may be made."""
        turn = self.request(limits, urgency)
        try:
            await turn.granted
        except asyncio.CancelledError:
            turn.withdraw()
            raise
        return turn

    def is_crowded(self, limits: Sequence[Limit]) -> bool:
        """Whether the widest of these limits has begun to turn status messages away."""
        [bucket] = self._find([max(limits, key=lambda limit: limit.calls)])
        return not bucket.has_room(Urgency.FIRST_SIGN, asyncio.get_running_loop().time())

    def pause(self, limits: Sequence[Limit], seconds: float) -> None:
        """After a 429. It does not say which limit was met, so the narrowest takes the blame."""
        [bucket] = self._find([min(limits, key=lambda limit: limit.calls)])
        bucket.paused_until = max(bucket.paused_until, asyncio.get_running_loop().time() + seconds)

    def _find(self, limits: Sequence[Limit]) -> list[_Bucket]:
        for limit in limits:
            if limit.bucket not in self._buckets:
                self._buckets[limit.bucket] = _Bucket(limit)
        return [self._buckets[limit.bucket] for limit in limits]

    def _sweep(self) -> None:
        """Every thread brings its own buckets, so those that hold nothing are forgotten."""
        if len(self._buckets) >= self._sweep_at:
            now = asyncio.get_running_loop().time()
            wanted = {bucket for turn in self._turns_waiting for bucket in turn.needs}
            self._buckets = {
                name: bucket
                for name, bucket in self._buckets.items()
                if bucket in wanted or not bucket.is_idle(now)
            }
            self._sweep_at = max(SWEEP_FROM, 2 * len(self._buckets))


_BUDGETS: WeakKeyDictionary[Outlet, Budgets] = WeakKeyDictionary()


def budgets_of(outlet: Outlet) -> Budgets:
    if outlet not in _BUDGETS:
        _BUDGETS[outlet] = Budgets()
    return _BUDGETS[outlet]
