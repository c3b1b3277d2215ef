"""Each account's encrypted records: keys, seats, settings and the like."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection, delete, func, select

from engine.store.database import AnyRow, Database, lock, upsert
from engine.store.schema import records
from engine.store.vault import Vault
from engine.values import Record

R = TypeVar("R", bound=Record)
Wanted = tuple[Sequence[str], Sequence[type[Record]]]


def _matching(account: str, model: type[Record], record_id: str | None) -> ColumnElement[bool]:
    match = (records.c.account == account) & (records.c.kind == model.kind)
    return match if record_id is None else match & (records.c.id == record_id)


def _starting(prefix: str) -> ColumnElement[bool]:
    return func.substr(records.c.account, 1, len(prefix)) == prefix


class Records:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def get(self, account: str, model: type[R], record_id: str = "") -> R | None:
        found = await self._select(model, _matching(account, model, record_id))
        return found[0][1] if found else None

    async def all(self, account: str, model: type[R]) -> list[R]:
        return [record for _, record in await self._select(model, _matching(account, model, None))]

    async def everyone(self, model: type[R]) -> list[tuple[str, R]]:
        return await self._select(model, records.c.kind == model.kind)

    async def of_accounts(
        self, accounts: Sequence[str], models: Sequence[type[Record]]
    ) -> list[list[Record]]:
        """Each account's records of these kinds. Callers that wait together share a query."""
        return await self._database.read_together(self._of_accounts, (accounts, models))

    async def accounts(self, prefix: str = "") -> list[str]:
        """Those that hold any record, and whose name starts so."""
        query = select(records.c.account).where(_starting(prefix)).distinct()
        return [row.account for row in await self._database.rows(query)]

    async def put(self, account: str, *new: Record) -> None:
        await self.replace(account, (), new)

    async def replace(self, account: str, old: Iterable[Record], new: Iterable[Record]) -> None:
        """Remove some records and store others, all or nothing."""
        old, new = list(old), list(new)

        def work(connection: Connection) -> None:
            for record in old:
                match = _matching(account, type(record), record.record_id)
                connection.execute(delete(records).where(match))
            self._store(connection, account, new)

        await self._database.write(work)

    async def change(
        self, account: str, model: type[R], record_id: str, edit: Callable[[R | None], R | None]
    ) -> R | None:
        """Read, edit and write in one step; None deletes. `edit` may be called more than once."""
        match = _matching(account, model, record_id)

        def work(connection: Connection) -> R | None:
            # A row lock would not cover a missing row.
            lock(connection, f"{account}/{model.kind}/{record_id}")
            row = connection.execute(select(records).where(match)).first()
            old = self._open(model, row) if row else None
            if (edited := edit(old)) is old:
                return edited
            if edited is None:
                connection.execute(delete(records).where(match))
            else:
                self._store(connection, account, [edited])
            return edited

        return await self._database.write(work)

    async def delete(self, account: str, model: type[Record], record_id: str | None = None) -> None:
        """Delete one record, or all of its kind."""
        await self._delete(_matching(account, model, record_id))

    async def delete_accounts(
        self,
        accounts: Sequence[str],
        *,
        only: Sequence[type[Record]] | None = None,
        with_members: bool = False,
    ) -> None:
        """Erase these accounts' records, and with `with_members` those of the accounts that are
        named under them, as a Slack workspace's members are."""
        match: ColumnElement[bool] = records.c.account.in_(accounts)
        for account in accounts if with_members else ():
            match |= _starting(f"{account}:")
        if only is not None:
            match &= records.c.kind.in_([model.kind for model in only])
        await self._delete(match)
        await self._database.scrub()

    async def delete_older(self, model: type[Record], cutoff: float) -> None:
        """Delete everyone's records of a kind that were last written before `cutoff`."""
        await self._delete((records.c.kind == model.kind) & (records.c.updated_at < cutoff))

    async def _delete(self, match: ColumnElement[bool]) -> None:
        statement = delete(records).where(match)
        await self._database.write(lambda connection: connection.execute(statement))

    async def _select(self, model: type[R], match: ColumnElement[bool]) -> list[tuple[str, R]]:
        query = select(records).where(match).order_by(records.c.id)
        rows = await self._database.rows(query)
        return [(row.account, self._open(model, row)) for row in rows]

    def _of_accounts(
        self, connection: Connection, wanted: list[Wanted]
    ) -> list[list[list[Record]]]:
        accounts = {account for names, _ in wanted for account in names}
        models = {model.kind: model for _, kinds in wanted for model in kinds}
        query = select(records).where(records.c.account.in_(accounts), records.c.kind.in_(models))
        held: dict[str, list[Record]] = defaultdict(list)
        for row in connection.execute(query):
            held[row.account].append(self._open(models[row.kind], row))
        return [
            [[record for record in held[name] if type(record) in kinds] for name in names]
            for names, kinds in wanted
        ]

    def _store(self, connection: Connection, account: str, new: Sequence[Record]) -> None:
        if not new:
            return
        upsert(
            connection,
            records,
            [
                {
                    "account": account,
                    "kind": record.kind,
                    "id": record.record_id,
                    "updated_at": time.time(),
                    "body": self._vault.seal(record, account, record.kind, record.record_id),
                }
                for record in new
            ],
        )

    def _open(self, model: type[R], row: AnyRow) -> R:
        return self._vault.open(model, row.body, row.account, row.kind, row.id)
