"""The one streaming client, for every provider."""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from engine.keys import Key
from engine.providers.exchange import Failure, OnProgress, Reply, Request, RequestFailed
from engine.providers.failures import SIGNED_OUT
from engine.providers.http import CHAT_PATH, Http
from engine.providers.requests import Body, chat_body, refused_part, with_lower_cap, without
from engine.providers.responses import ResponsesParser, responses_body
from engine.providers.stream import ReplyParser
from engine.providers.table import CHATGPT, PROVIDERS

if TYPE_CHECKING:
    from engine.providers.connections import Answer

LINGER_SECONDS = 0.05
"""The body's end follows its last event at once, and reading it keeps the connection usable."""
CROWD = 30
READS_PER_SECOND = 400
LONGEST_GATHERING = 0.3
"""Waking for each token is most of a stream's cost, so a crowd of streams shares these reads."""
SMALL_CHUNK = 16_000
"""A larger one may have more waiting behind it."""
MOST_REMEMBERED = 2000
MOST_CHARACTERS_PER_TOKEN = 5


class ModelClient:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._streams = 0
        self._refused: dict[tuple[str, str, str | None], tuple[str, ...]] = {}
        """The parts of a request that a server refuses, by address, model and effort."""

    @property
    def is_crowded(self) -> bool:
        return self._streams > CROWD

    async def complete(self, key: Key, request: Request, on_progress: OnProgress) -> Reply:
        """Make one call. A failure is part of the reply, and cancelling closes the connection.

        A request that was turned down is sent again at once if a change can cure it.
        Waiting, for a rate limit or for a silent model, is the caller's to decide.
        """
        if key.method == CHATGPT.id:
            return await self._complete_on_plan(key, request, on_progress)
        route = (key.base_url, request.model, request.effort)
        refused = self._refused.get(route, ())
        body = chat_body(PROVIDERS[key.provider], request)
        for known in refused:
            body = without(body, known)
        may_lower_cap = True
        while True:
            parser = ReplyParser(on_progress, key.secret.get_secret_value())
            try:
                reply = await self._stream(key, CHAT_PATH, body, parser)
            except RequestFailed as error:
                failure = error.failure
            else:
                if refused:
                    self._remember(route, refused)
                return reply
            if (part := refused_part(body, failure)) and part not in refused:
                refused += (part,)
                body = without(body, part)
            elif may_lower_cap and (smaller := with_lower_cap(body, failure)):
                may_lower_cap = False
                body = smaller
            else:
                return Reply(failure=_in_view_of(request, failure))

    async def _complete_on_plan(self, key: Key, request: Request, on_progress: OnProgress) -> Reply:
        parser = ResponsesParser(on_progress, key.secret.get_secret_value())
        try:
            reply = await self._stream(key, "/responses", responses_body(request), parser)
        except RequestFailed as error:
            reply = Reply(failure=error.failure)
        if reply.failure and reply.failure.kind == "bad_key":
            reply.failure = SIGNED_OUT
        return reply

    async def _stream(self, key: Key, path: str, body: Body, parser: ReplyParser) -> Reply:
        async with self._http.stream(key, path, body) as answer:
            # The parser tells a whole reply from a cut one, however the connection ended.
            with suppress(RequestFailed):
                await self._read(answer, parser)
            with suppress(RequestFailed, TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    await anext(answer.chunks, None)
        return parser.finish()

    async def _read(self, answer: "Answer", parser: ReplyParser) -> None:
        self._streams += 1
        try:
            async for chunk in answer.chunks:
                parser.feed(chunk)
                if parser.is_done:
                    return
                if self.is_crowded and parser.is_under_way and len(chunk) < SMALL_CHUNK:
                    await answer.let_gather(
                        min(self._streams / READS_PER_SECOND, LONGEST_GATHERING)
                    )
        finally:
            self._streams -= 1

    def _remember(self, route: tuple[str, str, str | None], refused: tuple[str, ...]) -> None:
        if len(self._refused) >= MOST_REMEMBERED:
            self._refused.clear()
        self._refused[route] = refused


def _in_view_of(request: Request, failure: Failure) -> Failure:
    """Gemini tells a prompt to wait even when it is larger than a whole minute's quota."""
    quota = re.search(r"input_token_count, limit: ([1-9]\d{0,8})", failure.message)
    if failure.kind != "rate_limit" or not quota:
        return failure
    contents = (message["content"] for message in request.messages)
    length = sum(
        len(content) if isinstance(content, str) else sum(len(p.get("text", "")) for p in content)
        for content in contents
    )
    if length / MOST_CHARACTERS_PER_TOKEN <= int(quota[1]):
        return failure
    return failure.model_copy(
        update={"hopeless": True, "retry_after": None, "context_limit": int(quota[1])}
    )
