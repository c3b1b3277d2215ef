"""An interaction or a message, as the shared chat code sees it."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import discord

from adapters.chat import outbound
from adapters.chat.inbound import CannotPost, Opened, Upload
from adapters.chat.live.budget import Urgency, budgets_of
from adapters.chat.ui import Form, Screen, notice
from adapters.discord import reading
from adapters.discord.failures import persistently
from adapters.discord.forms import modal
from adapters.discord.outlet import DiscordOutlet
from adapters.discord.places import PLATFORM, channel_id_of, member_account, snowflake_of
from adapters.discord.responder import Responder
from adapters.discord.screens import private_pages
from engine.errors import CouncilError
from engine.people import Person, Place, Standing
from engine.plan import ThreadPost

log = logging.getLogger(__name__)

NOT_INSTALLED = (
    "Council is not a member here, so it cannot answer. Ask it in a direct message, or have an "
    "admin add it to the server."
)
CLOSED_DMS = (
    "Council has a private reply, but your direct messages are closed to it. "
    "Use `/council ask` or `/council help`, which can reply here to you alone."
)


@dataclass(kw_only=True)
class DiscordTurn(ABC):
    client: discord.Client
    outlet: DiscordOutlet
    kind: Literal["command", "click", "submit", "message"]
    event_id: int
    user: discord.User | discord.Member
    place: Place
    uploads: Sequence[Upload]
    permissions: discord.Permissions | None
    """The bot's own, in this channel or thread. None if they are not known."""
    is_foreign: bool = False
    """It happened where the bot is not a member."""
    message_id: str | None = None

    @property
    def trigger(self) -> str:
        return f"{PLATFORM}:{self.event_id}"

    @property
    def person(self) -> Person:
        return Person(
            platform=PLATFORM,
            member=member_account(self.user.id),
            name=self.user.display_name,
            workspace=self.place.workspace,
        )

    @abstractmethod
    async def show(self, screen: Screen, *, replace: bool = True) -> None: ...

    async def open_form(self, form: Form) -> bool:
        return False

    async def standing(self, *, fresh: bool = False, groups: bool = False) -> Standing:
        """Always fresh: every event brings its member's roles."""
        user, application = self.user, self.client.application
        if self.is_foreign or not application:
            return Standing(membership="unchecked")
        operator = application.team.owner_id if application.team else application.owner.id
        if self.place.is_direct:
            return Standing(membership="member", at_operators_home=user.id == operator)
        if not isinstance(user, discord.Member) or not user.guild.owner_id:
            return Standing(membership="unchecked")
        allowed = user.resolved_permissions or user.guild_permissions
        return Standing(
            membership="guest" if user.flags.guest else "member",
            is_admin=(allowed.manage_guild or allowed.administrator) and not user.flags.guest,
            groups=frozenset(str(role.id) for role in user.roles),
            at_operators_home=user.guild.owner_id == operator,
        )

    async def may_post(self) -> bool:
        if self.is_foreign:
            raise CannotPost(NOT_INSTALLED)
        if self.place.is_direct:
            return True
        if self.permissions is None:
            return False
        if missing := [name for name, has in self._needed(self.permissions).items() if not has]:
            raise CannotPost(
                f"Council cannot post here. An admin can give it {' and '.join(missing)} in this "
                "channel's permissions, or you can ask somewhere else."
            )
        # Only its members can write in a private thread, and permissions do not say who they are.
        return not self.place.is_private_thread

    async def open_reply(self, question: Screen, *, title: str, key: str) -> Opened:
        message_id = self.message_id or await self._post_question(question, key)
        try:
            place = await persistently(
                partial(self.outlet.open_thread, self.place, message_id, title)
            )
        except outbound.WriteFailed:
            place = self.place
        return Opened(place, message_id)

    async def read_thread(self) -> Sequence[ThreadPost]:
        if not self.place.thread:
            return ()
        # Without this permission Discord answers with an empty list, not with an error.
        if self.permissions is not None and not self.permissions.read_message_history:
            raise CouncilError(reading.NO_HISTORY)
        return await reading.thread_posts(self.client, self.outlet, self.place, str(self.event_id))

    async def name_of(self, of: Literal["channel", "group", "member"], id_: str) -> str:
        number = snowflake_of(id_)
        if not number.isdecimal():
            return id_
        if of == "member":
            try:
                user = await self.outlet.call(partial(self.client.fetch_user, int(number)))
            except outbound.WriteFailed:
                return id_
            return user.display_name
        if not isinstance(self.user, discord.Member):
            return id_
        find = self.user.guild.get_role if of == "group" else self.user.guild.get_channel
        return found.name if (found := find(int(number))) else id_

    def _needed(self, allowed: discord.Permissions) -> dict[str, bool]:
        needed = {"View Channel": allowed.view_channel}
        if not self.place.thread:
            return needed | {"Send Messages": allowed.send_messages}
        needed["Send Messages in Threads"] = allowed.send_messages_in_threads
        thread = self.client.get_channel(int(self.place.thread))
        if isinstance(thread, discord.Thread) and thread.locked:
            needed["Manage Threads (this thread is locked)"] = allowed.manage_threads
        return needed

    async def _post_question(self, question: Screen, key: str) -> str:
        try:
            return await persistently(partial(self._post, question, key))
        except outbound.PlaceClosed:
            raise CannotPost(
                "Council cannot post here. An admin can give it View Channel and Send Messages; "
                "in a private thread, mention it once to add it."
            ) from None
        except outbound.ContentRefused:
            raise CannotPost(
                "Discord refused to post the question, probably through this server's AutoMod "
                "or link filter. Reword it, or ask in a direct message."
            ) from None
        except outbound.WriteFailed:
            raise CannotPost(
                "Discord is not taking messages just now. Ask again shortly."
            ) from None

    async def _post(self, screen: Screen, key: str) -> str:
        limits = self.outlet.limits(self.place, "post")
        leave = await budgets_of(self.outlet).take(limits, Urgency.FINAL)
        try:
            return await self.outlet.post(self.place, screen, key=key)
        finally:
            leave.done()


@dataclass(kw_only=True)
class InteractionTurn(DiscordTurn):
    responder: Responder

    async def show(self, screen: Screen, *, replace: bool = True) -> None:
        await self.responder.show(private_pages(screen), replace=replace)

    async def open_form(self, form: Form) -> bool:
        return await self.responder.open_modal(modal(form))

    async def open_reply(self, question: Screen, *, title: str, key: str) -> Opened:
        self.responder.hurry()
        return await super().open_reply(question, title=title, key=key)


class MessageTurn(DiscordTurn):
    async def show(self, screen: Screen, *, replace: bool = True) -> None:
        """Only interactions have ephemeral replies, so this is a direct message."""
        try:
            if self.place.is_direct:
                await self.outlet.send_private(channel_id_of(self.place), private_pages(screen))
                return
            try:
                await self.outlet.tell(self.person.member, None, screen)
            except outbound.PlaceClosed:
                await self.say(CLOSED_DMS)
        except outbound.WriteFailed as failure:
            log.warning("Discord did not take a private reply: %s", failure)

    async def say(self, markdown: str) -> None:
        """Reply in the open, with words that reveal nothing."""
        try:
            await self._post(notice(markdown), f"n{self.event_id}")
        except outbound.WriteFailed as failure:
            log.warning("Discord did not take a notice: %s", failure)
