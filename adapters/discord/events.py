"""Works out what a gateway event means, and hands it to the shared chat code."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal

import discord

from adapters.chat.inbound import Front
from adapters.chat.outbound import WriteFailed
from adapters.chat.repeats import Repeats
from adapters.chat.ui import notice
from adapters.discord import commands, reading
from adapters.discord.forms import submitted_values
from adapters.discord.outlet import DiscordOutlet
from adapters.discord.places import place_of
from adapters.discord.responder import WAIT_FOR_A_FORM, WAIT_FOR_A_SCREEN, Responder
from adapters.discord.screens import action_of
from adapters.discord.turns import InteractionTurn, MessageTurn

KINDS: dict[discord.InteractionType, Literal["command", "click", "submit"]] = {
    discord.InteractionType.application_command: "command",
    discord.InteractionType.component: "click",
    discord.InteractionType.modal_submit: "submit",
}
HAS_THREAD = 1 << 5
HIDDEN_TEXT = (
    "Discord hid that message from Council. Mention the bot itself rather than its role, keep "
    "the ping on when you reply, or use `/council ask`."
)
ONLY_THIS_MESSAGE = (
    "Council reads only that message. For the rest of the thread, the operator has to switch on "
    "Message Content Intent."
)


class Events:
    def __init__(self, client: discord.Client, outlet: DiscordOutlet, front: Front) -> None:
        self._client, self._outlet, self._front = client, outlet, front
        # Two turns for one interaction would race for its one response.
        self._is_repeat = Repeats().is_repeat

    async def interaction(self, interaction: discord.Interaction[Any]) -> None:
        kind = KINDS.get(interaction.type)
        if not kind or not interaction.channel_id or self._is_repeat(interaction.id):
            return
        data: Mapping[str, Any] = interaction.data or {}
        patience = WAIT_FOR_A_SCREEN if kind == "submit" else WAIT_FOR_A_FORM
        async with Responder(interaction, patience) as responder:
            attachments = data.get("resolved", {}).get("attachments", {}).values()
            turn = InteractionTurn(
                client=self._client,
                outlet=self._outlet,
                responder=responder,
                kind=kind,
                event_id=interaction.id,
                user=interaction.user,
                place=place_of(interaction.channel, interaction.channel_id, interaction.guild_id),
                uploads=[reading.upload_of(self._client, file) for file in attachments],
                permissions=interaction.app_permissions,
                is_foreign=_is_foreign(interaction),
            )
            if kind == "command" and data["type"] == commands.MESSAGE_COMMAND:
                await self._ask_about(turn, data["resolved"]["messages"][data["target_id"]])
            elif kind == "command":
                await self._slash_command(turn, data)
            elif kind == "submit":
                await self._front.action(turn, data["custom_id"], submitted_values(data))
            else:
                choice = {"choice": data["values"][0]} if data.get("values") else {}
                await self._front.action(turn, action_of(data["custom_id"]), choice)

    async def message(self, message: discord.Message) -> None:
        if message.author.bot or message.is_system():
            return
        replied_to = message.reference and message.reference.resolved
        is_reply = isinstance(replied_to, discord.Message) and self._is_me(replied_to.author)
        my_role = message.guild and message.guild.self_role
        is_mention = any(map(self._is_me, message.mentions)) or my_role in message.role_mentions
        # Before its server has been described, only the message's channel knows of it.
        guild_id = message.guild.id if message.guild else getattr(message.channel, "guild_id", None)
        if (guild_id and not is_mention and not is_reply) or self._is_repeat(message.id):
            return
        # Whose rules apply depends on the parent, so a thread must not pass for a channel.
        channel = await self._channel(message.channel.id) if guild_id else message.channel
        turn = MessageTurn(
            client=self._client,
            outlet=self._outlet,
            kind="message",
            event_id=message.id,
            message_id=str(message.id),
            user=message.author,
            place=place_of(channel, message.channel.id, guild_id),
            uploads=[reading.upload_of(self._client, a.to_dict()) for a in message.attachments],
            permissions=_own_permissions(channel),
            is_foreign=channel is None,
        )
        if guild_id and not (message.content or message.attachments or message.stickers):
            await turn.say(HIDDEN_TEXT)
        else:
            await self._front.message(turn, self._words(message), is_reply=is_reply)

    async def deleted(self, channel_id: int, guild_id: int | None, ids: Iterable[int]) -> None:
        channel = await self._channel(channel_id) if guild_id else None
        for message_id in ids:
            await self._front.message_deleted(
                place_of(channel, channel_id, guild_id), str(message_id)
            )

    async def _slash_command(self, turn: InteractionTurn, data: Mapping[str, Any]) -> None:
        verb, values = commands.verb_and_values(data)
        if verb == "ask" and values.get("question"):
            turn.responder.hurry()
        await self._front.command(turn, verb, values)

    async def _ask_about(self, turn: InteractionTurn, target: Mapping[str, Any]) -> None:
        """Discord shows a command's target even without the content intent, but not its thread."""
        values = {"question": reading.readable_text(target)}
        turn.uploads = [reading.upload_of(self._client, file) for file in target["attachments"]]
        if target.get("flags", 0) & HAS_THREAD and not turn.place.thread:
            turn.place = turn.place.model_copy(update={"thread": target["id"]})
        if turn.place.thread and not self._client.intents.message_content:
            values["thread"] = "false"
            await turn.show(notice(ONLY_THIS_MESSAGE))
        await self._front.command(turn, "ask", values)

    def _words(self, message: discord.Message) -> str:
        assert self._client.user
        mine = [f"<@!?{self._client.user.id}>"]
        if message.guild and message.guild.self_role:
            mine.append(message.guild.self_role.mention)
        text = re.sub(f"(?:{'|'.join(mine)}) ?", "", message.content)
        text = "\n".join([text, *(forwarded.content for forwarded in message.message_snapshots)])
        names = {str(user.id): user.display_name for user in message.mentions}
        return reading.with_names(text, names).strip()

    async def _channel(self, channel_id: int) -> object:
        try:
            return self._client.get_channel(channel_id) or await self._outlet.call(
                partial(self._client.fetch_channel, channel_id)
            )
        except WriteFailed:
            return None

    def _is_me(self, user: discord.abc.Snowflake) -> bool:
        return bool(self._client.user and user.id == self._client.user.id)


def _is_foreign(interaction: discord.Interaction[Any]) -> bool:
    if interaction.guild_id:
        return interaction.is_user_integration() and not interaction.is_guild_integration()
    return interaction.context.private_channel


def _own_permissions(channel: object) -> discord.Permissions | None:
    if isinstance(channel, discord.Thread) and channel.parent:
        return channel.permissions_for(channel.guild.me)
    if isinstance(channel, discord.abc.GuildChannel):
        return channel.permissions_for(channel.guild.me)
    return None
