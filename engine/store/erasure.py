"""Erases the text of runs. Triggers, costs and counts stay, so no cap is reset.

With a run go the runs that copied it (a retry, a deeper run), and the records whose account is
its id or its conversation's id.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from engine.people import Place
from engine.store.database import Database
from engine.store.schema import calls, ratings, records, runs, texts

BATCH = 200
"""Runs erased in one transaction, so that live runs can write in between."""

Selection = ColumnElement[bool]


def of_run(*run_ids: str) -> Selection:
    return runs.c.id.in_(run_ids)


def of_message(place: Place, message_id: str) -> Selection:
    """Slack's message ids are unique only within a channel."""
    match = (runs.c.message_id == message_id) & (runs.c.platform == place.platform)
    return match & (runs.c.channel == place.channel) if place.channel else match


def of_place(place: Place) -> Selection:
    """A thread, or a channel with its threads."""
    if place.thread:
        return runs.c.spot == place.spot
    return (runs.c.workspace == place.workspace) & (runs.c.channel == place.channel)


def of_member(member: str, workspace: str | None = None) -> Selection:
    match = runs.c.member == member
    return match if workspace is None else match & of_workspace(workspace)


def of_workspace(workspace: str) -> Selection:
    return runs.c.workspace.in_([workspace])  # with ==, a stray None would select every DM


def older_than(cutoff: float) -> Selection:
    return runs.c.created_at < cutoff


def requested() -> Selection:
    """The runs whose erasure was asked for, and has not happened yet."""
    return runs.c.erase_requested.is_(True)


@dataclass(frozen=True)
class Selected:
    ended: list[str]
    open: list[str]

    @property
    def all(self) -> list[str]:
        return self.ended + self.open


class Erasure:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def find(self, selection: Selection) -> Selected:
        """The runs that `erase` would touch, oldest first."""
        chosen = select(runs.c.id).where(selection).cte(recursive=True)
        chosen = chosen.union(select(runs.c.id).join(chosen, runs.c.copied_from == chosen.c.id))
        found = await self._database.rows(
            select(runs.c.id, runs.c.ended_at)
            .select_from(runs.join(texts))
            .where(runs.c.id.in_(select(chosen.c.id)))
            .order_by(runs.c.created_at)
        )
        return Selected(
            ended=[run_id for run_id, ended_at in found if ended_at is not None],
            open=[run_id for run_id, ended_at in found if ended_at is None],
        )

    async def erase(self, selection: Selection) -> Selected:
        """Erase the ended runs. Open ones are asked to stop: erase again once they have."""
        found = await self.find(selection)
        await self.request(found.open)
        await self._in_batches(erase_text, found.ended)
        await self._database.scrub()
        return found

    async def request(self, run_ids: Sequence[str]) -> None:
        """Note that these runs are to stop and be erased, so that a crash does not undo it."""
        await self._in_batches(_mark, run_ids)

    async def asked_in(self, place: Place, message_id: str) -> list[str]:
        """The runs whose question is this message, unless they are being erased already."""
        query = select(runs.c.id, runs.c.erase_requested).where(of_message(place, message_id))
        return [row.id for row in await self._database.rows(query) if not row.erase_requested]

    async def askers(self, workspace: str | None) -> list[tuple[str, int, float]]:
        """Who has text kept, there or anywhere: the member, their runs, and the latest's time."""
        query = (
            select(runs.c.member, func.count(), func.max(runs.c.created_at))
            .select_from(runs.join(texts))
            .where(*([of_workspace(workspace)] if workspace else []))
            .group_by(runs.c.member)
        )
        return [(row[0], row[1], row[2]) for row in await self._database.rows(query)]

    async def _in_batches(self, work: Callable[..., None], ids: Sequence[str]) -> None:
        for start in range(0, len(ids), BATCH):
            await self._database.write(partial(work, ids=ids[start : start + BATCH]))


def _mark(connection: Connection, ids: list[str]) -> None:
    marks = {"stop_requested": True, "erase_requested": True}
    with_text = select(texts.c.run_id).where(texts.c.run_id.in_(ids))
    connection.execute(update(runs).where(runs.c.id.in_(with_text)).values(marks))


def erase_text(connection: Connection, ids: list[str]) -> None:
    conversations = connection.scalars(
        update(runs)
        .where(runs.c.id.in_(ids))
        .values(reply=None, message_id=None, spot="", delivered=True, erase_requested=False)
        .returning(runs.c.conversation)
    ).all()
    connection.execute(delete(texts).where(texts.c.run_id.in_(ids)))
    connection.execute(update(calls).where(calls.c.run_id.in_(ids)).values(body=None))
    connection.execute(delete(ratings).where(ratings.c.run_id.in_(ids)))
    connection.execute(delete(records).where(records.c.account.in_({*ids, *conversations})))
