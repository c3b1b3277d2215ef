"""discord.py's errors as the shared code's. Only the status and code are carried over."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import aiohttp
import discord

from adapters.chat import outbound

T = TypeVar("T")

# https://discord.com/developers/docs/topics/opcodes-and-status-codes#json
UNKNOWN_GUILD = 10004
UNKNOWN_MESSAGE = 10008
TOO_MANY_OLD_EDITS = 30046
THREAD_ARCHIVED = 50083
THREAD_EXISTS = 160004
INVALID_BODY = 50035
FILTERED = (200000, 200001, 240000)

PAUSE_AFTER_429 = 5.0
RETRY_PAUSES = (0.0, 1.0, 3.0)
REQUEST_ERRORS = (discord.HTTPException, discord.RateLimited, aiohttp.ClientError, OSError)
"""All that a request can end in. A timeout is an OSError."""


@contextmanager
def as_write_failure() -> Iterator[None]:
    # The causes are dropped: their messages can quote the request.
    try:
        yield
    except discord.RateLimited as error:
        raise outbound.RateLimited(error.retry_after) from None
    except discord.HTTPException as error:
        raise _failure(error) from None
    except (aiohttp.ClientError, OSError) as error:
        raise outbound.Uncertain(type(error).__name__) from None


def _failure(error: discord.HTTPException) -> outbound.WriteFailed:
    status, code = error.status, error.code
    name = f"HTTP {status}, code {code}"
    if status == 429:  # discord.py has run out of tries, or the whole address is blocked
        return outbound.RateLimited(
            float(error.response.headers.get("Retry-After", PAUSE_AFTER_429))
        )
    if status >= 500:
        return outbound.Uncertain(name)
    if code in (UNKNOWN_MESSAGE, TOO_MANY_OLD_EDITS):
        return outbound.MessageGone(name)
    if code in FILTERED or code == INVALID_BODY or status == 413:
        return outbound.ContentRefused(name)
    return outbound.PlaceClosed(name)


async def persistently(write: Callable[[], Awaitable[T]]) -> T:
    """For writes that are safe to repeat: a post has its nonce, and a message has one thread."""
    for pause in RETRY_PAUSES:
        try:
            return await write()
        except (outbound.Uncertain, outbound.RateLimited):
            await asyncio.sleep(pause)
    return await write()
