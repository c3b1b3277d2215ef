"""Sends requests with a key, to the address that the key was saved for and nowhere else."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import orjson

from engine.keys import Key
from engine.providers.addresses import is_allowed
from engine.providers.exchange import Failure, RequestFailed
from engine.providers.failures import classify
from engine.providers.table import PROVIDERS

if TYPE_CHECKING:
    from engine.providers.connections import Answer, Pool

CHAT_PATH = "/chat/completions"
WHOLE_REPLY_SECONDS = 20
LARGEST_REPLY = 32 << 20
LARGEST_ERROR = 256 << 10


class Http:
    """Paths start with a slash. Every method raises RequestFailed, and follows no redirect."""

    def __init__(self, allowed_hosts: frozenset[str] = frozenset()) -> None:
        self._allowed_hosts = allowed_hosts
        self._pools: dict[tuple[bool, str | None], Pool] = {}

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()

    async def get_json(
        self, key: Key, path: str, params: Mapping[str, Any] | None = None, *, root: bool = False
    ) -> Any:
        query = f"?{urlencode(params)}" if params else ""
        return await _json_of(self._open(key, path + query, root=root))

    async def post_json(
        self, key: Key, path: str, body: Any, *, root: bool = False, seconds: float | None = None
    ) -> Any:
        return await _json_of(self._open(key, path, _encode(body), root=root), seconds)

    async def post_form(self, key: Key, path: str, fields: Mapping[str, str]) -> Any:
        form = "application/x-www-form-urlencoded"
        return await _json_of(self._open(key, path, urlencode(fields).encode(), content_type=form))

    def stream(self, key: Key, path: str, body: Any) -> AbstractAsyncContextManager["Answer"]:
        """Leaving the block before the body's end closes the connection."""
        return self._open(key, path, _encode(body))

    @asynccontextmanager
    async def _open(
        self,
        key: Key,
        path: str,
        body: bytes | None = None,
        *,
        root: bool = False,
        content_type: str = "application/json",
    ) -> AsyncIterator["Answer"]:
        base = key.base_url.rstrip("/")
        url = f"{base.removesuffix('/v1') if root else base}/{path.lstrip('/')}"
        headers = _headers(key, path)
        if body is not None:
            headers["Content-Type"] = content_type
        answer = await self._pool_for(key).send(url, headers, body)
        try:
            if answer.status >= 300:
                complaint = await _read(answer, LARGEST_ERROR)
                secret = key.secret.get_secret_value()
                failure = classify(answer.status, complaint, answer.headers, secret)
                raise RequestFailed(failure, answer.status)
            yield answer
        finally:
            await answer.close()

    def _pool_for(self, key: Key) -> "Pool":
        guarded = key.public_only and not is_allowed(key.base_url, self._allowed_hosts)
        if guarded and not key.base_url.startswith("https://"):
            message = "The address is not HTTPS, and the operator does not allow its host."
            raise RequestFailed(Failure(kind="blocked", message=message))
        # Slow to import, and most commands never send anything.
        from engine.providers.connections import Pool, proxy_for

        # A proxy resolves names itself, which would get around the guard.
        proxy = None if guarded else proxy_for(key.base_url)
        if (guarded, proxy) not in self._pools:
            self._pools[guarded, proxy] = Pool(public_only=guarded, proxy=proxy)
        return self._pools[guarded, proxy]


def _headers(key: Key, path: str) -> dict[str, str]:
    provider = PROVIDERS[key.provider]
    secret = key.secret.get_secret_value()
    if not (secret.isascii() and secret.isprintable()):
        message = "It holds a line break or another character that no key has."
        raise RequestFailed(Failure(kind="bad_key", message=message))
    if not secret:
        return dict(provider.headers)
    if provider.native_key_header and path != CHAT_PATH:
        return {**provider.headers, provider.native_key_header: secret}
    return {**provider.headers, "Authorization": f"Bearer {secret}"}


def _encode(body: Any) -> bytes:
    try:
        return orjson.dumps(body)
    except orjson.JSONEncodeError:
        message = "The text is not valid Unicode."
        raise RequestFailed(Failure(kind="bad_request", message=message)) from None


async def _read(answer: "Answer", limit: int) -> bytes:
    """As much of the body as arrives, stopping once past the limit."""
    body = bytearray()
    try:
        async for chunk in answer.chunks:
            body += chunk
            if len(body) > limit:
                break
    except RequestFailed:
        pass  # The status still counts, and half a document does not parse.
    return bytes(body)


async def _json_of(
    opening: AbstractAsyncContextManager["Answer"], seconds: float | None = None
) -> Any:
    seconds = seconds or WHOLE_REPLY_SECONDS
    try:
        async with asyncio.timeout(seconds), opening as answer:
            return orjson.loads(await _read(answer, LARGEST_REPLY))
    except TimeoutError:
        message = f"No answer came within {seconds:g} seconds."
    except orjson.JSONDecodeError:
        message = "The answer was not JSON: check the base URL."
    raise RequestFailed(Failure(kind="unavailable", message=message))
