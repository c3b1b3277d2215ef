"""Turns what Slack sends into calls on the shared chat code."""

import logging
import traceback
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from adapters.chat.inbound import Front
from adapters.chat.outbound import WriteFailed
from adapters.slack import forms
from adapters.slack.api import Json
from adapters.slack.blocks import Mark
from adapters.slack.manifest import CHANNEL_CLOSED, CHANNEL_DELETED
from adapters.slack.outlet import SlackOutlet
from adapters.slack.private import Origin
from adapters.slack.turn import WRITTEN_BY_PEOPLE, SlackTurn
from adapters.slack.typed import as_typed
from adapters.slack.workspaces import Workspace, Workspaces

log = logging.getLogger(__name__)


class Listeners:
    def __init__(self, front: Front, workspaces: Workspaces, outlet: SlackOutlet) -> None:
        self._front, self._workspaces, self._outlet = front, workspaces, outlet

    async def handle(self, team: str | None, body: Json) -> None:
        if not (workspace := self._workspaces.get(team)):
            return
        try:
            if "event" in body:
                await self._event(workspace, body["event"], body)
            else:
                await self._interaction(workspace, body)
        except Exception as error:
            # The exception's own message could quote the payload.
            where = "".join(traceback.format_tb(error.__traceback__))
            log.error("A payload from Slack raised %s\n%s", type(error).__name__, where)

    def _turn(self, workspace: Workspace, origin: Origin, **details: Any) -> SlackTurn:
        return SlackTurn(workspace, self._outlet, origin, **details)

    def _interaction(self, workspace: Workspace, body: Json) -> Awaitable[None]:
        if "command" in body:
            return self._command(workspace, body)
        if body["type"] == "view_submission":
            return self._submit(workspace, body)
        return self._click(workspace, body)

    async def _command(self, workspace: Workspace, body: Json) -> None:
        user = body["user_id"]
        channel = await _reachable(workspace, body["channel_id"], user)
        is_moved = channel != body["channel_id"]
        turn = self._turn(
            workspace,
            Origin(channel=channel, response_url=body["response_url"], is_moved=is_moved),
            kind="command",
            user=user,
            name=body.get("user_name", ""),
            event_id=body["trigger_id"],
            trigger_id=body["trigger_id"],
        )
        await self._front.typed_command(turn, as_typed(body.get("text", ""), workspace))

    async def _click(self, workspace: Workspace, body: Json) -> None:
        [control] = body["actions"]
        if control["type"] == "static_select":
            action, values = control["action_id"], {"choice": control["selected_option"]["value"]}
        elif "value" in control:
            action, values = control["value"], {}
        else:
            return  # a link
        turn = self._turn(
            workspace,
            await _origin_of_click(workspace, body, Mark.read(control["block_id"])),
            kind="click",
            trigger_id=body["trigger_id"],
            **_who(body),
        )
        await self._front.action(turn, action, values)

    async def _submit(self, workspace: Workspace, body: Json) -> None:
        view = body["view"]
        values, files = forms.submitted(view, workspace)
        origin = Origin.model_validate_json(view["private_metadata"])
        turn = self._turn(workspace, origin, kind="submit", files=files, **_who(body))
        await self._front.action(turn, view["callback_id"], values)

    async def _event(self, workspace: Workspace, event: Json, body: Json) -> None:
        match event["type"]:
            case "message" | "app_mention":
                await self._message(workspace, event)
            case "app_home_opened" | "agent_session_stopped":
                await self._visit(workspace, event, body["event_id"])
            case "user_change":
                workspace.directory.forget(event["user"]["id"])
            case "subteam_members_changed":
                workspace.directory.forget_groups()
            case "app_uninstalled":
                await self._uninstall(workspace, body["event_time"])
            case "tokens_revoked" if workspace.bot_user in event["tokens"].get("bot", ()):
                await self._uninstall(workspace, body["event_time"])
            case deleted if deleted in CHANNEL_DELETED:
                await self._front.place_deleted(workspace.place(event["channel"]))
            case closed if closed in CHANNEL_CLOSED:
                workspace.open_channels.discard(event["channel"])

    async def _message(self, workspace: Workspace, event: Json) -> None:
        channel, text = event["channel"], event.get("text") or ""
        if deleted := _deleted(event):
            place = workspace.place(channel, _thread_of(deleted))
            await self._front.message_deleted(place, deleted["ts"])
            return
        is_direct = event.get("channel_type") == "im"
        # A mention also comes as a plain message, which is dropped along with all other chatter.
        is_for_us = is_direct or event["type"] == "app_mention"
        if not (is_for_us and _is_fresh_and_human(event, workspace)):
            return
        if is_direct:
            workspace.directory.note_direct_channel(event["user"], channel)
        turn = self._turn(
            workspace,
            Origin(channel=channel, thread=event.get("thread_ts")),
            kind="message",
            user=event["user"],
            name=await workspace.directory.name(event["user"]),
            event_id=f"{channel}:{event['ts']}",
            message_id=event["ts"],
            files=event.get("files", ()),
        )
        await self._front.message(turn, as_typed(text, workspace))

    async def _visit(self, workspace: Workspace, event: Json, event_id: str) -> None:
        details = {"user": event["user"], "name": "", "event_id": event_id}
        if event["type"] == "agent_session_stopped":
            origin = Origin(channel=event["channel"], thread=event["thread_ts"])
            turn = self._turn(workspace, origin, kind="click", **details)
            await self._front.stop_here(turn)
            self._outlet.sessions.report(workspace, turn.place, stopped=True)
            return
        workspace.directory.note_direct_channel(event["user"], event["channel"])
        if event.get("tab") == "home":
            origin = Origin(channel=event["channel"], screen="home")
            await self._front.home(self._turn(workspace, origin, kind="home", **details))

    async def _uninstall(self, workspace: Workspace, when: int) -> None:
        if when < int(workspace.since):  # it was delivered late, and the app is back
            return
        try:
            await self._workspaces.remove(workspace)
        finally:
            await self._front.uninstalled(workspace.account)


def _who(body: Json) -> Json:
    user = body["user"]
    return {"user": user["id"], "name": user.get("username", ""), "event_id": body["trigger_id"]}


async def _reachable(workspace: Workspace, channel: str, user: str) -> str:
    """A command also works in DMs between people, where the bot cannot post. It has its own."""
    if channel.startswith("D"):
        with suppress(WriteFailed):
            return await workspace.directory.direct_channel(user)
    return channel


async def _origin_of_click(workspace: Workspace, body: Json, mark: Mark) -> Origin:
    if body["container"]["type"] == "view":
        return Origin.model_validate_json(body["view"]["private_metadata"])
    channel, is_ephemeral = body["channel"]["id"], body["container"].get("is_ephemeral")
    if is_ephemeral:
        channel = await _reachable(workspace, channel, body["user"]["id"])
    return Origin(
        channel=channel,
        thread=mark.thread or _thread_of(body.get("message", {})),
        response_url=body.get("response_url"),
        screen="private" if is_ephemeral or mark.is_private else None,
    )


def _thread_of(message: Json) -> str | None:
    """A message that has replies names itself as its thread, but stands in the channel."""
    return None if message.get("thread_ts") == message.get("ts") else message.get("thread_ts")


def _deleted(event: Json) -> Json | None:
    if event.get("subtype") == "message_deleted":
        return {**event.get("previous_message", {}), "ts": event["deleted_ts"]}
    changed: Json = event.get("message", {})
    # A message that has replies is not removed but replaced.
    return changed if changed.get("subtype") == "tombstone" else None


def _is_fresh_and_human(event: Json, workspace: Workspace) -> bool:
    return (
        event.get("subtype") in WRITTEN_BY_PEOPLE
        and event.get("user") not in (None, workspace.bot_user, "USLACKBOT")
        and not (event.get("bot_id") or event.get("edited"))
    )
