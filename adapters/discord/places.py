"""Discord's ids and channels as Council's accounts and places."""

import discord

from engine.people import Place

PLATFORM = "discord"


def member_account(user_id: int | str) -> str:
    return f"{PLATFORM}:user:{user_id}"


def workspace_account(guild_id: int) -> str:
    return f"{PLATFORM}:{guild_id}"


def snowflake_of(account_or_id: str) -> str:
    return account_or_id.rpartition(":")[2]


def place_of(channel: object, channel_id: int, guild_id: int | None) -> Place:
    if guild_id is None:
        return Place(platform=PLATFORM, channel=str(channel_id), is_direct=True)
    workspace = workspace_account(guild_id)
    if not isinstance(channel, discord.Thread):
        return Place(platform=PLATFORM, workspace=workspace, channel=str(channel_id))
    return Place(
        platform=PLATFORM,
        workspace=workspace,
        channel=str(channel.parent_id),
        thread=str(channel_id),
        is_private_thread=channel.is_private(),
    )


def channel_id_of(place: Place) -> str:
    """To Discord's API a thread is a channel of its own."""
    return place.thread or place.channel
