"""The HTTP libraries, set up for many streams and many people's keys."""

import asyncio
import errno
import socket
import ssl
from collections.abc import AsyncGenerator, Mapping
from contextvars import ContextVar
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from engine.providers.addresses import is_local_address, is_public_ip
from engine.providers.exchange import Failure, RequestFailed

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 60
PRIVATE_ADDRESS = "The address leads into a private network."

_ERRORS = (httpx.HTTPError, httpx.InvalidURL, aiohttp.ClientError, OSError, ValueError)
_DROPPED = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError)
_latest_response: ContextVar[aiohttp.ClientResponse] = ContextVar("latest_response")


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def public_socket(target: tuple[Any, ...]) -> socket.socket:
    """Runs after the name is resolved and before connecting, so DNS cannot get around it."""
    family, kind, protocol, _, address = target
    if not is_public_ip(ip_address(address[0])):
        raise OSError(errno.EACCES, PRIVATE_ADDRESS)
    return socket.socket(family, kind, protocol)


def proxy_for(url: str) -> str | None:
    """Only HTTPS goes through one, in a tunnel, so that the proxy never reads a key."""
    parts = urlsplit(url)
    if parts.scheme != "https" or is_local_address(url) or proxy_bypass(parts.netloc):
        return None
    proxy = getproxies().get("https")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _note_response(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """httpx gives no way to the connection under a response."""
    response = await send(request)
    _latest_response.set(response)
    return response


class Answer:
    """A response whose body is still to be read."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        self.headers: Mapping[str, str] = response.headers
        self._response = response
        self._underlying = _latest_response.get()
        self.chunks = self._read()

    async def let_gather(self, seconds: float) -> None:
        """Leave what arrives in the socket for a while, so that one read takes it all."""
        connection = self._underlying.connection
        if not (connection and (transport := connection.transport) and transport.is_reading()):
            return
        transport.pause_reading()
        try:
            await asyncio.sleep(seconds)
        finally:
            if not transport.is_closing():
                transport.resume_reading()

    async def _read(self) -> AsyncGenerator[bytes, None]:
        stream = self._response.stream
        assert isinstance(stream, httpx.AsyncByteStream)
        try:
            async for chunk in stream:
                yield chunk
        except _ERRORS:
            lost = Failure(kind="mid_stream", message="The connection was lost.")
            raise RequestFailed(lost) from None

    async def close(self) -> None:
        await self._response.aclose()
        await self.chunks.aclose()


class Pool:
    def __init__(self, *, public_only: bool, proxy: str | None) -> None:
        connector = aiohttp.TCPConnector(
            limit=0,
            ssl=_tls(),
            keepalive_timeout=KEEP_ALIVE_SECONDS,
            socket_factory=public_socket if public_only else None,
        )
        # Both libraries would otherwise send one person's cookies with the next one's request.
        session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_note_response,),
            proxy=proxy,
        )
        self._client = httpx.AsyncClient(
            transport=AiohttpTransport(client=session, verify=_tls()),
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
            # Bodies are read raw: compression would delay tokens and defeat the size limits.
            headers={"User-Agent": "council-bot", "Accept-Encoding": "identity"},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            follow_redirects=False,
            trust_env=False,
        )

    async def send(self, url: str, headers: Mapping[str, str], body: bytes | None) -> Answer:
        method = "GET" if body is None else "POST"
        try:
            request = self._client.build_request(method, url, headers=headers, content=body)
            try:
                return Answer(await self._client.send(request, stream=True))
            except httpx.ConnectError as error:
                if not _was_stale(error.__cause__):
                    raise
            return Answer(await self._client.send(request, stream=True))
        except _ERRORS as error:
            failure = _failure_of(error)
        # Raised out here so that it keeps no link to the library's error, which holds the key.
        raise RequestFailed(failure)

    async def close(self) -> None:
        await self._client.aclose()


def _was_stale(cause: BaseException | None) -> bool:
    """The server closed a kept-alive connection just as it was used again."""
    return isinstance(cause, _DROPPED) and not isinstance(cause, aiohttp.ClientConnectorError)


def _failure_of(error: Exception) -> Failure:
    if PRIVATE_ADDRESS in str(error):
        return Failure(kind="blocked", message=PRIVATE_ADDRESS)
    if isinstance(error.__cause__, aiohttp.ClientSSLError):
        message = "No secure connection could be made: check the address and its certificate."
    elif isinstance(error, httpx.ProxyError):
        message = "The proxy in HTTPS_PROXY did not connect."
    elif isinstance(error.__cause__, aiohttp.ClientConnectorDNSError):
        message = "The host name was not found."
    elif isinstance(error, httpx.TimeoutException):
        message = "Connecting took too long."
    else:
        message = "No connection could be made."
    return Failure(kind="unavailable", message=message)
