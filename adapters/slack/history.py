"""Reads messages back, and recognises the bot's own by the key that each carries."""

from adapters.slack.api import Json
from adapters.slack.workspaces import Workspace
from engine.people import Place

THREAD_PAGES = 10


def metadata(key: str) -> Json:
    """Anyone in the workspace can read this, so it holds only the key."""
    return {"event_type": "council_message", "event_payload": {"key": key}}


def key_of(message: Json) -> str | None:
    key: str | None = message.get("metadata", {}).get("event_payload", {}).get("key")
    return key


async def messages(workspace: Workspace, place: Place) -> list[Json]:
    """A thread's messages, oldest first, or a channel's latest."""
    return await workspace.api.pages(
        "conversations.replies" if place.thread else "conversations.history",
        "messages",
        most=THREAD_PAGES if place.thread else 1,
        limit=999 if place.thread else 200,
        channel=place.channel,
        ts=place.thread,
        include_all_metadata="true",
    )


async def own_messages(workspace: Workspace, place: Place) -> list[Json]:
    everyones = await messages(workspace, place)
    return [message for message in everyones if message.get("user") == workspace.bot_user]
