"""Reserves against caps and settles afterwards, inside the transaction that records the run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Connection, bindparam, select

from engine.store.database import upsert
from engine.store.schema import ledgers, to_dollars, to_micros

_LOCK = (
    select(ledgers)
    .where(ledgers.c.id.in_(bindparam("names", expanding=True)))
    .order_by(ledgers.c.id)
    .with_for_update()
)


@dataclass(frozen=True)
class Allowance:
    """A cap for one period. `ledger` names both, such as one member's spending on one day."""

    ledger: str
    questions: int | None = None
    dollars: Decimal | None = None


@dataclass(frozen=True)
class Overdrawn:
    allowance: Allowance
    questions: int
    spent: Decimal


class Books:
    """Some ledgers, locked until the transaction ends."""

    def __init__(self, connection: Connection, names: Iterable[str]) -> None:
        self._connection = connection
        self._used: dict[str, tuple[int, int]] = {}
        if ordered := sorted(set(names)):  # one order everywhere, so that locks cannot cross
            empty = [{"id": name, "questions": 0, "spent": 0} for name in ordered]
            upsert(connection, ledgers, empty, "keep")
            rows = connection.execute(_LOCK, {"names": ordered})
            self._used = {row.id: (row.questions, row.spent) for row in rows}

    def reserve(self, allowances: Sequence[Allowance], micros: int) -> Overdrawn | None:
        for allowance in allowances:
            questions, spent = self._used[allowance.ledger]
            if (allowance.questions is not None and questions >= allowance.questions) or (
                allowance.dollars is not None and spent + micros > to_micros(allowance.dollars)
            ):
                return Overdrawn(allowance, questions, to_dollars(spent))
        self.add((allowance.ledger for allowance in allowances), 1, micros)
        return None

    def add(self, names: Iterable[str], questions: int, micros: int) -> None:
        for name in names:
            asked, spent = self._used[name]
            self._used[name] = (asked + questions, spent + micros)

    def save(self) -> None:
        used = [{"id": name, "questions": q, "spent": s} for name, (q, s) in self._used.items()]
        if used:
            upsert(self._connection, ledgers, used)
