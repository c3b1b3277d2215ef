"""`council worker`."""

import logging

from bot import collector
from bot.signals import stop_requests
from engine.errors import CouncilError

log = logging.getLogger(__name__)


async def worker() -> None:
    """Take runs from the bot's queue, on PostgreSQL. Start as many as you need.

    A worker needs the bot's `COUNCIL_DATABASE_URL`, master key and provider settings, but no chat
    token. Ctrl-C or SIGTERM lets its runs finish for a grace period, and hands the rest back.
    """
    from bot.health import serving_health
    from bot.logs import configure_logs
    from bot.settings import load_settings
    from engine.service import open_council
    from engine.store.location import sqlite_path

    settings = load_settings()
    if sqlite_path(settings.engine):
        raise CouncilError(
            "Workers need PostgreSQL; on SQLite the bot does all the work itself. Move with "
            "`council copy-database`, then set COUNCIL_DATABASE_URL."
        )
    configure_logs(settings)
    async with open_council(settings.engine) as council:
        with stop_requests() as requested:
            async with serving_health(
                settings, council, lambda: ["stopping"] if requested.is_set() else []
            ):
                await council.work()
                collector.started()
                log.info("the worker is ready")
                await requested.wait()
                log.info("stopping; open runs get %g s to finish", settings.council_grace_seconds)
                await council.drain(settings.council_grace_seconds)
