"""Who changed an account's keys, seats, caps and access."""

import time

from sqlalchemy import delete, select

from engine.masking import mask
from engine.people import Person
from engine.store.database import Database, upsert
from engine.store.schema import audit
from engine.store.vault import Vault
from engine.values import Frozen, new_id


class AuditEntry(Frozen):
    at: float
    actor: Person
    change: str


class Audit:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def append(self, account: str, actor: Person, change: str) -> None:
        entry, entry_id = AuditEntry(at=time.time(), actor=actor, change=mask(change)), new_id()
        body = self._vault.seal(entry, "audit", account, entry_id)
        row = {"account": account, "at": entry.at, "id": entry_id, "body": body}
        await self._database.write(lambda connection: upsert(connection, audit, [row], "keep"))

    async def page(
        self, account: str, *, before: float | None = None, limit: int
    ) -> list[AuditEntry]:
        """Newest first. The last entry's `at` is the next page's `before`."""
        query = select(audit.c.id, audit.c.body).where(audit.c.account == account)
        if before is not None:
            query = query.where(audit.c.at < before)
        rows = await self._database.rows(query.order_by(audit.c.at.desc()).limit(limit))
        return [self._vault.open(AuditEntry, row.body, "audit", account, row.id) for row in rows]

    async def clear(self, account: str, *, with_members: bool = False) -> None:
        match = audit.c.account == account
        if with_members:
            match |= audit.c.account.startswith(f"{account}:", autoescape=True)
        statement = delete(audit).where(match)
        await self._database.write(lambda connection: connection.execute(statement))
        await self._database.scrub()
