"""Which process owns each open run, which one delivers it, and what people have asked meanwhile."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    case,
    func,
    select,
    update,
)

from engine.store.database import AnyRow, Database
from engine.store.schema import runs

IS_OPEN = runs.c.ended_at.is_(None)
IS_UNDELIVERED = runs.c.delivered.is_(False)


@dataclass(frozen=True)
class Claimed:
    crashes: int
    stop_requested: bool
    answer_now: bool
    front: str | None


@dataclass(frozen=True)
class _Claim:
    run_id: str
    owner: str
    until: float
    force: bool


def locked(match: ColumnElement[bool], *, skip: bool = False) -> Select[str]:
    """The ids of these runs, locked in the one order that all writers keep."""
    return select(runs.c.id).where(match).order_by(runs.c.id).with_for_update(skip_locked=skip)


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def claim(
        self, run_id: str, owner: str, seconds: float, *, force: bool = False
    ) -> Claimed | None:
        """Take an open run that nobody holds, or any open run with `force`."""
        claim = _Claim(run_id, owner, time.time() + seconds, force)
        return await self._database.write_together(_claim, claim)

    async def renew(self, owner: str, seconds: float) -> None:
        """Extend this process's leases. A row that another has locked waits for the next time."""
        owns, delivers = runs.c.owner == owner, runs.c.front == owner
        held = locked((owns & IS_OPEN) | (delivers & IS_UNDELIVERED), skip=True)

        def work(connection: Connection) -> None:
            until = time.time() + seconds
            extended = {
                "lease_until": case((owns, until), else_=runs.c.lease_until),
                "front_until": case((delivers, until), else_=runs.c.front_until),
            }
            connection.execute(update(runs).where(runs.c.id.in_(held)).values(extended))

        await self._database.write(work)

    async def held_by(self, owner: str) -> dict[str, AnyRow]:
        """The open runs that `owner` still has, with what has been asked of each."""
        query = select(*runs.c["id", "stop_requested", "answer_now"])
        found = await self._database.rows(query.where(runs.c.owner == owner, IS_OPEN))
        return {row.id: row for row in found}

    async def release(self, run_id: str, owner: str) -> None:
        """Hand a run back in good order, so that its next owner counts no crash."""
        match = (runs.c.id == run_id) & (runs.c.owner == owner) & IS_OPEN
        await self._set(match, owner=None, lease_until=None)

    async def oust_others(self, owner: str, platforms: Collection[str]) -> None:
        """End the leases of earlier processes, for one that knows itself to be the only bot."""
        here = runs.c.platform.in_(platforms)
        await self._set(here & IS_OPEN & (runs.c.owner != owner), lease_until=0)
        await self._set(here & IS_UNDELIVERED & (runs.c.front != owner), front_until=0)

    async def adopt(self, front: str, platforms: Collection[str], seconds: float) -> list[str]:
        """Take on the deliveries that no living process has."""
        is_orphan = runs.c.front.is_(None) | (runs.c.front_until < time.time())
        match = IS_UNDELIVERED & runs.c.platform.in_(platforms) & is_orphan
        statement = (
            update(runs)
            .where(runs.c.id.in_(locked(match & runs.c.front.is_distinct_from(front), skip=True)))
            .values(front=front, front_until=time.time() + seconds)
            .returning(runs.c.id)
        )
        return await self._database.write(lambda connection: list(connection.scalars(statement)))

    async def give_up_deliveries(self, front: str) -> None:
        await self._set(IS_UNDELIVERED & (runs.c.front == front), front=None, front_until=None)

    async def request_stop(self, run_id: str) -> bool:
        """False if the run is not open."""
        return await self._set((runs.c.id == run_id) & IS_OPEN, stop_requested=True)

    async def request_answer(self, run_id: str) -> bool:
        return await self._set((runs.c.id == run_id) & IS_OPEN, answer_now=True)

    async def unheld(self) -> list[AnyRow]:
        """The open runs that nobody is working on, oldest first."""
        query = select(
            *runs.c["id", "owner", "platform", "created_at", "stop_requested", "delivered"],
            runs.c.reply["place"].as_string().is_not(None).label("has_place"),
        )
        is_free = runs.c.owner.is_(None) | (runs.c.lease_until < time.time())
        return await self._database.rows(query.where(IS_OPEN, is_free).order_by(runs.c.created_at))

    async def count_open(self) -> int:
        return await self._database.read_together(_count_open, None)

    async def _set(self, match: ColumnElement[bool], **values: object) -> bool:
        statement = update(runs).where(runs.c.id.in_(locked(match))).values(values)
        return await self._database.write(
            lambda connection: connection.execute(statement).rowcount > 0
        )


def _count_open(connection: Connection, askers: list[None]) -> list[int]:
    return [connection.execute(select(func.count()).where(IS_OPEN)).scalar_one()] * len(askers)


def _claim(connection: Connection, claims: list[_Claim]) -> list[Claimed | None]:
    query = locked(runs.c.id.in_({claim.run_id for claim in claims}) & IS_OPEN).add_columns(
        *runs.c["owner", "lease_until", "crashes", "phase", "stop_requested", "answer_now", "front"]
    )
    rows = {row.id: row for row in connection.execute(query)}
    results: list[Claimed | None] = []
    taken = []
    for claim in claims:
        row = rows.get(claim.run_id)
        # This very claim may have gone through already, with its confirmation lost.
        is_repeat = row and (row.owner, row.lease_until) == (claim.owner, claim.until)
        has_lapsed = row and row.lease_until is not None and row.lease_until < time.time()
        if not row or not (is_repeat or has_lapsed or claim.force or row.owner is None):
            results.append(None)
            continue
        # A run that was still queued cannot have been what brought its owner down.
        crashes = row.crashes + bool(has_lapsed and not is_repeat and row.phase != "queued")
        taken.append(
            {"run": row.id, "owner": claim.owner, "lease_until": claim.until, "crashes": crashes}
        )
        results.append(Claimed(crashes, row.stop_requested, row.answer_now, row.front))
        del rows[row.id]
    if taken:
        connection.execute(update(runs).where(runs.c.id == bindparam("run")), taken)
    return results
