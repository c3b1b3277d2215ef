"""Takes back the locks of a Council process that froze in a transaction on PostgreSQL.

The server's idle timeout is not enough. It does not run in the middle of a pipelined batch or of
a reply, and the job queue's connections do not set it.
"""

import logging

from sqlalchemy import text

from engine.store.database import FROZEN_AFTER, POSTGRES_OPTIONS, Database

log = logging.getLogger(__name__)

_END_FROZEN = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND application_name = :name
        AND wait_event IN ('ClientRead', 'ClientWrite')
        AND state_change < now() - make_interval(secs => :seconds)
        AND pid IN (SELECT pid FROM pg_locks WHERE locktype IN ('transactionid', 'advisory'))
""")


async def end_frozen_transactions(database: Database) -> None:
    # As a read, because this process's writes may be waiting for those very locks.
    query = _END_FROZEN.bindparams(name=POSTGRES_OPTIONS["application_name"], seconds=FROZEN_AFTER)
    if ended := await database.rows(query):
        log.warning("ended %d transactions of a frozen process", len(ended))
