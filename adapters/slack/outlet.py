"""Writes messages to Slack. Limits: https://docs.slack.dev/apis/web-api/rate-limits"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from adapters.chat.live.writer import Writer
from adapters.chat.markdown import paginate
from adapters.chat.outbound import (
    Limit,
    PlaceClosed,
    StreamClosed,
    Write,
    WriteFailed,
)
from adapters.chat.ui import Screen
from adapters.slack import blocks, history
from adapters.slack.sessions import Sessions
from adapters.slack.streams import SlackStreams
from adapters.slack.workspaces import Workspaces, slack_id
from engine.people import Place
from engine.values import new_id

PER_MINUTE: dict[Write, int] = {
    "post": 300,
    "edit": 50,
    "delete": 50,
    "stream start": 20,
    "stream append": 100,
    "stream stop": 20,
}
CHANNEL_BURST = 3  # posts, at one a second
PRIVATE = blocks.Mark(is_private=True)


class SlackOutlet:
    dialect = blocks.DIALECT

    def __init__(self, workspaces: Workspaces, rate_scale: float = 1) -> None:
        self._workspaces, self._rate_scale = workspaces, rate_scale
        self.streams = SlackStreams(workspaces)
        self.sessions = Sessions()

    def limits(self, place: Place, write: Write) -> Sequence[Limit]:
        overall = Limit(f"{place.workspace} {write}", PER_MINUTE[write], 60 / self._rate_scale)
        if write != "post":
            return [overall]
        channel = f"{place.workspace} {place.channel}"
        return [Limit(channel, CHANNEL_BURST, CHANNEL_BURST / self._rate_scale), overall]

    async def post(
        self,
        place: Place,
        screen: Screen,
        *,
        key: str,
        plain: bool = False,
        mark: blocks.Mark = blocks.PUBLIC,
    ) -> str:
        workspace = self._workspaces.of(place.workspace)
        try:
            posted = await workspace.api.call(
                "chat.postMessage",
                channel=place.channel,
                thread_ts=place.thread,
                metadata=history.metadata(key),
                **blocks.message(screen, style="plain" if plain else "markdown", mark=mark),
            )
        except PlaceClosed:
            workspace.open_channels.discard(place.channel)
            raise
        if not place.thread:  # a read-only channel may still allow replies
            workspace.open_channels.add(place.channel)
        self.sessions.note(workspace, place, posted["ts"], screen)
        return str(posted["ts"])

    async def deliver(
        self, place: Place, screen: Screen, *, key: str, mark: blocks.Mark = blocks.PUBLIC
    ) -> str:
        """Post once, within the shared budget, trying again where that can help."""
        return await Writer(self, place).post(screen, key=key, send=partial(self.post, mark=mark))

    async def find(self, place: Place, key: str) -> str | None:
        workspace = self._workspaces.of(place.workspace)
        own = await history.own_messages(workspace, place)
        return next((message["ts"] for message in own if history.key_of(message) == key), None)

    async def edit(
        self, place: Place, message_id: str, screen: Screen, *, key: str, plain: bool = False
    ) -> None:
        workspace = self._workspaces.of(place.workspace)
        content = blocks.message(screen, style="plain" if plain else "markdown")
        arguments = {"channel": place.channel, "ts": message_id, "metadata": history.metadata(key)}
        try:
            await workspace.api.call("chat.update", **arguments, **content)
        except WriteFailed as error:
            if str(error) != "streaming_state_conflict":
                raise
            with suppress(StreamClosed):
                await self.streams.stop(place, message_id, "", None)
            await workspace.api.call("chat.update", **arguments, **content)
        self.sessions.note(workspace, place, message_id, screen)

    async def delete(self, place: Place, message_id: str) -> None:
        workspace = self._workspaces.of(place.workspace)
        self.sessions.note(workspace, place, message_id, None)
        await workspace.api.call("chat.delete", channel=place.channel, ts=message_id)

    async def open_thread(self, place: Place, message_id: str, title: str) -> Place:
        return place.model_copy(update={"thread": place.thread or message_id})

    async def untitle_thread(self, place: Place) -> None:
        """Slack's threads have no title."""

    async def tell(self, member: str, workspace: str | None, screen: Screen) -> None:
        theirs = self._workspaces.of(member.rpartition(":")[0])
        place = theirs.place(await theirs.directory.direct_channel(slack_id(member)))
        for page in paginate(screen, self.dialect):
            await self.deliver(place, page, key=new_id(), mark=PRIVATE)

    async def admins(self, workspace: str) -> Sequence[str]:
        theirs = self._workspaces.of(workspace)
        return [theirs.member(user) for user in await theirs.directory.admins()]
