"""Recognises an event that a platform delivers again."""

from collections.abc import Hashable

REMEMBERED = 5000


class Repeats:
    def __init__(self) -> None:
        self._recent: dict[Hashable, None] = {}

    def is_repeat(self, event: Hashable) -> bool:
        if event in self._recent:
            return True
        self._recent[event] = None
        if len(self._recent) > REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return False
