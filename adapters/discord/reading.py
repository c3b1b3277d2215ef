"""What people wrote and attached, as plain text and uploads."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import discord

from adapters.chat.inbound import Upload
from adapters.chat.outbound import MessageGone, PlaceClosed, WriteFailed
from adapters.discord.components import text_of
from adapters.discord.failures import REQUEST_ERRORS
from adapters.discord.outlet import HISTORY_PAGE, DiscordOutlet
from engine.errors import CouncilError
from engine.people import Place
from engine.plan import ThreadPost

MOST_POSTS = 200
MOST_PAGES = 5  # Discord allows about five reads of one channel in a row
WRITTEN_BY_HAND = (0, 19)  # ordinary messages and replies; the rest are notices
USER_MENTION = re.compile(r"<@!?(\d+)>")

NO_CONTENT_INTENT = (
    "Discord hides this thread's messages from Council. The operator can switch on Message "
    "Content Intent on the app's Bot page in the developer portal, and restart Council. "
    "Until then, paste what matters into the question."
)
NO_HISTORY = (
    "Council may not read this thread. An admin can give it the Read Message History "
    "permission here. Until then, paste what matters into the question."
)


def with_names(text: str, names: Mapping[str, str]) -> str:
    """A model can do nothing with `<@123>`."""
    return USER_MENTION.sub(lambda at: f"@{names[at[1]]}" if at[1] in names else at[0], text)


def readable_text(message: Mapping[str, Any]) -> str:
    names = {user["id"]: _name_of(user) for user in message.get("mentions", ())}
    forwarded = [text_of(copy["message"]) for copy in message.get("message_snapshots", ())]
    return with_names("\n".join([text_of(message), *forwarded]), names).strip()


def _name_of(user: Mapping[str, Any]) -> str:
    return str(user.get("global_name") or user["username"])


def upload_of(client: discord.Client, attachment: Mapping[str, Any]) -> Upload:
    name = attachment["filename"]

    async def read() -> bytes:
        try:
            return await client.http.get_from_cdn(attachment["url"])
        except REQUEST_ERRORS:
            raise CouncilError(f"Discord did not hand over {name}. Attach it again.") from None

    return Upload(name, attachment["size"], attachment.get("content_type") or "", read)


async def thread_posts(
    client: discord.Client, outlet: DiscordOutlet, place: Place, before: str
) -> Sequence[ThreadPost]:
    assert place.thread
    try:
        replies = await _replies(outlet, place.thread, before)
        starter = await _starter(client, outlet, place)
    except PlaceClosed:
        raise CouncilError(NO_HISTORY) from None
    except WriteFailed:
        raise CouncilError("Discord did not hand over this thread. Ask again shortly.") from None
    first = [starter] if starter and starter["id"] != before and _counts(outlet, starter) else []
    replies = [message for message in replies if message["id"] != place.thread]
    messages = first + replies[: MOST_POSTS - len(first)][::-1]
    if not client.intents.message_content and any(map(_is_hidden, messages)):
        raise CouncilError(NO_CONTENT_INTENT)
    return [post for post in map(_post_of, messages) if post.text or post.files]


def _post_of(message: Any) -> ThreadPost:
    files = tuple(file["filename"] for file in message.get("attachments", ()))
    return ThreadPost(author=_name_of(message["author"]), text=readable_text(message), files=files)


def _counts(outlet: DiscordOutlet, message: Any) -> bool:
    return message["type"] in WRITTEN_BY_HAND and not outlet.is_own(message)


def _is_hidden(message: Any) -> bool:
    return not (readable_text(message) or message.get("sticker_items"))


async def _replies(outlet: DiscordOutlet, thread: str, before: str) -> list[Any]:
    replies: list[Any] = []
    for _ in range(MOST_PAGES):
        page = await outlet.history(thread, before)
        replies += (message for message in page if _counts(outlet, message))
        if len(page) < HISTORY_PAGE or len(replies) >= MOST_POSTS:
            break
        before = page[-1]["id"]
    return replies


async def _starter(client: discord.Client, outlet: DiscordOutlet, place: Place) -> Any:
    """It has the thread's id. A forum post holds its own; any other is in the parent channel."""
    thread = place.thread
    assert thread
    is_post = isinstance(client.get_channel(int(place.channel)), discord.ForumChannel)
    try:
        return await outlet.call(
            lambda: client.http.get_message(thread if is_post else place.channel, thread)
        )
    except MessageGone:
        return None
