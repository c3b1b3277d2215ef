"""One thing asked of one seat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.council.prompts import Prompt
from engine.plan import PlannedSeat, Route
from engine.snapshot import Call, Purpose


class Stakes:
    """How much the run depends on a seat just now. By default it has nothing else."""

    def is_needed(self) -> bool:
        """Even a resting model is worth a try."""
        return True

    def can_do_without(self) -> bool:
        """The run need not wait for this seat if it falls silent."""
        return False

    def should_hurry(self, route: Route) -> bool:
        """Trying again, or elsewhere, beats waiting out a silence on this route."""
        return False


class Dispensable(Stakes):
    def is_needed(self) -> bool:
        return False

    def can_do_without(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class Job:
    seat: PlannedSeat
    purpose: Purpose
    prompt: Prompt
    routes: Sequence[Route]
    stakes: Stakes
    round: int = 0
    attempt: int | None = None
    may_propose: bool = False
    """The prompt invites a change to the solution path."""
    listen: Callable[[Route], Callable[[str], None]] | None = None
    """Called as each call starts. What it returns gets that call's text."""
    finish: Callable[[Call], None] | None = None
    """May revise a call that has come back, before it is recorded."""

    def is_of(self, call: Call) -> bool:
        mine = (self.seat.name, self.purpose, self.round, self.attempt)
        return mine == (call.seat, call.purpose, call.round, call.attempt)

    def done_among(self, calls: Sequence[Call]) -> Call | None:
        return next((call for call in calls if call.state == "done" and self.is_of(call)), None)
