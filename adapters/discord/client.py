"""The discord.py client: its intents, its log, and the events that Council listens to."""

import asyncio
import logging
import sys
import time
import traceback
from typing import Any

import discord
from discord.http import HTTPClient, Route

from adapters.chat.inbound import Front
from adapters.chat.outbound import RateLimited, Uncertain, WriteFailed
from adapters.chat.tasks import Tasks
from adapters.discord.commands import definitions
from adapters.discord.config import DiscordConfig, api_base
from adapters.discord.events import Events
from adapters.discord.failures import REQUEST_ERRORS, as_write_failure
from adapters.discord.install import REJECTED_TOKEN, clean_token, unreachable
from adapters.discord.outlet import DiscordOutlet
from adapters.discord.places import place_of, workspace_account
from engine.errors import CouncilError

log = logging.getLogger(__name__)

TALKATIVE_LOGGERS = ("", ".client", ".gateway", ".http", ".state", ".webhook.async_", ".ui.view")
"""At debug level these print whole payloads: questions, typed keys and interaction tokens."""
SECONDS_BETWEEN_SHARDS = 5.0
SECONDS_BETWEEN_SWEEPS = 60.0
LONGEST_WAIT_IN_LIBRARY = 30.0


class Client(discord.AutoShardedClient):
    def __init__(self, config: DiscordConfig) -> None:
        for name in TALKATIVE_LOGGERS:
            logger = logging.getLogger(f"discord{name}")
            logger.setLevel(max(logger.getEffectiveLevel(), logging.INFO))
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        self._intents = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)
        super().__init__(
            intents=self._intents,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=LONGEST_WAIT_IN_LIBRARY,
            # Servers that are described later than this still arrive; nothing waits for them.
            guild_ready_timeout=0.01,
        )
        _sweep_buckets_rarely(self.http)
        self._config = config
        self.outlet = DiscordOutlet(self, config.rate_scale)
        self.live_shards: set[int] = set()
        self.front: Front | None = None
        self._event_tasks = Tasks()

    async def sign_in(self) -> None:
        # discord.py has no setting for the address, and this one holds for the whole process.
        Route.BASE = api_base(self._config.api_url)
        try:
            await self.login(clean_token(self._config.token.get_secret_value()))
        except discord.LoginFailure:
            raise CouncilError(REJECTED_TOKEN) from None
        except REQUEST_ERRORS as error:
            raise unreachable(error) from None

    async def setup_hook(self) -> None:
        assert self.application
        flags = self.application.flags
        # Asking for this intent while the portal's switch is off closes the connection.
        self._intents.message_content = (
            flags.gateway_message_content or flags.gateway_message_content_limited
        )
        if self.front:
            self._events = Events(self, self.outlet, self.front)
            await self._register(self.application.id, definitions(self.front.commands))

    async def _register(self, application_id: int, commands: Any) -> None:
        try:
            with as_write_failure():
                await self.http.bulk_upsert_global_commands(application_id, commands)
        except (RateLimited, Uncertain) as failure:
            # Quick restarts meet this limit. The commands of the last start still work.
            log.warning("Discord did not update the commands (%s); the next start will", failure)
        except WriteFailed as failure:
            raise CouncilError(
                f"Discord refused Council's commands ({failure}). Please report this."
            ) from None

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        if not initial:
            await asyncio.sleep(SECONDS_BETWEEN_SHARDS / self._config.rate_scale)

    async def close(self) -> None:
        await self._event_tasks.close()
        await self.outlet.close()
        if isinstance(self.loop, asyncio.AbstractEventLoop):  # else it never began to sign in
            await super().close()

    def _schedule_event(self, *args: Any, **kwargs: Any) -> asyncio.Task[Any]:
        """discord.py starts a task for each event and forgets it. Closing has to end them."""
        return self._event_tasks.adopt(super()._schedule_event(*args, **kwargs))

    async def on_interaction(self, interaction: discord.Interaction[Any]) -> None:
        await self._events.interaction(interaction)

    async def on_message(self, message: discord.Message) -> None:
        await self._events.message(message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._events.deleted(event.channel_id, event.guild_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._events.deleted(event.channel_id, event.guild_id, event.message_ids)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        assert self.front
        parent = place_of(None, event.parent_id, event.guild_id)
        await self.front.place_deleted(parent.model_copy(update={"thread": str(event.thread_id)}))

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        assert self.front
        await self.front.place_deleted(place_of(channel, channel.id, channel.guild.id))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        assert self.front
        await self.front.installed(workspace_account(guild.id), str(self.application_id))

    # The bot may have been invited back while it was stopped, with its data still due to go.
    on_guild_available = on_guild_join

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """An outage is another event, `guild_unavailable`."""
        assert self.front
        await self.front.uninstalled(workspace_account(guild.id))

    async def on_shard_connect(self, shard_id: int) -> None:
        self.live_shards.add(shard_id)

    on_shard_resumed = on_shard_connect

    async def on_shard_disconnect(self, shard_id: int) -> None:
        self.live_shards.discard(shard_id)

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        """Says where and of what kind, but leaves out the message, which may quote the event."""
        _, error, trace = sys.exc_info()
        where = "".join(traceback.format_tb(trace))
        log.error("%s failed with %s\n%s", event_method, type(error).__name__, where)


def _sweep_buckets_rarely(http: HTTPClient) -> None:
    """discord.py scans all its rate buckets whenever it adds one, and every thread adds a few."""
    sweep, due = http._try_clear_expired_ratelimits, 0.0

    def sweep_if_due() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_SWEEPS
            sweep()

    http._try_clear_expired_ratelimits = sweep_if_due  # type: ignore[method-assign]
