"""Stored runs: recording them, and finding them again."""

import asyncio
import time
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, bindparam, select, update
from sqlalchemy.exc import IntegrityError

from engine.conversation import Digest, Exchange
from engine.people import Place
from engine.snapshot import Call, Recalled, Snapshot
from engine.store import journal, rows
from engine.store.database import AnyRow, Database
from engine.store.ledger import Allowance, Overdrawn
from engine.store.schema import calls, ledgers, runs, texts, to_dollars, to_micros
from engine.store.vault import Vault

WITH_TEXT = runs.join(texts)
RECENT_CALLS = 1000
ERASED_TITLE = "A deleted answer"


class Runs:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def open(
        self,
        run: Snapshot,
        owner: str | None,
        allowances: Sequence[Allowance] = (),
        lease_seconds: float | None = None,
    ) -> bool | Overdrawn:
        """Claim the run's trigger, reserve its ceiling and record it, all or nothing."""
        until = None if lease_seconds is None else time.time() + lease_seconds
        values = rows.new_run_values(run) | {
            "owner": owner,
            "lease_until": until,
            "front": owner,
            "front_until": until,
            "ledgers": [allowance.ledger for allowance in allowances],
            "reserved": to_micros(run.plan.ceiling) if run.plan.ceiling else 0,
        }
        opening = journal.Opening(
            run=values,
            text=rows.new_text_values(self._vault, run),
            calls=[rows.call_values(self._vault, run.id, call) for call in run.calls],
            allowances=allowances,
        )
        try:
            return await self._database.write_together(journal.open_runs, opening)
        except IntegrityError:  # another process took the trigger in the same instant
            return await self._database.write_together(journal.open_runs, opening)

    def save(self, run: Snapshot, owner: str, changed: Iterable[Call]) -> asyncio.Future[bool]:
        """Queue the run's state at once. False if `owner` has lost it, or it had ended."""
        entry = journal.Entry(
            run_id=run.id,
            owner=owner,
            state=rows.state_values(run),
            text=rows.text_values(self._vault, run),
            calls=[rows.call_values(self._vault, run.id, call) for call in changed],
            final=run if run.has_ended else None,
        )
        return self._database.write_together(journal.write_entries, entry)

    async def used(self, ledger_ids: Collection[str]) -> dict[str, tuple[int, Decimal]]:
        """The questions and dollars in each ledger, with what open runs have reserved."""
        found = await self._database.rows(select(ledgers).where(ledgers.c.id.in_(ledger_ids)))
        unused = dict.fromkeys(ledger_ids, (0, Decimal(0)))
        return unused | {row.id: (row.questions, to_dollars(row.spent)) for row in found}

    async def load(self, run_id: str) -> Snapshot | None:
        """None if there is no such run, or its text was erased."""
        run_query = select(
            runs.c.id, runs.c.conversation, runs.c.created_at, texts.c.request, texts.c.progress
        ).select_from(WITH_TEXT)
        call_query = select(calls.c.number, calls.c.body).where(
            calls.c.run_id == run_id, calls.c.body.is_not(None)
        )

        def work(connection: Connection) -> Snapshot | None:
            run = connection.execute(run_query.where(runs.c.id == run_id)).first()
            if run is None:
                return None
            made = connection.execute(call_query.order_by(calls.c.number))
            snapshot = rows.snapshot_from(self._vault, run, made)
            snapshot.recalled = titled(connection, self._vault, snapshot.recalled)
            return snapshot

        return await self._database.read(work)

    async def row(self, run_id: str) -> AnyRow | None:
        """The run's unencrypted facts, which outlive its text."""
        found = await self._database.rows(select(runs).where(runs.c.id == run_id))
        return found[0] if found else None

    async def ids_of(self, member: str) -> list[str]:
        """The member's runs that still have their text, oldest first."""
        query = select(runs.c.id).select_from(WITH_TEXT).where(runs.c.member == member)
        return [row.id for row in await self._database.rows(query.order_by(runs.c.created_at))]

    async def has_trigger(self, trigger: str) -> bool:
        return bool(await self._database.rows(select(runs.c.id).where(runs.c.trigger == trigger)))

    async def latest_at(self, place: Place) -> str | None:
        query = select(runs.c.id).select_from(WITH_TEXT).where(runs.c.spot == place.spot)
        found = await self._database.rows(query.order_by(runs.c.created_at.desc()).limit(1))
        return found[0].id if found else None

    async def latest_of(self, member: str, conversation: str) -> str | None:
        query = select(runs.c.id).select_from(WITH_TEXT).order_by(runs.c.created_at.desc())
        # As an expression, or SQLite may walk all of a busy member's runs.
        theirs = query.where(runs.c.conversation == conversation, runs.c.member + "" == member)
        found = await self._database.rows(theirs.limit(1))
        return found[0].id if found else None

    async def open_at(self, place: Place) -> list[str]:
        query = select(runs.c.id).where(runs.c.spot == place.spot, runs.c.ended_at.is_(None))
        return [row.id for row in await self._database.rows(query)]

    async def open_of(self, member: str, channel: str) -> list[str]:
        query = select(runs.c.id).where(runs.c.ended_at.is_(None), runs.c.channel == channel)
        theirs = query.where(runs.c.member + "" == member)  # as in `latest_of`
        return [row.id for row in await self._database.rows(theirs)]

    async def history(self, conversation: str, before: float, limit: int) -> list[Exchange]:
        """The conversation's latest ended turns, oldest first."""
        query = (
            select(runs.c.id, texts.c.exchange)
            .select_from(WITH_TEXT)
            .where(runs.c.conversation == conversation, runs.c.created_at < before)
            .where(runs.c.ended_at.is_not(None), runs.c.status != "refused")
            .order_by(runs.c.created_at.desc())
            .limit(limit)
        )
        found = reversed(await self._database.rows(query))
        return [self._vault.open(Exchange, row.exchange, "exchange", row.id) for row in found]

    async def recent_silences(self) -> list[tuple[str, str, float]]:
        """Provider, model and longest silence of the latest calls, oldest first."""
        query = (
            select(calls.c.provider, calls.c.model, calls.c.longest_silence)
            .order_by(calls.c.started_at.desc())
            .limit(RECENT_CALLS)
        )
        return [
            (row[0], row[1], row[2]) for row in reversed(await self._database.rows(query)) if row[2]
        ]

    async def reply_state(self, run_id: str) -> dict[str, Any] | None:
        row = await self.row(run_id)
        return row.reply if row else None

    async def save_reply(
        self,
        run_id: str,
        state: dict[str, Any],
        *,
        place: Place | None = None,
        message_id: str | None = None,
        delivered: bool = False,
    ) -> None:
        """Keep the ids of a run's messages; `place` and `message_id` once its thread is open."""
        values = {"run": run_id, "reply": state, "delivered": delivered}
        if place:
            values |= rows.place_values(place)
        if message_id:
            values["message_id"] = message_id
        await self._database.write_together(_update_runs, values)

    async def undelivered(self, platforms: Collection[str], front: str | None = None) -> list[str]:
        """Oldest first; with `front`, only those that this process is to deliver."""
        query = select(runs.c.id).where(runs.c.delivered.is_(False), runs.c.platform.in_(platforms))
        query = query.where(runs.c.front == front) if front else query
        return [row.id for row in await self._database.rows(query.order_by(runs.c.created_at))]


def titled(
    connection: Connection, vault: Vault, recalled: Iterable[Recalled]
) -> tuple[Recalled, ...]:
    def title_of(run_id: str) -> str:
        sealed = connection.scalar(select(texts.c.digest).where(texts.c.run_id == run_id))
        return vault.open(Digest, sealed, "digest", run_id).title if sealed else ERASED_TITLE

    return tuple(Recalled(run_id=other.run_id, title=title_of(other.run_id)) for other in recalled)


def _update_runs(connection: Connection, updates: list[rows.Values]) -> list[None]:
    merged: dict[str, rows.Values] = {}
    for values in updates:
        merged.setdefault(values["run"], {}).update(values)
    # An erased run stays erased, whatever its reply still has to say.
    kept = select(runs.c.id).select_from(WITH_TEXT).where(runs.c.id.in_(merged))
    by_columns: dict[frozenset[str], list[rows.Values]] = {}
    for run_id in connection.scalars(kept.order_by(runs.c.id).with_for_update(of=runs)):
        by_columns.setdefault(frozenset(merged[run_id]), []).append(merged[run_id])
    for alike in by_columns.values():
        connection.execute(update(runs).where(runs.c.id == bindparam("run")), alike)
    return [None] * len(updates)
