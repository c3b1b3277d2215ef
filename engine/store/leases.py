"""Which process owns each open run, and what people have asked of it meanwhile."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, update

from engine.store.database import AnyRow, Database
from engine.store.schema import runs

IS_OPEN = runs.c.ended_at.is_(None)


class Requests(NamedTuple):
    stop_requested: bool
    answer_now: bool


def lease_end(seconds: float | None) -> float | None:
    """None is a lease that never runs out."""
    return None if seconds is None else time.time() + seconds


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def claim(
        self,
        run_id: str,
        owner: str,
        *,
        seconds: float | None,
        crashed: bool = True,
        force: bool = False,
    ) -> int | None:
        """Take an open run that nobody holds, or any open run with `force`.

        Returns how often the run has crashed, or None if it cannot be taken. Taking it from an
        owner counts as a crash, unless `crashed` is false.
        """
        until = lease_end(seconds)
        query = select(runs.c.owner, runs.c.lease_until, runs.c.crashes)

        def work(connection: Connection) -> int | None:
            match = (runs.c.id == run_id) & IS_OPEN
            row = connection.execute(query.where(match).with_for_update()).first()
            if row is None:
                return None
            if until is not None and (row.owner, row.lease_until) == (owner, until):
                return int(row.crashes)  # this very claim went through, but its reply was lost
            has_lapsed = row.lease_until is not None and row.lease_until < time.time()
            if not (force or has_lapsed or row.owner is None):
                return None
            crashes = int(row.crashes) + (crashed and row.owner is not None)
            taken = {"owner": owner, "lease_until": until, "crashes": crashes}
            connection.execute(update(runs).where(match).values(taken))
            return crashes

        return await self._database.write(work)

    async def renew(self, owner: str, seconds: float | None) -> dict[str, Requests]:
        """Extend the leases of the open runs that `owner` still has, and return those runs."""
        held = select(runs.c.id).where(runs.c.owner == owner, IS_OPEN)
        statement = (
            update(runs)
            .where(runs.c.id.in_(held.order_by(runs.c.id).with_for_update()))
            .values(lease_until=lease_end(seconds))
            .returning(runs.c.id, runs.c.stop_requested, runs.c.answer_now)
        )
        rows = await self._database.write(lambda connection: connection.execute(statement).all())
        return {row.id: Requests(row.stop_requested, row.answer_now) for row in rows}

    async def release(self, run_id: str, owner: str) -> None:
        """Hand a run back in good order, so that its next owner counts no crash."""
        await self._set(
            (runs.c.id == run_id) & (runs.c.owner == owner), owner=None, lease_until=None
        )

    async def request_stop(self, run_id: str) -> bool:
        """False if the run is not open."""
        return await self._set(runs.c.id == run_id, stop_requested=True)

    async def request_answer(self, run_id: str) -> bool:
        return await self._set(runs.c.id == run_id, answer_now=True)

    async def open_runs(self, platforms: Collection[str] | None = None) -> list[AnyRow]:
        """Oldest first."""
        query = select(
            *runs.c["id", "owner", "lease_until", "platform", "created_at", "stop_requested"]
        ).where(IS_OPEN)
        if platforms is not None:
            query = query.where(runs.c.platform.in_(platforms))
        return await self._database.rows(query.order_by(runs.c.created_at))

    async def _set(self, match: ColumnElement[bool], **values: object) -> bool:
        statement = update(runs).where(match, IS_OPEN).values(values)
        return await self._database.write(
            lambda connection: connection.execute(statement).rowcount > 0
        )
