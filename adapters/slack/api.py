"""Calls to Slack: one attempt each, with every failure reduced to an error code."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, Self, TypeVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from adapters.chat.outbound import (
    ContentRefused,
    MessageGone,
    PlaceClosed,
    RateLimited,
    StreamClosed,
    StreamStoppedByUser,
    Uncertain,
    WriteFailed,
)
from adapters.chat.tasks import Tasks
from adapters.slack.config import API_URL

Json = dict[str, Any]
T = TypeVar("T")

TIMEOUT = 30
ATTEMPTS = 4
LOOPBACK = ("localhost", "127.0.0.1", "::1")
TAKE_JSON = ("chat.", "views.", "agents.")
BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
CODES: dict[type[WriteFailed], tuple[str, ...]] = {
    Uncertain: ("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
    MessageGone: ("message_not_found", "cant_update_message", "edit_window_closed"),
    PlaceClosed: (
        *BAD_TOKEN,
        *("channel_not_found", "not_in_channel", "is_archived", "is_inactive", "missing_scope"),
        *("thread_not_found", "cannot_reply_to_message", "restricted_action", "no_permission"),
        *("messages_tab_disabled", "team_access_not_granted", "ekm_access_denied", "access_denied"),
        *("user_not_found", "user_disabled", "user_not_visible", "user_not_in_channel"),
    ),
    ContentRefused: (
        *("invalid_blocks", "msg_too_long", "msg_blocks_too_long", "block_mismatch", "no_text"),
        *("invalid_arguments", "invalid_chunks"),
    ),
    StreamStoppedByUser: ("stopped_by_user",),
    StreamClosed: ("message_not_in_streaming_state",),
}


def silent_logger() -> logging.Logger:
    """Slack's libraries log whole payloads, typed keys included, and not only at debug level."""
    logger = logging.Logger("slack", logging.CRITICAL + 1)
    logger.disabled = True
    return logger


def failure(status: int, code: str, retry_after: str | None) -> WriteFailed:
    if status == 429 or code in ("ratelimited", "rate_limited"):
        return RateLimited(float(retry_after or 1))
    if status >= 500 or not code:
        return Uncertain(f"HTTP {status}")
    kinds = (kind for kind, codes in CODES.items() if code.startswith(codes))
    return next(kinds, WriteFailed)(code)


async def patiently(attempt: Callable[[], Awaitable[T]], *, longest_wait: float = 60) -> T:
    """Wait out rate limits, which is safe for any call."""
    for _ in range(ATTEMPTS - 1):
        try:
            return await attempt()
        except RateLimited as limited:
            if limited.seconds > longest_wait:
                raise
            await asyncio.sleep(limited.seconds)
    return await attempt()


class Network:
    """The connections to Slack, and the tasks that use them."""

    def __init__(self, api_url: str | None) -> None:
        self.api_url = URL(api_url or API_URL)
        host = self.api_url.host or ""
        is_direct = host in LOOPBACK or proxy_bypass(host)  # the SDK ignores NO_PROXY
        self.proxy = None if is_direct else getproxies().get(self.api_url.scheme)
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=TIMEOUT), cookie_jar=aiohttp.DummyCookieJar()
        )
        self.tasks = Tasks()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def client(self, token: str | None = None) -> AsyncWebClient:
        client = AsyncWebClient(
            token,
            base_url=str(self.api_url),
            session=self._session,
            logger=silent_logger(),
            retry_handlers=[],  # the default resends after a dropped connection, doubling text
        )
        client.proxy = self.proxy
        return client

    def request(
        self, method: str, url: str | URL, **options: Any
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        return self._session.request(method, url, proxy=self.proxy, **options)

    async def send(self, url: str, **content: Any) -> None:
        """Post to an address that Slack handed out for a reply or an upload."""
        try:
            async with self.request("POST", url, allow_redirects=False, **content) as response:
                if response.status != 200:
                    wait = response.headers.get("Retry-After")
                    code = "invalid_blocks" if response.status == 400 else f"HTTP {response.status}"
                    raise failure(response.status, code, wait)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Uncertain(type(error).__name__) from None

    async def close(self, grace: float = 0) -> None:
        await self.tasks.close(grace)
        await self._session.close()


class Api:
    """The Web API under one token. Every failure is a WriteFailed."""

    def __init__(self, network: Network, token: str | None) -> None:
        self.network = network
        self._client = network.client(token)
        self.scopes: frozenset[str] = frozenset()
        """The token's scopes, known after `auth.test`."""

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._client.token}"}

    async def call(self, method: str, **arguments: Any) -> Json:
        # A request cut off halfway would leave nobody knowing whether it took effect.
        return await asyncio.shield(self.network.tasks.spawn(self._call(method, arguments)))

    async def call_patiently(self, method: str, **arguments: Any) -> Json:
        return await patiently(lambda: self.call(method, **arguments))

    async def pages(self, method: str, field: str, *, most: int, **arguments: Any) -> list[Json]:
        """The items of at most `most` pages."""
        items: list[Json] = []
        cursor = None
        for _ in range(most):
            page = await self.call(method, cursor=cursor, **arguments)
            items += page[field]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                break
        return items

    async def _call(self, method: str, arguments: Json) -> Json:
        given = {name: value for name, value in arguments.items() if value is not None}
        body: Json = {"json" if method.startswith(TAKE_JSON) else "data": given}
        try:
            response = await self._client.api_call(method, **body)
        except SlackApiError as error:
            data = getattr(error.response, "data", None)
            code = data.get("error", "") if isinstance(data, dict) else ""
            status = getattr(error.response, "status_code", 502)
            raise failure(status, code, error.response.headers.get("Retry-After")) from None
        except (aiohttp.ClientError, TimeoutError, AttributeError) as error:
            # The SDK raises AttributeError on a plain-text 200, such as a proxy's.
            raise Uncertain(type(error).__name__) from None
        if method == "auth.test":
            granted = response.headers.get("X-OAuth-Scopes", "")
            self.scopes = frozenset(scope.strip() for scope in granted.split(","))
        assert isinstance(response.data, dict)
        return response.data
