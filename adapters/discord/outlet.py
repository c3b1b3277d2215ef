"""Public messages, always written with the bot's own token, which never expires."""

import asyncio
import hashlib
import secrets
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any, Final, TypeVar

import discord
from discord.http import MultipartParameters, handle_message_parameters

from adapters.chat.live.budget import Urgency, budgets_of
from adapters.chat.outbound import ContentRefused, Limit, PlaceClosed, Write
from adapters.chat.tasks import Tasks
from adapters.chat.ui import Screen
from adapters.discord import failures
from adapters.discord.components import Json, label, text_of
from adapters.discord.failures import as_write_failure, persistently
from adapters.discord.places import channel_id_of, member_account, snowflake_of
from adapters.discord.screens import DIALECT, Page, mark_of, private_pages, public_page
from adapters.discord.views import message_arguments
from engine.people import Place

T = TypeVar("T")

GLOBAL_CALLS = 48  # of 50 a second; discord.py makes a few requests of its own
CHANNEL_CALLS, CHANNEL_SECONDS = 5, 5.0  # unpublished; discord.py also follows the headers
PATIENCE = 60.0
LONGEST_THREAD_NAME = 100
FALLBACK_THREAD_NAME = "Council"
DELETED_THREAD_NAME = "Deleted question"
ARCHIVE_AFTER_MINUTES: Final = 1440
HISTORY_PAGE = 100


class DiscordOutlet:
    dialect = DIALECT
    streams = None

    def __init__(self, client: discord.Client, rate_scale: float) -> None:
        self._client = client
        self._rate_scale = rate_scale
        self._global = Limit("global", GLOBAL_CALLS, 1 / rate_scale)
        self._requests = Tasks()
        self._last_edits: dict[str, asyncio.Task[None]] = {}

    def limits(self, place: Place, write: Write) -> Sequence[Limit]:
        return self._in_channel(write, channel_id_of(place)), self._global

    async def post(self, place: Place, screen: Screen, *, key: str, plain: bool = False) -> str:
        page = public_page(screen, key, plain=plain)
        return await self._outcome(
            self._requests.spawn(self._post(channel_id_of(place), page, key))
        )

    async def find(self, place: Place, key: str) -> str | None:
        mark = mark_of(key)
        for message in await self.history(channel_id_of(place)):
            if self.is_own(message) and any(c.get("id") == mark for c in message["components"]):
                return str(message["id"])
        return None

    async def edit(
        self, place: Place, message_id: str, screen: Screen, *, key: str, plain: bool = False
    ) -> None:
        page = public_page(screen, key, plain=plain)
        earlier = self._last_edits.get(message_id)

        async def in_order() -> None:
            try:
                # An edit that was given up on is still on its way, and must not land last.
                if earlier:
                    await asyncio.wait([earlier])
                await self._edit(channel_id_of(place), message_id, page)
            finally:
                if self._last_edits.get(message_id) is request:
                    del self._last_edits[message_id]

        request = self._last_edits[message_id] = self._requests.spawn(in_order())
        await self._outcome(request)

    async def delete(self, place: Place, message_id: str) -> None:
        channel_id = channel_id_of(place)
        delete = partial(self._client.http.delete_message, channel_id, message_id)
        await self._outcome(self._requests.spawn(self._reopening(channel_id, delete)))

    async def open_thread(self, place: Place, message_id: str, title: str) -> Place:
        if place.thread or place.is_direct or not self._allows_threads(place):
            return place
        for name in (label(title, LONGEST_THREAD_NAME), FALLBACK_THREAD_NAME):
            try:
                start = partial(self._start_thread, place.channel, message_id, name)
                # Left to discord.py, it would wait out the channel's limit and skip the global one.
                await self.call(start, self._in_channel("thread", place.channel))
            except ContentRefused:
                continue
            except PlaceClosed:
                break
            return place.model_copy(update={"thread": message_id})
        return place

    async def untitle_thread(self, place: Place) -> None:
        http, thread_id = self._client.http, channel_id_of(place)
        thread: Any = await self.call(partial(http.get_channel, thread_id))
        # A forum post's title is its author's.
        if self._client.user and thread.get("owner_id") == str(self._client.user.id):
            rename = partial(http.edit_channel, thread_id, name=DELETED_THREAD_NAME)
            await self.call(partial(self._reopening, thread_id, rename))

    async def tell(self, member: str, workspace: str | None, screen: Screen) -> None:
        open_dm = partial(self._client.http.start_private_message, snowflake_of(member))
        channel = await persistently(partial(self.call, open_dm))
        await self.send_private(str(channel["id"]), private_pages(screen))

    async def admins(self, workspace: str) -> Sequence[str]:
        """Only the owner: listing anyone else takes the privileged Server Members intent."""
        guild = self._client.get_guild(int(snowflake_of(workspace)))
        return [member_account(guild.owner_id)] if guild and guild.owner_id else []

    async def send_private(self, dm_channel_id: str, pages: Sequence[Page]) -> None:
        for page in pages:
            send = partial(self._send_with_files, dm_channel_id, page, secrets.token_hex(12))
            await persistently(partial(self.call, send))

    async def history(self, channel_id: str, before: str | None = None) -> Sequence[Any]:
        """One page of raw messages, newest first."""
        read = partial(self._client.http.logs_from, channel_id, HISTORY_PAGE, before=before)
        return await self.call(read)

    def is_own(self, message: Json) -> bool:
        return bool(self._client.user and int(message["author"]["id"]) == self._client.user.id)

    async def call(self, request: Callable[[], Coroutine[Any, Any, T]], *limits: Limit) -> T:
        """Any request that is not paced by its caller. Raises a WriteFailed."""
        leave = await budgets_of(self).take([*limits, self._global], Urgency.FINAL)
        try:
            return await self._outcome(self._requests.spawn(request()))
        finally:
            leave.done()

    async def close(self) -> None:
        await self._requests.close()

    def _in_channel(self, route: str, channel_id: str) -> Limit:
        return Limit(f"{route} {channel_id}", CHANNEL_CALLS, CHANNEL_SECONDS / self._rate_scale)

    async def _outcome(self, request: asyncio.Task[T]) -> T:
        # Cancelling discord.py while it sleeps out a global 429 blocks every later request.
        with as_write_failure():
            async with asyncio.timeout(PATIENCE):
                return await asyncio.shield(request)

    async def _post(self, channel_id: str, page: Page, key: str) -> str:
        send = partial(self._client.http.send_message, channel_id)
        nonce = hashlib.blake2s(f"{channel_id} {key}".encode(), digest_size=12).hexdigest()
        try:
            message = await send(params=_json(page, nonce=nonce, enforce_nonce=True))
        except discord.NotFound as error:
            if error.code != failures.UNKNOWN_MESSAGE:
                raise
            message = await send(params=_json(page))  # the nonce's message has been deleted
        if text_of(message).split() != text_of(page.body()).split():
            # A repeated nonce returns the earlier message, with the earlier text.
            await self._edit(channel_id, str(message["id"]), page)
        return str(message["id"])

    async def _edit(self, channel_id: str, message_id: str, page: Page) -> None:
        edit = partial(self._client.http.edit_message, channel_id, message_id, params=_json(page))
        await self._reopening(channel_id, edit)

    async def _reopening(self, channel_id: str, write: Callable[[], Awaitable[object]]) -> None:
        try:
            await write()
        except discord.HTTPException as error:
            if error.code != failures.THREAD_ARCHIVED:
                raise
            await self._client.http.edit_channel(channel_id, archived=False)
            await write()

    async def _send_with_files(self, channel_id: str, page: Page, nonce: str) -> None:
        with handle_message_parameters(nonce=nonce, **message_arguments(page, "files")) as params:
            await self._client.http.send_message(channel_id, params=params)

    async def _start_thread(self, channel_id: str, message_id: str, name: str) -> None:
        try:
            await self._client.http.start_thread_with_message(
                channel_id, message_id, name=name, auto_archive_duration=ARCHIVE_AFTER_MINUTES
            )
        except discord.HTTPException as error:
            if error.code != failures.THREAD_EXISTS:
                raise

    def _allows_threads(self, place: Place) -> bool:
        """True too when the channel is not in the cache, where only trying will tell."""
        channel = self._client.get_channel(int(place.channel))
        if not isinstance(channel, discord.TextChannel):
            return channel is None
        allowed = channel.permissions_for(channel.guild.me)
        return allowed.create_public_threads and allowed.send_messages_in_threads


def _json(page: Page, **more: object) -> MultipartParameters:
    return MultipartParameters(payload=page.body() | more, multipart=None, files=None)
