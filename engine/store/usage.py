"""What ended runs cost and how they went, and what people thought of the answers."""

import asyncio
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Connection, cast, func, select

from engine.people import OPERATOR
from engine.plan import PayerKind
from engine.store.database import Database, upsert
from engine.store.runs import Runs
from engine.store.schema import COUNTERS, ledgers, ratings, runs, tallies, texts, to_dollars
from engine.store.tallies import EVERY, Tally

EPOCH = date(1970, 1, 1)


class Totals(NamedTuple):
    """The fields are in the order of `schema.COUNTERS`."""

    questions: int = 0
    unanswered: int = 0
    """Questions that failed outright. Not counted for a model."""
    calls: int = 0
    failures: int = 0
    """Calls that failed."""
    unknown_costs: int = 0
    """Calls that `cost` leaves out."""
    micros: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    timed: int = 0
    milliseconds: int = 0
    drafts: int = 0
    """A model's drafts in runs whose judge said which ones it used."""
    drafts_used: int = 0
    up: int = 0
    down: int = 0

    @property
    def cost(self) -> Decimal:
        return to_dollars(self.micros)

    @property
    def latency(self) -> float | None:
        """Mean seconds to an answer's first word; for a model, to the end of its call."""
        return self.milliseconds / self.timed / 1000 if self.timed else None


@dataclass(frozen=True)
class Report:
    """Days are in UTC and in order. The rest is dearest first."""

    total: Totals
    by_day: dict[date, Totals]
    by_member: dict[str, Totals]
    by_channel: dict[str, Totals]
    """All direct messages are under ""."""
    by_model: dict[str, Totals]
    """Named `provider/model`."""


class Usage:
    def __init__(self, database: Database, runs: Runs) -> None:
        self._database = database
        self._runs = runs

    async def report(
        self,
        *,
        member: str | None = None,
        workspace: str | None = None,
        payer: PayerKind | None = None,
        shared: bool = False,
        since: date | None = None,
        until: date | None = None,
    ) -> Report:
        """Usage of a member, a workspace, one within the other, or everything.

        `since` and `until` are both included. `shared` leaves out what members' own keys paid for.
        """
        match = tallies.c.member == (EVERY if member is None else member)
        if workspace is not None or member is None:
            match &= tallies.c.workspace == (EVERY if workspace is None else workspace)
        if payer:
            match &= tallies.c.payer == payer
        if shared:
            match &= tallies.c.payer != "member"
        if since:
            match &= tallies.c.day >= (since - EPOCH).days
        if until:
            match &= tallies.c.day <= (until - EPOCH).days
        days, members, channels, models = await asyncio.gather(
            *(self._sums(match, facet) for facet in ("day", "member", "channel", "model"))
        )
        return Report(
            total=Totals(*map(sum, zip(*days.values(), strict=True))),
            by_day={EPOCH + timedelta(day): days[day] for day in sorted(days)},
            by_member=members,
            by_channel=channels,
            by_model=models,
        )

    async def spent(self, ledger: str) -> Decimal:
        """What ended runs were charged in a ledger, without what open runs hold there."""
        # One statement, so that a run which ends meanwhile is on one side or the other.
        joined = ledgers.outerjoin(runs, runs.c.ended_at.is_(None))
        query = select(ledgers.c.spent, runs.c.ledgers, runs.c.reserved).select_from(joined)
        rows = await self._database.rows(query.where(ledgers.c.id == ledger))
        held = sum(row.reserved for row in rows if ledger in (row.ledgers or ()))
        return to_dollars(rows[0].spent - held if rows else 0)

    async def lately_shared(self, since: float) -> list[tuple[str | None, str]]:
        """The workspace and payer of runs that have ended since, on keys other than a member's."""
        is_shared = (runs.c.payer == runs.c.workspace) | (runs.c.payer == OPERATOR)
        query = select(runs.c.workspace, runs.c.payer).where(runs.c.ended_at >= since, is_shared)
        return [(row.workspace, row.payer) for row in await self._database.rows(query.distinct())]

    async def rate(self, run_id: str, member: str, up: bool) -> bool:
        """Cast or change a member's one vote. False if the run is open, unknown or erased."""
        run = await self._runs.load(run_id)
        if not (run and run.has_ended):
            return False

        def work(connection: Connection) -> bool:
            kept = select(texts.c.run_id).where(texts.c.run_id == run_id).with_for_update()
            if not connection.scalar(kept):
                return False
            theirs = (ratings.c.run_id == run_id) & (ratings.c.member == member)
            before = connection.scalar(select(ratings.c.up).where(theirs))
            if before != up:
                upsert(connection, ratings, [{"run_id": run_id, "member": member, "up": up}])
                tally = Tally()
                tally.count_votes(run, up - (before is True), (not up) - (before is False))
                tally.save(connection)
            return True

        return await self._database.write(work)

    async def _sums(self, match: ColumnElement[bool], facet: str) -> dict[Any, Totals]:
        name = tallies.c.day if facet == "day" else tallies.c.name
        sums = (cast(func.sum(tallies.c[counter]), BigInteger) for counter in COUNTERS)
        query = select(name, *sums).where(match, tallies.c.facet == facet).group_by(name)
        found = [(row[0], Totals._make(row[1:])) for row in await self._database.rows(query)]
        return dict(sorted(found, key=lambda item: (-item[1].micros, -item[1].questions)))
