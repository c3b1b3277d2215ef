"""Posts a sample answer, and checks the behaviour that Council relies on but Discord's docs
do not promise."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import aiohttp
import discord

from adapters.chat.inbound import Finding
from adapters.chat.outbound import WriteFailed
from adapters.chat.ui import Prepared, Screen, Small, Text, notice
from adapters.discord.client import Client
from adapters.discord.components import text_of
from adapters.discord.outlet import CHANNEL_CALLS, CHANNEL_SECONDS
from adapters.discord.places import channel_id_of, place_of
from adapters.discord.screens import MOST_CHARACTERS
from engine.people import Place
from engine.values import new_id

QUESTION = notice("A sample question from `council doctor`. Delete it when you have read it.")
SAMPLE = """\
## A sample answer
This has **bold**, *italics*, `code` and [a link](https://example.com) with no preview.

| Seat | Verdict |
|---|---|
| one | tabs |
| two | spaces |

```python
print("a highlighted block")
```
"""
FOOTER = Small("This line is small and grey.")
REPORT = "Please report this, with the output of `council doctor`."

Check = Callable[[], Awaitable[bool]]


class Trial:
    """Make it before the client signs in, so that it sees the replies' headers."""

    _place: Place
    _answer: str

    def __init__(self, client: Client) -> None:
        self._client, self._outlet = client, client.outlet
        self._key = new_id()
        self._rates: dict[str, tuple[int, float]] = {}
        client.http.http_trace = aiohttp.TraceConfig()
        client.http.http_trace.on_request_end.append(self._note_rate)

    async def run(self, channel_id: str) -> list[Finding]:
        try:
            opened = await self._open(channel_id)
        except (WriteFailed, ValueError) as failure:
            fix = (
                f"Could not post there ({failure}). Give the id of a text channel (Copy Channel "
                "ID, in Developer Mode) where the bot has View Channel and Send Messages."
            )
            return [Finding("Discord test channel", False, fix)]
        checks: list[tuple[str, Check, str]] = [
            ("a post can be found again", self._is_found, "Grant Read Message History."),
            ("a repeated post appears once", self._posts_once, REPORT),
            (f"a message holds {MOST_CHARACTERS} characters", self._holds_a_full_text, REPORT),
            ("an edit neither pings nor previews", self._stays_inert, REPORT),
            ("a post can be repeated after its deletion", self._posts_after_deletion, REPORT),
            ("rate limits are as assumed", self._allows_the_rate, REPORT),
        ]
        return [*opened, *[await _finding(*check) for check in checks], await self._finish()]

    async def _open(self, channel_id: str) -> list[Finding]:
        channel = await self._outlet.call(partial(self._client.fetch_channel, int(channel_id)))
        guild = None if isinstance(channel, discord.abc.PrivateChannel) else channel.guild.id
        place = place_of(channel, channel.id, guild)
        question = await self._outlet.post(place, QUESTION, key=new_id())
        self._place = await self._outlet.open_thread(place, question, "Council doctor")
        self._answer = await self._outlet.post(self._place, notice(SAMPLE), key=self._key)
        if not self._place.thread:
            fix = "Answers stay in the channel. In a text channel, grant Create Public Threads."
            return [Finding("Discord: a question gets a thread", False, fix)]

        async def opens_once() -> bool:
            return await self._outlet.open_thread(place, question, "Again") == self._place

        return [await _finding("a question gets one thread", opens_once, REPORT)]

    async def _finish(self) -> Finding:
        async def show() -> bool:
            await self._edit(Screen([Text(SAMPLE), FOOTER]))
            return True

        finding = await _finding("sample answer", show, REPORT)
        look = "Look at it: a heading, an aligned table, coloured code and a small grey last line."
        return Finding(finding.subject, True, look) if finding.ok else finding

    async def _is_found(self) -> bool:
        return await self._outlet.find(self._place, self._key) == self._answer

    async def _posts_once(self) -> bool:
        return await self._outlet.post(self._place, notice(SAMPLE), key=self._key) == self._answer

    async def _holds_a_full_text(self) -> bool:
        half = "文" * (MOST_CHARACTERS // 2)
        await self._edit(Screen([Prepared(half), Prepared(half)]))
        return text_of(await self._read_back()) == f"{half}\n{half}"

    async def _stays_inert(self) -> bool:
        # It names only the bot, so that a failure disturbs nobody.
        assert self._client.user
        await self._edit(Screen([Prepared(f"{self._client.user.mention} https://example.com")]))
        message = await self._read_back()
        return not (message["mentions"] or message["embeds"])

    async def _posts_after_deletion(self) -> bool:
        post = partial(self._outlet.post, self._place, notice("One moment…"), key=new_id())
        first = await post()
        await self._outlet.delete(self._place, first)
        second = await post()
        if second != first:
            await self._outlet.delete(self._place, second)
        return second != first

    async def _allows_the_rate(self) -> bool:
        rates = [calls / seconds for calls, seconds in self._rates.values()]
        return bool(rates) and min(rates) >= 0.95 * CHANNEL_CALLS / CHANNEL_SECONDS

    async def _note_rate(self, _: object, __: object, call: aiohttp.TraceRequestEndParams) -> None:
        headers = call.response.headers
        is_write = call.method in ("POST", "PATCH") and not call.url.path.endswith("/threads")
        if is_write and "X-RateLimit-Limit" in headers:
            # The first call of a window is told its whole length.
            seconds = max(float(headers["X-RateLimit-Reset-After"]), 0.001)
            self._rates.setdefault(call.method, (int(headers["X-RateLimit-Limit"]), seconds))

    async def _edit(self, screen: Screen) -> None:
        await self._outlet.edit(self._place, self._answer, screen, key=self._key)

    async def _read_back(self) -> Any:
        read = partial(self._client.http.get_message, channel_id_of(self._place), self._answer)
        return await self._outlet.call(read)


async def _finding(subject: str, check: Check, fix: str) -> Finding:
    try:
        holds, seen = await check(), "It does not hold."
    except WriteFailed as failure:
        holds, seen = False, f"Discord refused ({failure})."
    return Finding(f"Discord: {subject}", holds, "" if holds else f"{seen} {fix}")
