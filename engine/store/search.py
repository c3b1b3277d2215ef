"""Finds earlier runs. There is no plaintext index, so a search decrypts digests, newest first."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, select, tuple_

from engine.conversation import Digest
from engine.snapshot import Status
from engine.store.database import AnyRow, Database
from engine.store.schema import runs, texts
from engine.store.vault import Vault

BATCH = 500
MOST_SEARCHED = 5000


class Found(NamedTuple):
    run_id: str
    created_at: float
    status: Status | None
    digest: Digest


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
        self,
        member: str,
        text: str = "",
        *,
        audience: str | None = None,
        workspace: str | None = None,
        before: float | None = None,
        limit: int,
    ) -> Results:
        """The member's runs whose digest holds every word of `text`, in any case."""
        match = runs.c.member == member
        if audience is not None:
            # As an expression, or SQLite would walk the whole channel and not the member's runs.
            match &= runs.c.audience + "" == audience
        if workspace is not None:
            match &= runs.c.workspace == workspace
        if before is not None:
            match &= runs.c.created_at < before
        return await self._scan(match, text.casefold().split(), limit)

    async def in_audience(self, audience: str, *, exclude_conversation: str, limit: int) -> Results:
        """The latest answers that this audience could read, outside one conversation."""
        match = (
            (runs.c.audience == audience)
            & (runs.c.conversation != exclude_conversation)
            & runs.c.status.in_(("answered", "degraded"))
        )
        return await self._scan(match, [], limit)

    async def _scan(self, match: ColumnElement[bool], words: list[str], limit: int) -> Results:
        everything = (
            select(runs.c.id, runs.c.created_at, runs.c.status, texts.c.digest)
            .select_from(runs.join(texts))
            .where(match)
            .order_by(runs.c.created_at.desc(), runs.c.id.desc())
        )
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
        run_id, created_at, status, sealed = row
        digest = self._vault.open(Digest, sealed, "digest", run_id)
        if words:
            text = " ".join((digest.title, *digest.tags, digest.question, digest.answer)).casefold()
            if not all(word in text for word in words):
                return None
        return Found(run_id, created_at, status, digest)
