"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from bot.metrics import metrics_of
from bot.settings import Settings
from engine.errors import CouncilError, StoreUnavailable
from engine.service import Council

log = logging.getLogger(__name__)

DATABASE_PATIENCE = 2


@asynccontextmanager
async def serving_health(
    settings: Settings, council: Council, obstacles: Callable[[], list[str]] = list
) -> AsyncIterator[str | None]:
    """Yields the address, or None if the default port was busy. `obstacles` says why this
    process is not ready, the database aside."""
    registry = metrics_of(council)

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readiness(_: web.Request) -> web.Response:
        found = obstacles() + await _database_obstacles(council)
        return web.Response(text="\n".join(found or ["ready"]) + "\n", status=503 if found else 200)

    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=generate_latest(registry), headers=headers)

    server = web.Application()
    server.add_routes(
        [web.get("/healthz", health), web.get("/readyz", readiness), web.get("/metrics", metrics)]
    )
    runner = web.AppRunner(server, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        yield await _listen(runner, settings)
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, settings: Settings) -> str | None:
    host, port = settings.council_health_host, settings.council_health_port
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError:
        problem = f"Health checks cannot be served on {host}:{port}, which is busy or not ours"
        if settings.model_fields_set & {"council_health_host", "council_health_port"}:
            raise CouncilError(
                f"{problem}. Change COUNCIL_HEALTH_PORT or COUNCIL_HEALTH_HOST."
            ) from None
        log.warning("%s. Running without them; set COUNCIL_HEALTH_PORT to have them.", problem)
        return None
    url = f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    log.info("health checks and metrics are at %s", url)
    return url


async def _database_obstacles(council: Council) -> list[str]:
    try:
        async with asyncio.timeout(DATABASE_PATIENCE):
            await council.store.database.read(lambda connection: connection.scalar(select(1)))
    except (StoreUnavailable, TimeoutError):
        return ["the database does not answer"]
    return []
