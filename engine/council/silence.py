"""How long a model may stay silent, and the timer that holds it to that."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from statistics import median_low

from engine.config import Patience
from engine.plan import Route

FAR_LONGER = 4
REMEMBERED_CALLS = 15
REMEMBERED_MODELS = 2000
PROMPT_TOKENS_PER_SECOND = 5000
"""A long prompt takes time to read."""
CHECKS_WHEN_OVERDUE = 50
STANDSTILL = 0.1
"""Of the usual patience: one second."""


class Silences:
    """The longest silence in each model's recent calls."""

    def __init__(self, patience: Patience, past: Iterable[tuple[str, str, float]] = ()) -> None:
        self._patience = patience
        self._recent: dict[tuple[str, str], deque[float]] = {}
        for provider, model, seconds in past:
            self.add(provider, model, seconds)

    def add(self, provider: str, model: str, seconds: float) -> None:
        recent = self._recent.pop((provider, model), None) or deque(maxlen=REMEMBERED_CALLS)
        recent.append(seconds)
        self._recent[provider, model] = recent
        if len(self._recent) > REMEMBERED_MODELS:
            del self._recent[next(iter(self._recent))]

    def overdue_after(self, route: Route, prompt_tokens: int, has_written: bool) -> float:
        patience, may_queue = self._patience, route.is_local and not route.is_gateway
        if not has_written and (may_queue or route.thinks_in_silence):
            return patience.deep_thinker
        if may_queue:  # another seat's prompt can hold the whole server for a while
            return patience.lone
        usual = median_low(self._recent.get((route.provider, route.model)) or [0])
        reading = 0 if has_written else prompt_tokens / PROMPT_TOKENS_PER_SECOND
        return min(max(patience.straggler, FAR_LONGER * usual) + reading, patience.deep_thinker)


class Watch:
    """Calls `when_overdue` with the length of the silence, again and again while it lasts."""

    def __init__(
        self,
        overdue_after: Callable[[], float],
        when_overdue: Callable[[float], None],
        first: float,
    ) -> None:
        self._overdue_after = overdue_after
        self._when_overdue = when_overdue
        self._longest_nap = first
        self._loop = asyncio.get_running_loop()
        self._last_heard = self._loop.time()
        self._longest = 0.0
        self._check_after(first)

    def heard(self) -> None:
        now = self._loop.time()
        self._longest = max(self._longest, now - self._last_heard)
        self._last_heard = now

    @property
    def is_overdue(self) -> bool:
        return self._loop.time() - self._last_heard >= self._overdue_after()

    def close(self) -> float:
        """Stop watching, and return the longest silence."""
        self._timer.cancel()
        self.heard()
        return self._longest

    def _check_after(self, nap: float) -> None:
        self._timer = self._loop.call_later(nap, self._check, self._loop.time() + nap)

    def _check(self, due: float) -> None:
        now = self._loop.time()
        # A late check means that this process stood still, and words may be waiting unread.
        if now - due > self._longest_nap * STANDSTILL:
            self._last_heard = now
        silence = now - self._last_heard
        left = self._overdue_after() - silence
        if left <= 0:
            self._when_overdue(silence)
        nap = min(left, self._longest_nap) if left > 0 else self._longest_nap / CHECKS_WHEN_OVERDUE
        self._check_after(nap)
