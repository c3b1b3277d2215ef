"""Everything known about a run at one moment. Replies, exports and recovery all read this."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.plan import Plan, Question, Via
from engine.providers.exchange import Failure, Source, Usage
from engine.values import Frozen

Phase = Literal["queued", "drafting", "critiquing", "judging", "ended"]
Status = Literal["answered", "degraded", "stopped", "refused", "failed"]
CallState = Literal["waiting", "thinking", "writing", "done", "failed", "stopped", "dropped"]
Purpose = Literal["draft", "critique", "answer", "angles", "memory", "path", "advice"]
OPEN_STATES = ("waiting", "thinking", "writing")


class Call(BaseModel):
    """One request to a model. A retry or a fallback is another call."""

    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)

    number: int
    seat: str
    purpose: Purpose
    round: int = 0
    attempt: int | None = None
    """1 to 4 for a Supercharge attempt; None for a plain call and for the merge."""
    via: Via = "own"
    provider: str
    model: str
    key_id: str
    host: str = ""
    specialty: str = ""
    state: CallState = "waiting"
    text: str = ""
    critique: str = ""
    """In a critique round: what it said of the others. `text` is then its revised draft."""
    changed_position: bool | None = None
    proposal: str = ""
    """A change to the solution path that came with a draft, and is no part of `text`."""
    sources: tuple[Source, ...] = ()
    cut_off: bool = False
    failure: Failure | None = None
    started_at: float
    first_word_at: float | None = None
    ended_at: float | None = None
    longest_silence: float | None = None
    usage: Usage | None = None
    cost: Decimal | None = None
    """None while it runs, and when the cost is unknown."""
    charge: Decimal = Decimal(0)
    """What counts against caps: the cost, or an upper estimate when that is unknown."""
    inherited: bool = False
    """Copied from the parent run, which paid for it."""
    sent: bool = True
    """False when no request was made, because it could only have failed."""

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES


class Evidence(Frozen):
    seat: str
    quote: str = ""
    """Words found in that seat's draft; empty when the judge's quote was not there."""


class Claim(Frozen):
    text: str
    support: tuple[Evidence, ...] = ()
    dispute: tuple[Evidence, ...] = ()


class Verdict(Frozen):
    """What the judge said about the drafts, after its answer."""

    drafts: int
    agreed: tuple[str, ...] = ()
    used: tuple[str, ...] = ()
    dissent: str = ""
    claims: tuple[Claim, ...] = ()


class Recalled(Frozen):
    run_id: str
    title: str


class Progress(BaseModel):
    """The part of a snapshot that belongs to no single call."""

    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)

    phase: Phase = "queued"
    status: Status | None = None
    outcome: Status | None = None
    """The status to come, once the answer is whole and only the solution path is left to do."""
    round: int = 0
    answer: str = ""
    answer_attempt: int = 0
    """Goes up whenever `answer` starts over instead of growing."""
    warning: str = ""
    """Shown above the answer: it is a lone draft, or a stand-in judge wrote it."""
    notes: list[str] = Field(default_factory=list)
    """Shown under the answer: failures with their fixes, cut-offs, trimmed input."""
    detours: list[str] = Field(default_factory=list)
    """A few words each, for the receipt."""
    waiting: str = ""
    """Why nothing is happening just now."""
    waiting_until: float | None = None
    retry_at: float | None = None
    """When a run that failed on rate limits is worth trying again."""
    verdict: Verdict | None = None
    title: str = ""
    tags: tuple[str, ...] = ()
    recalled: tuple[Recalled, ...] = ()
    first_word_at: float | None = None
    ended_at: float | None = None


class Snapshot(Progress):
    id: str
    conversation: str
    """The id of the conversation's first run."""
    created_at: float
    question: Question
    plan: Plan
    calls: list[Call] = Field(default_factory=list)

    @property
    def has_ended(self) -> bool:
        return self.phase == "ended"

    @property
    def is_question(self) -> bool:
        """False for Smart setup's advisor, whose cost counts but which has no reply or history."""
        return self.question.relation != "advice"

    @property
    def cost(self) -> Decimal | None:
        """None when any call's cost is unknown."""
        return None if any(call.cost is None for call in self.calls) else self.known_cost

    @property
    def known_cost(self) -> Decimal:
        return sum((call.cost for call in self.calls if call.cost), Decimal(0))

    def latest_call(self, seat: str) -> Call | None:
        """What the seat is doing, or did last."""
        calls = [call for call in self.calls if call.seat == seat]
        return next((call for call in reversed(calls) if call.is_open), None) or (
            calls[-1] if calls else None
        )

    def draft_of(self, seat: str) -> Call | None:
        """A thinker's last finished draft or revision, else the furthest it got."""
        calls = [c for c in self.calls if c.seat == seat and c.purpose in ("draft", "critique")]
        return max(
            calls,
            key=lambda call: (
                (True, call.attempt is None, call.number)
                if call.state == "done"
                else (False, len(call.text), call.number)
            ),
            default=None,
        )

    @property
    def drafts(self) -> list[Call]:
        """One call for each thinker that has started, finished or not."""
        return [call for seat in self.plan.thinkers if (call := self.draft_of(seat.name))]

    @property
    def finished_drafts(self) -> list[Call]:
        return [call for call in self.drafts if call.state == "done"]

    @property
    def first_draft(self) -> Call | None:
        """The draft that began first, among those that still count."""
        begun = [
            call
            for call in self.calls
            if call.purpose == "draft"
            and call.state not in ("failed", "dropped")
            and call.text
            and not call.text.isspace()
        ]
        return min(begun, key=lambda call: call.first_word_at or call.started_at, default=None)

    @property
    def can_answer_now(self) -> bool:
        return self.phase in ("drafting", "critiquing") and bool(self.finished_drafts)

    @property
    def path_has_failed(self) -> bool:
        """An update that a restart cut off leaves nothing to retry: the next one catches up."""
        updates = [call for call in self.calls if (call.purpose, call.round) == ("path", 0)]
        if not updates or ((failure := updates[-1].failure) and failure.kind == "interrupted"):
            return False
        return updates[-1].state in ("failed", "dropped")

    @property
    def sources(self) -> list[Source]:
        return list({s.url: s for call in self.calls for s in call.sources}.values())
