"""Runs fewer calls at once on a key whose provider said that there were too many."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

NARROWED_FOR = 600


@dataclass
class _Gate:
    inside: int = 0
    width: int = 0
    narrow_until: float = 0
    left: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_narrow(self) -> bool:
        return time.time() < self.narrow_until


class Gates:
    def __init__(self) -> None:
        self._gates: dict[str, _Gate] = {}

    @asynccontextmanager
    async def through(self, key_id: str) -> AsyncIterator[None]:
        while (gate := self._gate(key_id)).inside >= gate.width > 0 and gate.is_narrow:
            gate.left.clear()
            await gate.left.wait()
        gate.inside += 1
        try:
            yield
        finally:
            gate.inside -= 1
            gate.left.set()
            if not gate.inside and not gate.is_narrow:
                del self._gates[key_id]

    def narrow(self, key_id: str) -> bool:
        """Call from inside the gate. False if this call was alone, so that fewer cannot help."""
        gate = self._gates[key_id]
        was_crowded = gate.inside > 1 or not gate.is_narrow or gate.width > 1
        gate.width = max(1, gate.inside - 1)
        gate.narrow_until = time.time() + NARROWED_FOR
        return was_crowded

    def _gate(self, key_id: str) -> _Gate:
        return self._gates.get(key_id) or self._gates.setdefault(key_id, _Gate())
