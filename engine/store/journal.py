"""Writes a run as it goes. Only its owner may write, and never after it has ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, insert, select, text, update

from engine.snapshot import Snapshot
from engine.store.database import AnyRow, upsert
from engine.store.erasure import erase_text
from engine.store.ledger import Allowance, Books, Overdrawn
from engine.store.rows import Values
from engine.store.schema import calls, runs, texts, to_micros
from engine.store.tallies import Tally, calls_made

CHANNEL = "council_runs"
_ANNOUNCE = text(f"SELECT pg_notify('{CHANNEL}', unnest(CAST(:ids AS text[])))")
_LOCK_OPEN = (
    select(runs.c.id, runs.c.owner, runs.c.ledgers, runs.c.reserved)
    .where(runs.c.id.in_(bindparam("ids", expanding=True)), runs.c.ended_at.is_(None))
    .order_by(runs.c.id)
    .with_for_update()
)
_UPDATE_RUN = update(runs).where(runs.c.id == bindparam("run")).values(revision=runs.c.revision + 1)
_UPDATE_TEXT = update(texts).where(texts.c.run_id == bindparam("run"))


@dataclass(frozen=True)
class Opening:
    run: Values
    text: Values
    calls: Sequence[Values]
    allowances: Sequence[Allowance]


@dataclass(frozen=True)
class Entry:
    """The state of a run, and those of its calls that changed."""

    run_id: str
    owner: str
    state: Values
    text: Values
    calls: Sequence[Values]
    final: Snapshot | None


def open_runs(connection: Connection, openings: list[Opening]) -> list[bool | Overdrawn]:
    """For each: True if it was recorded, False if its trigger was taken, or the cap it met."""
    books = Books(connection, (a.ledger for opening in openings for a in opening.allowances))
    triggers = [opening.run["trigger"] for opening in openings]
    query = select(runs.c.trigger, runs.c.id).where(runs.c.trigger.in_(triggers))
    taken = {row.trigger: row.id for row in connection.execute(query)}
    results: list[bool | Overdrawn] = []
    accepted = []
    for opening in openings:
        run = opening.run
        if run["trigger"] in taken:
            # It is this very run if a commit went through but its confirmation was lost.
            results.append(taken[run["trigger"]] == run["id"])
        elif overdrawn := books.reserve(opening.allowances, run["reserved"]):
            results.append(overdrawn)
        else:
            taken[run["trigger"]] = run["id"]
            accepted.append(opening)
            results.append(True)
    if accepted:
        connection.execute(insert(runs), [opening.run for opening in accepted])
        connection.execute(insert(texts), [opening.text for opening in accepted])
        if inherited := [call for opening in accepted for call in opening.calls]:
            connection.execute(insert(calls), inherited)
        books.save()
    return results


def write_entries(connection: Connection, entries: list[Entry]) -> list[bool]:
    """For each: whether its writer still owned the open run."""
    ids = list({entry.run_id for entry in entries})
    open_rows = {row.id: row for row in connection.execute(_LOCK_OPEN, {"ids": ids})}
    latest: dict[str, Entry] = {}
    changed_calls: dict[tuple[str, int], Values] = {}
    results = []
    for entry in entries:
        row, earlier = open_rows.get(entry.run_id), latest.get(entry.run_id)
        results.append(bool(row and row.owner == entry.owner and not (earlier and earlier.final)))
        if results[-1]:
            latest[entry.run_id] = entry
            changed_calls |= {(entry.run_id, call["number"]): call for call in entry.calls}
    if latest:
        connection.execute(_UPDATE_RUN, [{"run": e.run_id, **e.state} for e in latest.values()])
        connection.execute(_UPDATE_TEXT, [{"run": e.run_id, **e.text} for e in latest.values()])
        if connection.dialect.name == "postgresql":
            connection.execute(_ANNOUNCE, {"ids": list(latest)})
    if changed_calls:
        upsert(connection, calls, list(changed_calls.values()))
    _settle(connection, [(e.final, open_rows[e.run_id]) for e in latest.values() if e.final])
    return results


def _settle(connection: Connection, ended: list[tuple[Snapshot, AnyRow]]) -> None:
    """Swap each reservation for what was charged. A run that made no call is no question."""
    books = Books(connection, (name for _, row in ended for name in row.ledgers))
    tally = Tally()
    for run, row in ended:
        made = calls_made(run)
        charged = sum(to_micros(call.charge) for call in made)
        books.add(row.ledgers, 0 if made and run.is_question else -1, charged - row.reserved)
        tally.count_run(run)
    books.save()
    tally.save(connection)
    if errands := [run.id for run, _ in ended if not run.is_question]:
        erase_text(connection, errands)
