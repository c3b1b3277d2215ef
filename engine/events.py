"""What happens in a run, and the feed that folds it into a snapshot."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import assert_never

from engine.snapshot import Call, Phase, Recalled, Snapshot, Status, Verdict


@dataclass(frozen=True, slots=True)
class PhaseBegan:
    phase: Phase
    round: int = 0


@dataclass(frozen=True, slots=True)
class CallChanged:
    """A call started or ended."""

    call: Call


@dataclass(frozen=True, slots=True)
class CallWrote:
    number: int
    text: str
    """Empty while the model reasons."""


@dataclass(frozen=True, slots=True)
class AnswerBegan:
    """Replaces whatever answer there was."""

    warning: str = ""


@dataclass(frozen=True, slots=True)
class AnswerGrew:
    text: str


@dataclass(frozen=True, slots=True)
class Noted:
    note: str = ""
    detour: str = ""


@dataclass(frozen=True, slots=True)
class Waiting:
    reason: str = ""
    until: float | None = None


@dataclass(frozen=True, slots=True)
class Titled:
    title: str
    tags: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Remembered:
    recalled: tuple[Recalled, ...]


@dataclass(frozen=True, slots=True)
class Answered:
    """The answer is whole, and nothing that happens to the run now changes how it went."""

    status: Status
    verdict: Verdict | None


@dataclass(frozen=True, slots=True)
class Ended:
    status: Status
    verdict: Verdict | None = None
    retry_at: float | None = None


Event = (
    CallWrote
    | AnswerGrew
    | PhaseBegan
    | CallChanged
    | AnswerBegan
    | Noted
    | Waiting
    | Titled
    | Remembered
    | Answered
    | Ended
)


def fold(run: Snapshot, event: Event) -> bool:
    """Apply the event in place. True for a milestone: anything but more of the same text."""
    match event:
        case CallWrote():
            call = run.calls[event.number]
            before = call.state
            call.text += event.text
            call.state = "writing" if call.text else "thinking"
            if call.text and call.first_word_at is None:
                call.first_word_at = time.time()
            return call.state != before
        case AnswerGrew():
            is_first = not run.answer
            run.answer += event.text
            run.first_word_at = run.first_word_at or time.time()
            return is_first
        case PhaseBegan():
            run.phase, run.round = event.phase, event.round
        case CallChanged(call):
            run.calls[call.number : call.number + 1] = [call]
        case AnswerBegan():
            run.answer_attempt += bool(run.answer)
            run.answer, run.warning = "", event.warning
        case Noted():
            for entries, entry in ((run.notes, event.note), (run.detours, event.detour)):
                if entry and entry not in entries:
                    entries.append(entry)
        case Waiting():
            run.waiting, run.waiting_until = event.reason, event.until
        case Titled():
            run.title, run.tags = event.title, event.tags
        case Remembered():
            run.recalled = event.recalled
        case Answered():
            run.outcome, run.verdict = event.status, event.verdict
        case Ended():
            run.phase, run.status, run.ended_at = "ended", run.outcome or event.status, time.time()
            run.verdict, run.retry_at = run.verdict or event.verdict, event.retry_at
            run.waiting, run.waiting_until = "", None
        case _:
            assert_never(event)
    return True


class Feed:
    """A run's latest snapshot. Publishing never waits for a reader; slow readers skip ahead."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.version = 0
        self._last_milestone = 0
        self._milestone = asyncio.Event()
        self._any_change: asyncio.Event | None = None

    def publish(self, event: Event) -> None:
        self._advance(fold(self.snapshot, event))

    def replace(self, snapshot: Snapshot) -> None:
        """Take a snapshot that was read from the store."""
        self.snapshot = snapshot
        self._advance(is_milestone=True)

    def _advance(self, is_milestone: bool) -> None:
        self.version += 1
        if is_milestone:
            self._last_milestone = self.version
            self._milestone.set()
            self._milestone = asyncio.Event()
        if self._any_change:
            self._any_change.set()
            self._any_change = None

    async def changed(self, since: int, pace: float = 0) -> None:
        """Wait for a version after `since`. Mere growth of text counts only after `pace` s."""
        if pace > 0 and self._last_milestone <= since:
            with suppress(TimeoutError):
                async with asyncio.timeout(pace):
                    await self._milestone.wait()
        if self.version <= since:
            self._any_change = self._any_change or asyncio.Event()
            await self._any_change.wait()

    async def until(self, reached: Callable[[Snapshot], bool]) -> Snapshot:
        """Wait for a milestone after which `reached` holds."""
        while not reached(self.snapshot):
            await self._milestone.wait()
        return self.snapshot

    async def ended(self) -> Snapshot:
        return await self.until(lambda run: run.has_ended)
