"""Proves that everything encrypted in a store still opens."""

from sqlalchemy import Connection, literal, select

from engine.store.opening import Store
from engine.store.schema import audit, calls, records, texts

BATCH = 100


async def verify(store: Store) -> None:
    """Decrypt every value. Raises `Damaged` at the first that does not open."""
    sealed_values = [
        (records.c.body, records.c.account, records.c.kind, records.c.id),
        (calls.c.body, literal("call"), calls.c.run_id, calls.c.number),
        (audit.c.body, literal("audit"), audit.c.account, audit.c.id),
        *((text, literal(text.name), texts.c.run_id) for text in texts.c if not text.primary_key),
    ]

    def work(connection: Connection) -> None:
        for sealed, *row in sealed_values:
            query = select(sealed, *row).where(sealed.is_not(None))
            with connection.execute(query.execution_options(yield_per=BATCH)) as found:
                for values in found:
                    store.vault.decrypt(*values)

    await store.database.read(work)
