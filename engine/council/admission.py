"""Checks a question, plans it and records it. Nothing is spent here."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from engine.conversation import exchange_of
from engine.council.fitting import size_of
from engine.council.history import council_so_far, prompt_for
from engine.council.prompts import Prompt
from engine.council.runner import Runner
from engine.council.session import Means, Session
from engine.errors import Refused
from engine.events import Feed
from engine.funding.payer import AskStanding, Payer, find_payer
from engine.funding.planning import Funded, Planner
from engine.funding.profile import Profiles
from engine.masking import mask
from engine.plan import Plan, Question
from engine.seats import FEWEST_THINKERS
from engine.snapshot import Call, Snapshot
from engine.store.ledger import Overdrawn
from engine.teams.alerts import CapAlerts
from engine.teams.workspaces import note_home
from engine.values import new_id

SHORTEST_QUESTION = 5
LONGEST_QUESTION = 100_000
MASKED_NOTE = "Something that looks like a key or token was masked, and no model saw it. Rotate it."


def check_length(text: str, *, is_follow_up: bool) -> None:
    length = len(text.strip())
    if length > LONGEST_QUESTION:
        raise Refused(
            f"That question has {length:,} characters, and the limit is {LONGEST_QUESTION:,}. "
            "Shorten it, or attach the long part as a file."
        )
    if length < (1 if is_follow_up else SHORTEST_QUESTION):
        raise Refused(f"A question needs at least {SHORTEST_QUESTION} characters. Say a bit more.")


@dataclass(frozen=True)
class Prepared:
    run: Snapshot
    payer: Payer
    funded: Funded
    asked: Prompt


class Admission:
    def __init__(self, means: Means, profiles: Profiles, planner: Planner, runner: Runner) -> None:
        self._means, self._profiles = means, profiles
        self._planner, self._runner = planner, runner

    async def prepare(self, question: Question, standing: AskStanding) -> Prepared:
        """The run that this question would start. Raises Refused."""
        check_length(question.text, is_follow_up=question.parent_id is not None)
        parent = await self._parent_of(question)
        usual = await council_so_far(self._means.store.runs, question, parent)
        named = question.council or usual or ""
        payer = await find_payer(self._profiles, question.asker, question.place, standing, named)
        if usual == "" or usual in payer.profile.councils:  # it may have been deleted since
            question = question.model_copy(update={"council": usual})
        secrets = await self._profiles.secrets(question.asker.member, question.place.workspace)
        if question.attachments:  # megabytes of text take a while
            question = await asyncio.to_thread(_masked, question, secrets)
        else:
            question = _masked(question, secrets)
        run_id, now = new_id(), time.time()
        conversation = parent.conversation if parent else run_id
        unended = [exchange_of(parent)] if parent and not parent.has_ended else []
        asked, notes = await prompt_for(
            self._means.store.runs, question, conversation, now, *unended
        )
        drafts = parent.finished_drafts if parent and question.relation != "follow up" else []
        if question.relation == "deeper" and len(drafts) < FEWEST_THINKERS:
            raise Refused("Going deeper takes two finished drafts. Retry the question instead.")
        drafted = [draft.seat for draft in drafts] if question.relation == "deeper" else []
        funded = await self._planner.fund(question, payer, size_of(asked), drafted)
        run = Snapshot(
            id=run_id,
            conversation=conversation,
            created_at=now,
            question=question,
            plan=funded.plan,
            calls=_inherited(drafts, funded.plan, bool(drafted)),
            notes=[*question.notes, *notes],
        )
        return Prepared(run, payer, funded, asked)

    async def admit(self, question: Question, standing: AskStanding) -> Session | None:
        """None if the question's trigger has already started a run."""
        runs = self._means.store.runs
        try:
            prepared = await self.prepare(question, standing)
        except Refused:
            if await runs.has_trigger(question.trigger):
                return None
            raise
        caps, run = prepared.funded.caps, prepared.run
        await note_home(self._means.store.records, caps.payer.workspace, caps.payer.at_home)
        lease = self._means.config.lease_seconds
        opened = await runs.open(run, self._means.owner, caps.allowances, lease)
        if isinstance(opened, Overdrawn):
            alerts = CapAlerts(self._means.store, self._profiles)
            await alerts.refused(caps, opened, run.plan.ceiling)
            raise caps.refusal(opened, run.plan.ceiling)
        if not opened:
            return None
        return Session(self._means, Feed(run), prepared.payer.profile, prepared.asked)

    async def _parent_of(self, question: Question) -> Snapshot | None:
        if question.parent_id is None:
            return None
        if session := self._runner.sessions.get(question.parent_id):
            if session.run.has_ended:
                await self._runner.finished(question.parent_id)
            return session.run
        if parent := await self._means.store.runs.load(question.parent_id):
            return parent
        raise Refused("That conversation was not found, or has been deleted. Ask a new question.")


def _masked(question: Question, known: Sequence[str]) -> Question:
    def masked(text: str) -> str:
        # A lone surrogate cannot be stored or sent; it is how undecodable arguments arrive.
        return mask(text if text.isascii() else text.encode(errors="replace").decode(), known)

    text = question.text.strip()
    changes = {
        "text": masked(text),
        "thread": tuple(
            post.model_copy(
                update={"text": masked(post.text), "files": (*map(masked, post.files),)}
            )
            for post in question.thread
        ),
        "attachments": tuple(
            file.model_copy(update={"text": masked(file.text), "name": masked(file.name)})
            for file in question.attachments
        ),
    }
    before = {"text": text, "thread": question.thread, "attachments": question.attachments}
    notes = (*question.notes, MASKED_NOTE) if changes != before else question.notes
    return question.model_copy(update={**changes, "notes": tuple(dict.fromkeys(notes))})


def _inherited(drafts: Sequence[Call], plan: Plan, is_deeper: bool) -> list[Call]:
    """The parent's drafts that need not be paid for again, each in a seat of this plan."""
    seats = {seat.name: seat for seat in plan.thinkers}
    if is_deeper:
        vacant = iter(seats.keys() - {draft.seat for draft in drafts})
        placed = [(d, d.seat if d.seat in seats else next(vacant, None)) for d in drafts]
    else:
        placed = [(d, d.seat) for d in drafts if d.seat in seats and d.attempt is None]
    free = {"cost": Decimal(0), "charge": Decimal(0), "inherited": True, "longest_silence": None}
    as_draft = {"purpose": "draft", "round": 0, "attempt": None, "critique": ""}
    return [
        draft.model_copy(update={**free, **as_draft, "seat": seat, "number": number})
        for number, (draft, seat) in enumerate(pair for pair in placed if pair[1])
    ]
