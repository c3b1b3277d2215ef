"""What a platform hands to the shared chat code when somebody does something."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from adapters.chat.outbound import Outlet
from adapters.chat.ui import Form, Screen
from engine.errors import CouncilError
from engine.people import Person, Place, Standing
from engine.plan import ThreadPost

Values = Mapping[str, str | list[str]]
"""A command's options, a form's fields or a select's choice. Booleans are "true" or "false"."""


class CannotPost(CouncilError):
    """The bot may not post here. The message says how to fix that."""


@dataclass(frozen=True)
class Upload:
    name: str
    size: int
    media_type: str
    read: Callable[[], Awaitable[bytes]]
    """Raises CouncilError, naming the cause, when the download is not the file."""


@dataclass(frozen=True)
class Opened:
    place: Place
    """Where the answer goes."""
    message_id: str
    """The message that holds the question."""


class Turn(Protocol):
    """One command, click, submit or message. The platform acknowledges it in time by itself."""

    @property
    def kind(self) -> Literal["command", "click", "submit", "message", "home"]: ...

    @property
    def trigger(self) -> str:
        """The same for every delivery of one event, and unique across platforms."""

    @property
    def person(self) -> Person: ...

    @property
    def place(self) -> Place:
        """Where it happened; for a submit, where the form was opened."""

    @property
    def message_id(self) -> str | None:
        """The member's own message, for a mention, reply or DM."""

    @property
    def uploads(self) -> Sequence[Upload]: ...

    @property
    def outlet(self) -> Outlet: ...

    async def standing(self, *, fresh: bool = False, groups: bool = False) -> Standing:
        """Never raises: a failed check is `unchecked`. `fresh` skips any cache, and `groups`
        asks for user groups where those cost another call."""

    async def show(self, screen: Screen, *, replace: bool = True) -> None:
        """Show it to this person alone, whole, over several messages if need be.

        With `replace`, it takes the place of the private screen that the click or form came
        from. A public message is never replaced. May be called more than once.
        """

    async def open_form(self, form: Form) -> bool:
        """False where this turn cannot open one: after a submit, a message or a deferral."""

    async def may_post(self) -> bool:
        """True if the bot is known to be able to answer here, False if only trying will tell.

        Raises CannotPost if it is known that it cannot.
        """

    async def open_reply(self, question: Screen, *, title: str, key: str) -> Opened:
        """Post the question, unless it is the member's own message, and open its thread.

        Inside a thread, or where none is allowed, the answer goes in place. `key` is as in
        `Outlet.post`. Raises CannotPost.
        """

    async def read_thread(self) -> Sequence[ThreadPost]:
        """What others than this bot wrote in the thread before now, oldest first, its starter
        included; at most the newest 200. Raises CouncilError, with the fix, if it cannot."""

    async def name_of(self, of: Literal["channel", "group", "member"], id_: str) -> str:
        """A display name for something that a PickField submitted; the id if it is unknown."""


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    type: Literal["text", "integer", "boolean", "file"] = "text"


@dataclass(frozen=True)
class CommandSpec:
    """A verb after `/council`. All parameters are optional; the first takes free text."""

    name: str
    summary: str
    parameters: Sequence[Parameter] = ()


class Front(Protocol):
    """The shared chat code. Its methods answer through the turn, and never raise."""

    @property
    def commands(self) -> Sequence[CommandSpec]: ...

    async def command(self, turn: Turn, name: str, values: Values) -> None: ...

    async def typed_command(self, turn: Turn, text: str) -> None:
        """Everything after `/council`, on a platform that does not parse it."""

    async def action(self, turn: Turn, action: str, values: Values) -> None:
        """A click, a choice or a submit."""

    async def message(self, turn: Turn, text: str, *, is_reply: bool = False) -> None:
        """A DM, a mention (without the mention itself) or a reply to the bot."""

    async def home(self, turn: Turn) -> None: ...

    async def stop_here(self, turn: Turn) -> None:
        """The platform's own stop control was used in the turn's thread."""

    async def message_deleted(self, place: Place, message_id: str) -> None: ...

    async def place_deleted(self, place: Place) -> None:
        """A channel or thread is gone, of whose messages the platform says nothing more."""

    async def installed(self, workspace: str, app: str = "") -> None:
        """`app` is kept for `Platform.was_removed`."""

    async def uninstalled(self, workspace: str) -> None:
        """Only for a real removal, never for an outage."""


@dataclass(frozen=True)
class Finding:
    """One line of `council doctor`."""

    subject: str
    ok: bool
    detail: str = ""
    """What was seen; for a fault, also the fix."""
    is_skipped: bool = False


class Platform(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def outlet(self) -> Outlet: ...

    @property
    def is_connected(self) -> bool: ...

    async def start(self, front: Front) -> None:
        """Return once connected. Raises CouncilError, with the fix, for a rejected token."""

    async def was_removed(self, workspace: str, app: str) -> bool:
        """True only if the platform confirms it; never in an outage, or when in doubt."""

    async def close(self) -> None: ...
