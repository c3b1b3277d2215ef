"""Reserves against caps and settles afterwards, inside the transaction that records the run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Connection, bindparam, select, update

from engine.store.database import insert_into
from engine.store.schema import ledgers, to_dollars, to_micros

_ADD = (
    update(ledgers)
    .where(ledgers.c.id == bindparam("ledger"))
    .values(
        questions=ledgers.c.questions + bindparam("more_questions"),
        spent=ledgers.c.spent + bindparam("more_spent"),
    )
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
            connection.execute(
                insert_into(connection, ledgers).on_conflict_do_nothing(),
                [{"id": name, "questions": 0, "spent": 0} for name in ordered],
            )
            query = select(ledgers).where(ledgers.c.id.in_(ordered)).order_by(ledgers.c.id)
            rows = connection.execute(query.with_for_update())
            self._used = {row.id: (row.questions, row.spent) for row in rows}
        self._opening = dict(self._used)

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
        changes = [
            {
                "ledger": name,
                "more_questions": questions - self._opening[name][0],
                "more_spent": spent - self._opening[name][1],
            }
            for name, (questions, spent) in self._used.items()
        ]
        if changes:
            self._connection.execute(_ADD, changes)
