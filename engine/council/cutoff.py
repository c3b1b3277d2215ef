"""A block of async code that other code can cut short."""

import asyncio
from types import TracebackType
from typing import Self


class Cutoff:
    """`cut()` cancels what runs inside `async with`, and the code after the block goes on."""

    def __init__(self) -> None:
        self.was_cut = False
        self._timeout: asyncio.Timeout | None = None

    def cut(self) -> None:
        if not self.was_cut and self._timeout:
            self._timeout.reschedule(0)
        self.was_cut = True

    async def __aenter__(self) -> Self:
        self._timeout = await asyncio.timeout_at(0 if self.was_cut else None).__aenter__()
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        timeout, self._timeout = self._timeout, None
        assert timeout
        try:
            await timeout.__aexit__(kind, error, traceback)
        except TimeoutError:
            return True
        return False
