"""How a terminal command begins: settings, quiet logs, and the council or its store."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from bot.settings import Settings
    from engine.service import Council
    from engine.store.opening import Store

CouncilName = Annotated[str, Parameter(name="--council", help="A named council.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print one JSON object.")]
Yes = Annotated[bool, Parameter(name=["--yes", "-y"], help="Do not ask for confirmation.")]


def terminal_settings() -> "Settings":
    from bot.logs import configure_logs
    from bot.settings import load_settings

    settings = load_settings()
    configure_logs(settings, "error")
    return settings


@asynccontextmanager
async def operators_council() -> AsyncIterator["Council"]:
    config = terminal_settings().engine
    from engine.service import open_council

    async with open_council(config) as council:
        yield council


@asynccontextmanager
async def operators_store() -> AsyncIterator["Store"]:
    config = terminal_settings().engine
    from engine.store.opening import open_store

    async with open_store(config) as store:
        yield store
