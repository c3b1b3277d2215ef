"""Lets a limited number of runs go at once. Workspaces take turns, and so do their members."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

Line = deque[asyncio.Future[None]]


class FairQueue:
    def __init__(self, places: int) -> None:
        self._places = places
        self._lines: dict[str, dict[str, Line]] = {}
        self.running = 0
        self.waiting = 0

    @property
    def is_full(self) -> bool:
        return self.running >= self._places

    @asynccontextmanager
    async def place(self, workspace: str, member: str) -> AsyncIterator[None]:
        if self.is_full:
            await self._wait(workspace, member)
        else:
            self.running += 1
        try:
            yield
        finally:
            self._hand_on()

    async def _wait(self, workspace: str, member: str) -> None:
        called: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._lines.setdefault(workspace, {}).setdefault(member, deque()).append(called)
        self.waiting += 1
        try:
            await called
        except asyncio.CancelledError:
            if not called.cancelled():
                self._hand_on()
            raise
        finally:
            self.waiting -= 1

    def _hand_on(self) -> None:
        while self._lines:
            # Whoever is served goes to the back, since a dict keeps the order of insertion.
            members = self._lines.pop(workspace := next(iter(self._lines)))
            line = members.pop(member := next(iter(members)))
            called = line.popleft()
            if line:
                members[member] = line
            if members:
                self._lines[workspace] = members
            if not called.cancelled():
                return called.set_result(None)
        self.running -= 1
