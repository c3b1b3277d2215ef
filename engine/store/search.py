"""Finds earlier runs. There is no plaintext index, so a search decrypts digests, newest first."""

from collections.abc import Collection, Container
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select, tuple_

from engine.conversation import Digest
from engine.snapshot import Status
from engine.store.database import AnyRow, Database
from engine.store.schema import runs, texts
from engine.store.vault import Vault

BATCH = 500
MOST_SEARCHED = 2500
LONGEST_RUN = 3600
ERRAND = "errand:"
"""Begins the trigger of a run that answers no question."""


class Found(NamedTuple):
    run_id: str
    created_at: float
    status: Status | None
    digest: Digest
    conversation: str


@dataclass(frozen=True)
class Results:
    found: list[Found]
    older: float | None = None
    """Pass it as `before` to go on. None once the oldest run has been looked at."""
    stopped_short: bool = False
    """The search gave up before it had filled the page or reached the oldest run."""


class Search:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def of_member(
        self, member: str, text: str = "", *, before: float | None = None, limit: int
    ) -> Results:
        """The member's runs whose digest holds every word of `text`, in any case."""
        match = (runs.c.member == member) & ~runs.c.trigger.startswith(ERRAND)
        if before is not None:
            match &= runs.c.created_at < before
        return await self._scan(match, text.casefold().split(), limit)

    async def in_audience(
        self,
        audience: str,
        *,
        exclude_conversation: str = "",
        ended_after: float = 0,
        among: Collection[str] | None = None,
        known: Container[str] = (),
        limit: int,
    ) -> Results:
        """The latest answers that this audience could read, outside one conversation.

        Those whose ids are `known` count toward the limit, but are not decrypted or returned.
        """
        match = (
            (runs.c.audience == audience)
            & (runs.c.conversation != exclude_conversation)
            & runs.c.status.in_(("answered", "degraded"))
        )
        if ended_after:
            match &= (runs.c.ended_at > ended_after) & (
                runs.c.created_at > ended_after - LONGEST_RUN
            )
        if among is not None:
            match &= runs.c.id.in_(among)
        rows = await self._database.rows(_newest_first(match).limit(limit))
        return Results([self._found(row) for row in rows if row.id not in known])

    async def _scan(self, match: ColumnElement[bool], words: list[str], limit: int) -> Results:
        everything = _newest_first(match)
        size = BATCH if words else min(BATCH, limit + 1)
        query, searched, older = everything, 0, None
        found: list[Found] = []
        while True:
            rows = await self._database.rows(query.limit(size))
            for row in rows:
                if len(found) == limit or searched == MOST_SEARCHED:
                    return Results(found, older, stopped_short=len(found) < limit)
                searched, older = searched + 1, row.created_at
                if hit := self._matching(row, words):
                    found.append(hit)
            if len(rows) < size:
                return Results(found)
            query = everything.where(tuple_(runs.c.created_at, runs.c.id) < (older, rows[-1].id))

    def _matching(self, row: AnyRow, words: list[str]) -> Found | None:
        found = self._found(row)
        if words:
            digest = found.digest
            text = " ".join((digest.title, *digest.tags, digest.question, digest.answer)).casefold()
            if not all(word in text for word in words):
                return None
        return found

    def _found(self, row: AnyRow) -> Found:
        run_id, created_at, status, sealed, conversation = row
        digest = self._vault.open(Digest, sealed, "digest", run_id)
        return Found(run_id, created_at, status, digest, conversation)


def _newest_first(match: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return (
        select(runs.c.id, runs.c.created_at, runs.c.status, texts.c.digest, runs.c.conversation)
        .select_from(runs.join(texts))
        .where(match)
        .order_by(runs.c.created_at.desc(), runs.c.id.desc())
    )
