"""What the shared chat code needs from a platform to write public messages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from adapters.chat.ui import Screen
from engine.people import Person, Place

Write = Literal["post", "edit", "delete", "stream start", "stream append", "stream stop"]


class WriteFailed(Exception):
    """Its message is the platform's error code, never the text that was being written."""


class RateLimited(WriteFailed):
    def __init__(self, seconds: float) -> None:
        super().__init__("rate limited")
        self.seconds = seconds


class Uncertain(WriteFailed):
    """A 5xx, a timeout or a lost connection: the write may or may not have happened."""


class MessageGone(WriteFailed):
    """The message was deleted, or can no longer be edited."""


class PlaceClosed(WriteFailed):
    """The channel or thread is gone, locked or forbidden."""


class ContentRefused(WriteFailed):
    """Too long, too many blocks, or stopped by a filter."""


class StreamClosed(WriteFailed):
    """The stream has ended or could not start. Ordinary edits still work."""


class StreamStoppedByUser(StreamClosed):
    pass


@dataclass(frozen=True)
class Limit:
    """At most `calls` in any `seconds`, shared by all writes that name the same `bucket`."""

    bucket: str
    calls: int
    seconds: float


class Dialect(Protocol):
    """A platform's Markdown and its message size."""

    def prepare(self, markdown: str) -> str:
        """Make standard Markdown inert and readable here."""

    def fits(self, prepared: str) -> bool:
        """Whether one message holds this, with room left for a footer and buttons."""

    def settled(self, markdown: str) -> str:
        """The start of unfinished text whose prepared form more text can only extend."""


class Streams(Protocol):
    """Native, append-only streaming of prepared text."""

    @property
    def lifetime(self) -> float:
        """Seconds after which a stream should be ended and a new one begun."""

    async def start(self, place: Place, reader: Person, text: str, *, key: str) -> str: ...

    async def find_unfinished(self, place: Place, key: str, known: Collection[str]) -> str | None:
        """The stream that an unconfirmed start made, if any; never one of `known`."""

    async def append(self, place: Place, message_id: str, text: str) -> None: ...

    async def stop(self, place: Place, message_id: str, text: str, footer: Screen | None) -> None:
        """Append `text`, end the stream, and put the footer under it."""


class Outlet(Protocol):
    """Each write is one attempt that raises a WriteFailed; the caller paces and retries.

    Cancelling a write never cancels the platform's request.
    """

    @property
    def dialect(self) -> Dialect: ...

    @property
    def streams(self) -> Streams | None: ...

    def limits(self, place: Place, write: Write) -> Sequence[Limit]: ...

    async def post(self, place: Place, screen: Screen, *, key: str, plain: bool = False) -> str:
        """Return the message's id. `key` (at most 25 characters) lets `find` recognise it, and
        `plain` asks for the simplest form of message, after a richer one was refused."""

    async def find(self, place: Place, key: str) -> str | None:
        """The message that an uncertain post or stream start with this key made, if any."""

    async def edit(
        self, place: Place, message_id: str, screen: Screen, *, key: str, plain: bool = False
    ) -> None: ...

    async def delete(self, place: Place, message_id: str) -> None: ...

    async def open_thread(self, place: Place, message_id: str, title: str) -> Place:
        """The message's thread, made if need be; `place` itself where none is allowed."""

    async def untitle_thread(self, place: Place) -> None:
        """Take back the title that `open_thread` gave, since it quotes a question."""

    async def tell(self, member: str, workspace: str | None, screen: Screen) -> None:
        """Send a member a direct message."""

    async def admins(self, workspace: str) -> Sequence[str]:
        """The accounts of the admins that the platform will name."""
