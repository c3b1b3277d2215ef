"""Smart setup: a draft of dials and picks, its preview, and applying it."""

import zlib
from dataclasses import dataclass, replace
from decimal import Decimal

from engine.errors import CouncilError
from engine.funding.lineup import default_keys
from engine.funding.payer import Payer
from engine.planner import Proposal, check_advice, propose, ready_dials
from engine.seats import Dials, Target
from engine.setup.advisor import advise
from engine.setup.draft import PlanDraft
from engine.setup.editor import Editor, usable_keys

DEAREST_RUN = Decimal(1000)


@dataclass(frozen=True)
class Preview:
    draft: PlanDraft
    proposal: Proposal
    note: str = ""
    """Whether this is the advisor's plan, and if not, why."""

    @property
    def fingerprint(self) -> str:
        """Lets Apply tell that it would seat what was shown."""
        rows = [(row.seat, row.target, row.is_pinned) for row in self.proposal.seats]
        return f"{zlib.crc32(repr((rows, self.draft.dials)).encode()):x}"


def checked_cost(dollars: Decimal) -> Decimal:
    if not (dollars.is_finite() and Decimal("0.000001") <= dollars <= DEAREST_RUN):
        raise CouncilError(
            f"The maximum is a positive number of dollars, up to {DEAREST_RUN}, such as 0.05."
        )
    return dollars


@dataclass(frozen=True)
class SmartSetup:
    editor: Editor

    async def ready_draft(self) -> PlanDraft:
        """That of the plan which a payer gets who has set nothing."""
        editor, payer = self.editor, await self.editor.payer()
        dials = ready_dials(editor.council.catalog, default_keys(payer.keys, payer.rules))
        return PlanDraft(council=editor.name, dials=dials)

    async def fresh_draft(self) -> PlanDraft:
        """With the dials last applied, if any were."""
        settings = await self.editor.settings()
        if settings.has_dials:
            return PlanDraft(council=self.editor.name, dials=settings.dials)
        return await self.ready_draft()

    async def draft(self) -> PlanDraft:
        editor = self.editor
        stored = await editor.council.records.get(editor.account, PlanDraft, editor.name)
        return stored or await self.fresh_draft()

    async def keep(self, draft: PlanDraft) -> None:
        await self.editor.council.records.put(self.editor.account, draft)

    async def discard(self) -> None:
        await self.editor.council.records.delete(self.editor.account, PlanDraft, self.editor.name)

    async def advised(self, draft: PlanDraft) -> PlanDraft:
        """The draft with the helper's proposal, which takes a call, or with why there is none."""
        payer = await self.editor.payer()
        try:
            advice = await advise(self.editor, payer, draft.dials, self._pinned(payer, draft))
        except CouncilError as error:
            return draft.model_copy(update={"advice": None, "advisor_failed": str(error)})
        return draft.model_copy(update={"advice": advice, "advisor_failed": ""})

    async def preview(self, draft: PlanDraft) -> Preview:
        """Raises CouncilError, naming the dial to move, when no plan fits."""
        catalog, payer = self.editor.council.catalog, await self.editor.payer()
        keys, pinned, failed = usable_keys(payer), self._pinned(payer, draft), draft.advisor_failed
        if draft.advice:
            try:
                proposal = check_advice(catalog, keys, draft.dials, draft.advice, pinned=pinned)
                return Preview(draft, proposal, "The AI advisor proposed this plan.")
            except CouncilError as error:
                failed = str(error)
        proposal = propose(catalog, keys, draft.dials, pinned=pinned, roll=draft.roll)
        return Preview(draft, proposal, failed and f"{failed} This is Council's own plan instead.")

    async def apply(self, preview: Preview) -> None:
        editor = self.editor
        await self._seat(preview.proposal, preview.draft.dials)
        for seat, target in preview.draft.picks.items():
            await editor.edit(seat, target=target)
        await self.discard()

    async def fill_from(self, name: str) -> list[str]:
        """Put every seat on this seat's provider and key. Returns the manual ones that stay."""
        editor, seat = self.editor, await self.editor.seat(name)
        if not (seat.key and seat.planned and seat.binding):
            raise CouncilError("That seat has no key to share. Choose its model first.")
        key, payer, catalog = seat.key, await editor.payer(), editor.council.catalog
        has_rivals = sum(other.provider == key.provider for other in payer.keys) > 1
        naming = {"key_id": key.id} if has_rivals else {}
        draft = await self.fresh_draft()
        manual = self._pinned(payer, draft) | {name: seat.binding.target}
        moved = {
            other: target.model_copy(update=naming)
            for other, target in manual.items()
            if target.provider == key.provider
        }
        dials, own = draft.dials, seat.planned.own
        if own.is_free or own.is_local:
            dials = dials.model_copy(update={"budget": "free"})
        elif dials.budget == "free":
            dials = dials.model_copy(update={"budget": ready_dials(catalog, [key]).budget})
        proposal = propose(catalog, [key], dials, pinned=manual)
        rows = (replace(r, target=r.target.model_copy(update=naming)) for r in proposal.seats)
        for other, target in moved.items():
            await editor.edit(other, target=target)
        await self._seat(replace(proposal, seats=tuple(rows)), dials)
        return [other for other in manual if other not in moved]

    async def _seat(self, proposal: Proposal, dials: Dials) -> None:
        editor = self.editor
        await editor.council.seating.apply(
            editor.account, proposal, dials, council=editor.name, actor=editor.actor
        )

    def _pinned(self, payer: Payer, draft: PlanDraft) -> dict[str, Target]:
        bindings = payer.profile.bindings_of(self.editor.name).values()
        return {b.seat: b.target for b in bindings if b.source == "manual"} | draft.picks
