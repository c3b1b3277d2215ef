from contextlib import asynccontextmanager

import pytest

from tests.recovery.fleet import Fleet
from tests.standins.discord import DiscordStandIn
from tests.standins.slack import SlackStandIn


@pytest.fixture
async def open_fleet(provider, tmp_path):
    """Opens a fleet on a given database. Nothing in it may break a platform's rules."""
    chats = SlackStandIn(time_scale=0.02), DiscordStandIn(time_scale=0.02, check_schema=False)
    for chat in chats:
        await chat.start()

    @asynccontextmanager
    async def opened(database_url):
        fleet = Fleet(provider, chats, tmp_path, database_url)
        try:
            yield await fleet.open()
        finally:
            await fleet.close()

    yield opened
    for chat in chats:
        await chat.close()
        assert chat.violations == []


@pytest.fixture
async def fleet(database_url, open_fleet):
    async with open_fleet(database_url) as fleet:
        yield fleet


@pytest.fixture
async def postgres_fleet(postgres_url, open_fleet):
    async with open_fleet(postgres_url) as fleet:
        yield fleet
