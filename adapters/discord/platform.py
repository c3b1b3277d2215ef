"""Council on Discord: connecting, and staying connected."""

import asyncio
import logging
import math

import discord
import yarl
from discord.gateway import DiscordWebSocket

from adapters.chat.inbound import Front
from adapters.discord.client import Client
from adapters.discord.config import DiscordConfig
from adapters.discord.failures import REQUEST_ERRORS, UNKNOWN_GUILD
from adapters.discord.install import REJECTED_TOKEN, unreachable
from adapters.discord.outlet import DiscordOutlet
from adapters.discord.places import PLATFORM, snowflake_of
from engine.errors import CouncilError

log = logging.getLogger(__name__)

SECONDS_TO_CONNECT_A_SHARD = 30
AUTHENTICATION_FAILED = 4004


class DiscordPlatform:
    name = PLATFORM

    def __init__(self, config: DiscordConfig) -> None:
        self._config = config
        self.client = Client(config)
        self._connection: asyncio.Task[str] | None = None

    @property
    def outlet(self) -> DiscordOutlet:
        return self.client.outlet

    @property
    def is_connected(self) -> bool:
        is_running = self._connection is not None and not self._connection.done()
        return is_running and len(self.client.live_shards) == self.client.shard_count

    async def start(self, front: Front) -> None:
        self.client.front = front
        try:
            await self.client.sign_in()
            await self._connect(await self._plan_shards())
        except BaseException:
            await self.close()
            raise

    async def was_removed(self, workspace: str, app: str) -> bool:
        guild_id = int(snowflake_of(workspace))
        # The gateway lists a server during its outage too, as unavailable.
        if app != str(self.client.application_id) or self.client.get_guild(guild_id):
            return False
        try:
            await self.client.http.get_guild(guild_id, with_counts=False)
        except REQUEST_ERRORS as error:
            return isinstance(error, discord.NotFound) and error.code == UNKNOWN_GUILD
        return False

    async def close(self) -> None:
        if self._connection:
            self._connection.cancel()
            await asyncio.wait([self._connection])
        await self.client.close()

    async def _plan_shards(self) -> int:
        try:
            shards, url, starts = await self.client.http.get_bot_gateway()
        except REQUEST_ERRORS as error:
            raise unreachable(error) from None
        if starts["remaining"] < shards:
            minutes = math.ceil(starts["reset_after"] / 60_000)
            raise CouncilError(
                "This bot has used up today's connections to Discord, and one more would make "
                f"Discord reset its token. Find what keeps restarting it, and wait {minutes} min."
            )
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(self._config.gateway_url or url)
        self.client.shard_count = shards
        return shards

    async def _connect(self, shards: int) -> None:
        self._connection = asyncio.create_task(self._stay_connected())
        ready = asyncio.create_task(self.client.wait_until_ready())
        try:
            await asyncio.wait(
                [self._connection, ready],
                timeout=SECONDS_TO_CONNECT_A_SHARD * shards,
                return_when=asyncio.FIRST_COMPLETED,
            )
        finally:
            ready.cancel()
        if self._connection.done():
            raise CouncilError(self._connection.result())
        if not self.client.is_ready():
            raise CouncilError(
                "Discord's gateway did not answer. Check that this machine may open WebSocket "
                "connections, and DISCORD_GATEWAY_URL if it is set."
            )

    async def _stay_connected(self) -> str:
        """discord.py resumes and reconnects by itself. Returns why it gave up."""
        try:
            await self.client.connect()
        except Exception as error:
            reason = _why_closed(error)
        else:
            reason = "The connection to Discord was closed. Restart Council."
        log.error(reason)
        return reason


def _why_closed(error: Exception) -> str:
    if isinstance(error, discord.PrivilegedIntentsRequired):
        return "Message Content Intent was switched off in the developer portal. Restart Council."
    code = error.code if isinstance(error, discord.ConnectionClosed) else type(error).__name__
    if code == AUTHENTICATION_FAILED:
        return REJECTED_TOKEN
    return f"The connection to Discord ended ({code}). Restart Council."
