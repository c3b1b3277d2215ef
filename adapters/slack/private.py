"""Shows screens to one person: in place, in their Home tab, ephemerally, or else in their DM."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from adapters.chat import ui
from adapters.chat.markdown import literal, paginate
from adapters.chat.outbound import ContentRefused, WriteFailed
from adapters.slack import blocks, files
from adapters.slack.api import Json, patiently
from adapters.slack.outlet import SlackOutlet
from adapters.slack.workspaces import Workspace
from engine.people import Place
from engine.values import Frozen, new_id

log = logging.getLogger(__name__)

RESPONSE_URL_USES = 5
MOST_HOME_BLOCKS = 100


class Origin(Frozen):
    """Where a turn came from. A modal carries it along, as a submit says none of this."""

    channel: str
    thread: str | None = None
    response_url: str | None = None
    is_moved: bool = False
    """The command was typed in a DM between people, and `channel` is the bot's own instead."""
    screen: Literal["home", "private"] | None = None
    """The screen that a reply may take the place of."""


class PrivateView:
    def __init__(
        self, workspace: Workspace, outlet: SlackOutlet, user: str, origin: Origin
    ) -> None:
        self._workspace, self._outlet, self._user, self._origin = workspace, outlet, user, origin
        self._api = workspace.api
        self._place = workspace.place(origin.channel, origin.thread)
        self._mark = blocks.Mark(is_private=True, thread=origin.thread)
        self._responses_left = RESPONSE_URL_USES if origin.response_url else 0

    async def show(self, screen: ui.Screen, *, replace: bool) -> None:
        screen = await self._without_files(screen)
        if replace and self._origin.screen == "home" and await _works(self._publish(screen)):
            return
        replace = replace and self._origin.screen == "private"
        for number, page in enumerate(paginate(screen, blocks.DIALECT)):
            for way in self._ways(page, replace=replace and number == 0):
                if await _works(way()):
                    break
            else:
                log.warning("A private screen could not be shown in %s", self._workspace.account)
                return

    def _ways(self, page: ui.Screen, *, replace: bool) -> list[Callable[[], Awaitable[None]]]:
        """Best first. Only a response_url reaches a channel that the bot is not in."""
        respond = partial(self._send, page, partial(self._respond, replace=False))
        ephemeral = partial(self._send, page, self._post_ephemeral)
        direct = partial(self._post_directly, page)
        ways: list[Callable[[], Awaitable[None]]]
        if self._place.is_direct and not self._origin.response_url:
            ways = [direct]
        elif self._place.thread:
            ways = [ephemeral, respond, direct]
        else:
            ways = [respond, ephemeral, direct]
        if replace:
            ways.insert(0, partial(self._send, page, partial(self._respond, replace=True)))
        return ways

    async def _send(self, page: ui.Screen, write: Callable[[Json], Awaitable[None]]) -> None:
        try:
            await write(blocks.message(page, mark=self._mark))
        except ContentRefused:
            await write(blocks.message(page, style="plain", mark=self._mark))

    async def _respond(self, message: Json, *, replace: bool) -> None:
        if not (self._origin.response_url and self._responses_left):
            raise WriteFailed("no response_url")
        self._responses_left -= 1
        body = {**message, "replace_original": replace}
        if not replace:
            body["response_type"] = "ephemeral"
        await self._api.network.send(self._origin.response_url, json=body)

    async def _post_ephemeral(self, message: Json) -> None:
        target = {"channel": self._place.channel, "thread_ts": self._place.thread}
        call = partial(self._api.call, "chat.postEphemeral", user=self._user, **target, **message)
        await patiently(call, longest_wait=3 if self._responses_left else 60)

    async def _post_directly(self, page: ui.Screen) -> None:
        place = await self._direct_place()
        mark = blocks.Mark(is_private=True, thread=place.thread)
        await self._outlet.deliver(place, page, key=new_id(), mark=mark)

    async def _direct_place(self) -> Place:
        if self._place.is_direct:
            return self._place
        return self._workspace.place(await self._workspace.directory.direct_channel(self._user))

    async def _publish(self, screen: ui.Screen) -> None:
        shown = blocks.render(screen, style="mrkdwn", mark=self._mark)
        if len(shown) > MOST_HOME_BLOCKS:
            raise ContentRefused("too long for the Home tab")
        view = {"type": "home", "blocks": shown, "private_metadata": self._origin.model_dump_json()}
        await self._api.call_patiently("views.publish", user_id=self._user, view=view)

    async def _without_files(self, screen: ui.Screen) -> ui.Screen:
        """An ephemeral message cannot hold a file, so each goes to the person's DM."""
        shown = [
            await self._share(block) if isinstance(block, ui.File) else block
            for block in screen.blocks
        ]
        return ui.Screen(shown, screen.title)

    async def _share(self, file: ui.File) -> ui.Small:
        try:
            await files.share(self._api, await self._direct_place(), file)
        except WriteFailed as error:
            return ui.Small(
                literal(
                    f"{file.name} could not be sent ({error}). Try again, or ask an admin to "
                    "check that the app has the files:write scope."
                )
            )
        return ui.Small(literal(f"{file.name} is in your direct messages with Council."))


async def _works(attempt: Awaitable[None]) -> bool:
    try:
        await attempt
    except WriteFailed as error:
        log.debug("One way to show a private screen failed: %s", error)
        return False
    return True
