"""Slack's native streaming. The SDK's own helper can double text, so this calls the methods."""

import time
from collections.abc import Collection
from contextlib import suppress

from adapters.chat.outbound import (
    RateLimited,
    StreamClosed,
    Uncertain,
    WriteFailed,
)
from adapters.chat.ui import Screen
from adapters.slack import history
from adapters.slack.api import Json
from adapters.slack.blocks import render
from adapters.slack.workspaces import Workspaces, slack_id
from engine.people import Person, Place

LIFETIME = 240  # Slack ends a stream about five minutes after its start, however busy it is
UNAVAILABLE = ("feature_not_enabled", "unknown_method", "channel_type_not_supported")
UNAVAILABLE_SECONDS = 3600
MOST_REMEMBERED = 10_000


def _chunks(text: str) -> list[Json] | None:
    return [{"type": "markdown_text", "text": text}] if text else None


def _is_bare(message: Json) -> bool:
    """Whatever else the bot writes has a key, a footer or a file."""
    has_footer = any(b["type"] in ("actions", "context") for b in message.get("blocks", ()))
    return history.key_of(message) is None and not has_footer and "files" not in message


class SlackStreams:
    lifetime: float = LIFETIME

    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._unavailable_until: dict[tuple[str | None, bool], float] = {}
        self._keys: dict[tuple[str, str], str] = {}
        """A stream cannot carry its key until it is stopped."""

    async def find_unfinished(self, place: Place, key: str, known: Collection[str]) -> str | None:
        """The latest of the bot's messages that has no key and that nobody else accounts for."""
        if not place.thread:
            return None
        for message in reversed(
            await history.own_messages(self._workspaces.of(place.workspace), place)
        ):
            message_id: str = message["ts"]
            is_free = (
                message_id not in known and self._keys.get((place.channel, message_id), key) == key
            )
            if is_free and message_id != place.thread and _is_bare(message):
                self._remember(place, message_id, key)
                return message_id
        return None

    def _remember(self, place: Place, message_id: str, key: str) -> None:
        self._keys[place.channel, message_id] = key
        if len(self._keys) > MOST_REMEMBERED:
            del self._keys[next(iter(self._keys))]

    async def start(self, place: Place, reader: Person, text: str, *, key: str) -> str:
        workspace = self._workspaces.of(place.workspace)
        kind_of_place = (place.workspace, place.is_direct)
        if not place.thread or time.monotonic() < self._unavailable_until.get(kind_of_place, 0):
            raise StreamClosed("streams_unavailable")
        user, team = slack_id(reader.member), workspace.team
        with suppress(WriteFailed):
            team = (await workspace.directory.profile(user)).team  # an outsider's own
        try:
            started = await workspace.api.call(
                "chat.startStream",
                channel=place.channel,
                thread_ts=place.thread,
                recipient_user_id=user,
                recipient_team_id=team,
                chunks=_chunks(text) or [],
            )
        except (RateLimited, Uncertain):
            raise
        except WriteFailed as error:  # an ordinary post will work, or say what is really wrong
            if str(error) in UNAVAILABLE:
                self._unavailable_until[kind_of_place] = time.monotonic() + UNAVAILABLE_SECONDS
            raise StreamClosed(str(error)) from None
        self._remember(place, started["ts"], key)
        return str(started["ts"])

    async def append(self, place: Place, message_id: str, text: str) -> None:
        await self._write("chat.appendStream", place, message_id, chunks=_chunks(text))

    async def stop(self, place: Place, message_id: str, text: str, footer: Screen | None) -> None:
        await self._write(
            "chat.stopStream",
            place,
            message_id,
            chunks=_chunks(text),
            blocks=(render(footer) or None) if footer else None,
            metadata=history.metadata(self._keys.get((place.channel, message_id), "")),
        )

    async def _write(self, method: str, place: Place, message_id: str, **content: object) -> None:
        api = self._workspaces.of(place.workspace).api
        try:
            await api.call(method, channel=place.channel, ts=message_id, **content)
        except WriteFailed as error:
            if type(error) is WriteFailed:  # whatever it means, edits can take over
                raise StreamClosed(str(error)) from None
            raise
