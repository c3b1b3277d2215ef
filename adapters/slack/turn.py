"""One thing that one person did in Slack."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from adapters.chat import ui
from adapters.chat.inbound import CannotPost, Opened
from adapters.chat.outbound import PlaceClosed, WriteFailed
from adapters.slack import forms, history
from adapters.slack.api import Json, patiently
from adapters.slack.directory import Group
from adapters.slack.files import upload_of
from adapters.slack.outlet import SlackOutlet
from adapters.slack.private import Origin, PrivateView
from adapters.slack.typed import as_typed
from adapters.slack.workspaces import SLACK, Workspace, slack_id
from engine.errors import CouncilError
from engine.people import Person, Standing
from engine.plan import ThreadPost

log = logging.getLogger(__name__)

Kind = Literal["command", "click", "submit", "message", "home"]

MOST_THREAD_POSTS = 200
GROUPS_PATIENCE = 1.5  # a modal must open within 3 s
WRITTEN_BY_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")
MOVED = "Council cannot post here, so it is answering in your direct messages with it."
INVITE = "Invite it with /invite @council, or ask it in a direct message."


class SlackTurn:
    def __init__(
        self,
        workspace: Workspace,
        outlet: SlackOutlet,
        origin: Origin,
        *,
        kind: Kind,
        user: str,
        name: str,
        event_id: str,
        trigger_id: str | None = None,
        message_id: str | None = None,
        files: Sequence[Json] = (),
    ) -> None:
        self.kind, self.outlet, self.message_id = kind, outlet, message_id
        self.trigger = f"{SLACK}:{event_id}"
        self.place = workspace.place(origin.channel, origin.thread)
        self.uploads = [upload_of(file, workspace.api) for file in files]
        profile = workspace.directory.known(user)
        self.person = Person(
            platform=SLACK,
            member=workspace.member(user),
            name=profile.name if profile else name,
            workspace=workspace.account,
        )
        self._workspace, self._user, self._origin = workspace, user, origin
        self._trigger_id = trigger_id
        self._view = PrivateView(workspace, outlet, user, origin)

    async def standing(self, *, fresh: bool = False, groups: bool = False) -> Standing:
        return await self._workspace.standing(self._user, fresh=fresh, groups=groups)

    async def show(self, screen: ui.Screen, *, replace: bool = True) -> None:
        await self._view.show(screen, replace=replace)

    async def open_form(self, form: ui.Form) -> bool:
        trigger_id, self._trigger_id = self._trigger_id, None
        if not trigger_id:
            return False
        try:
            view = forms.modal(form, self._origin.model_dump_json(), await self._groups_for(form))
            await self._workspace.api.call("views.open", trigger_id=trigger_id, view=view)
        except WriteFailed as error:
            log.warning("A form did not open: %s", error)
            return False
        return True

    async def _groups_for(self, form: ui.Form) -> dict[str, Group]:
        if any(isinstance(field, ui.PickField) and field.of == "group" for field in form.fields):
            with suppress(WriteFailed, TimeoutError):
                async with asyncio.timeout(GROUPS_PATIENCE):
                    return await self._workspace.directory.groups()
        return {}

    async def may_post(self) -> bool:
        is_open = self.place.channel in self._workspace.open_channels and not self.place.thread
        return self.kind == "message" or self.place.is_direct or is_open

    async def open_reply(self, question: ui.Screen, *, title: str, key: str) -> Opened:
        try:
            message_id = self.message_id or await self._post_joining(question, key)
        except PlaceClosed as error:
            raise CannotPost(_why_closed(str(error))) from None
        except WriteFailed as error:
            raise CannotPost(f"Slack did not take the question ({error}). Try again.") from None
        if self._origin.is_moved:
            await self.show(ui.notice(MOVED), replace=False)
        return Opened(await self.outlet.open_thread(self.place, message_id, title), message_id)

    async def _post_joining(self, question: ui.Screen, key: str) -> str:
        try:
            return await self.outlet.deliver(self.place, question, key=key)
        except PlaceClosed as error:
            if str(error) != "not_in_channel":
                raise
        try:
            await self._workspace.api.call_patiently(
                "conversations.join", channel=self.place.channel
            )
        except WriteFailed:
            raise PlaceClosed("not_in_channel") from None
        return await self.outlet.deliver(self.place, question, key=key)

    async def read_thread(self) -> Sequence[ThreadPost]:
        if not self.place.thread:
            return []
        try:
            messages = await patiently(
                lambda: history.messages(self._workspace, self.place), longest_wait=5
            )
        except PlaceClosed as error:
            raise CouncilError(
                f"Council may not read this thread ({error}). Ask an admin to check that the app "
                "has the history scopes, or paste the text into a new question."
            ) from None
        except WriteFailed as error:
            raise CouncilError(
                f"Slack would not show this thread just now ({error}). Try again in a minute."
            ) from None
        earlier = [message for message in messages if self._is_context(message)]
        earlier = earlier[-MOST_THREAD_POSTS:]
        users = {message["user"] for message in earlier if "user" in message}
        names = {user: await self._workspace.directory.name(user) for user in users}
        return [
            ThreadPost(
                author=names.get(message.get("user")) or message.get("username", "an app"),
                text=as_typed(_text_of(message), self._workspace),
                files=tuple(file["name"] for file in message.get("files", ()) if file.get("name")),
            )
            for message in earlier
        ]

    def _is_context(self, message: Json) -> bool:
        return (
            message.get("user") != self._workspace.bot_user
            and message.get("subtype") in (*WRITTEN_BY_PEOPLE, "bot_message")
            and (not self.message_id or message["ts"] < self.message_id)
            and bool(_text_of(message) or message.get("files"))
        )

    async def name_of(self, of: Literal["channel", "group", "member"], id_: str) -> str:
        directory = self._workspace.directory
        try:
            if of == "member":
                return (await directory.profile(slack_id(id_))).name
            if of == "group":
                group = (await directory.groups()).get(id_)
                return group.name if group else id_
            found = await self._workspace.api.call("conversations.info", channel=id_)
        except WriteFailed:
            return id_
        return str(found["channel"].get("name", id_))


def _text_of(message: Json) -> str:
    """Alerts from other apps often keep their words in attachments."""
    attached = (a.get("text") or a.get("fallback") for a in message.get("attachments", ()))
    return "\n".join(filter(None, (message.get("text"), *attached)))


def _why_closed(code: str) -> str:
    if code in ("not_in_channel", "channel_not_found"):
        return f"Council is not in this conversation, so it cannot post here. {INVITE}"
    if code == "is_archived":
        return "This channel is archived, so Council cannot post here. Ask in another."
    return (
        f"Slack does not let Council post here ({code}). Ask in another channel or in a direct "
        "message, or have an admin check the channel's posting permissions."
    )
