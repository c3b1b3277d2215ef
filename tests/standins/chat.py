"""How tests use a chat stand-in, so that one scenario runs on Slack and on Discord.

Every act waits for the bot's acknowledgement and no longer. Tests then wait for what they
expect with `sees`, `sees_form` or `until`, which wake on changes and never poll.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

PATIENCE = 15


@dataclass(eq=False)
class Seen:
    """A message as people see it. The stand-in updates it in place."""

    id: str
    channel: str
    thread: str | None = None
    from_bot: bool = True
    only_for: str | None = None  # a person's name: ephemeral, their DM, or their Home tab
    text: str = ""  # all visible text but button labels, as the platform was sent it
    buttons: dict = field(default_factory=dict)  # label -> action; "Edit", "Edit#2" for repeats
    links: dict = field(default_factory=dict)  # label -> url
    choices: dict = field(default_factory=dict)  # option label -> (action, value)
    files: dict = field(default_factory=dict)  # name -> bytes
    deleted: bool = False
    streamed: bool = False
    versions: list = field(default_factory=list)  # (time.time(), text) after every write
    raw: dict = field(default_factory=dict)


@dataclass(eq=False)
class SeenForm:
    title: str
    text: str  # intro, labels, hints and initial values
    fields: dict  # label -> the platform's own description of the field
    raw: dict = field(default_factory=dict)


class ChatStandIn(ABC):
    """Workspace "home" is the operator's own; "away" is another that has the bot.

    Both start with a channel "general" that the bot is in.
    """

    name: str  # "slack" or "discord"

    def __init__(self):
        self.messages: list[Seen] = []  # oldest first, deleted ones included
        self.requests: list[dict] = []  # {"at", "name", "body", "status"} for each API call
        self.violations: list[str] = []  # what the real service would refuse, or a live ping
        self.ack_seconds: list[float] = []
        self._changed = asyncio.Event()

    @abstractmethod
    async def start(self): ...

    @abstractmethod
    async def close(self): ...

    @property
    @abstractmethod
    def env(self) -> dict[str, str]:
        """The settings that point the bot here."""

    @abstractmethod
    async def connected(self):
        """Wait until a bot is connected and can take commands."""

    @abstractmethod
    def person(self, name, *, workspace="home", admin=False, guest=False, groups=()) -> "Member":
        """Add a person, or change one and return the same object."""

    @abstractmethod
    async def channel(self, name, *, workspace="home", bot_may_post=True) -> str:
        """Add a channel, or find it, and return its id."""

    @abstractmethod
    def group(self, name, *, workspace="home") -> str:
        """The id of a role or user group."""

    @abstractmethod
    def fail(self, write, *, status, times=1, after=0, applied=False, retry_after=0.05):
        """Answer the next `times` calls of a kind (an outbound.Write), after `after` good ones,
        with an HTTP error. With `applied` the write takes effect all the same."""

    @abstractmethod
    async def redeliver(self):
        """Send the last event again, as the platform does."""

    @abstractmethod
    async def drop_connection(self): ...

    @abstractmethod
    async def uninstall(self, workspace="home"): ...

    def touch(self, message: Seen | None = None):
        """Stand-ins call this after every change."""
        if message:
            message.versions.append((time.time(), message.text))
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, probe, what="the condition"):
        try:
            async with asyncio.timeout(PATIENCE):
                while not (found := probe()):
                    await self._changed.wait()
                return found
        except TimeoutError:
            shown = "\n".join(
                f"- {m.only_for or 'public'}: {m.text[:400]!r} {list(m.buttons)}"
                for m in self.messages[-12:]
                if not m.deleted
            )
            raise AssertionError(f"never saw {what}\n{shown}\n{self.violations}") from None

    def public(self, thread=None) -> list[Seen]:
        """The bot's standing public messages, everywhere or in one thread."""
        return [
            m
            for m in self.messages
            if m.from_bot and not m.deleted and not m.only_for and thread in (None, m.thread)
        ]


class Member(ABC):
    chat: ChatStandIn
    name: str
    account: str  # as in engine.people
    workspace_account: str
    form: SeenForm | None = None  # the open one

    @abstractmethod
    async def command(self, verb, text="", *, channel=None, files=None, **options):
        """`/council verb text`. Options become `--name value` on Slack. `channel="dm"` is a DM."""

    @abstractmethod
    async def say(self, text, *, channel=None, thread=None, mention=False, files=None) -> Seen:
        """Post a message. `files` maps names to bytes. `thread` is a Seen.thread, or the id of
        a message whose thread this starts."""

    @abstractmethod
    async def dm(self, text, *, files=None) -> Seen: ...

    @abstractmethod
    async def delete(self, message: Seen): ...

    @abstractmethod
    async def act(self, action, message: Seen, *, choice=None):
        """Send a click or a choice from that message, whether or not it shows such a control."""

    @abstractmethod
    async def submit(self, answers=None, *, form: SeenForm | None = None, action=None):
        """Submit the open form, or `form`, under another `action` if one is given.

        `answers` maps field labels to text, option labels, ids or {name: bytes}; fields left
        out keep their initial values.
        """

    def visible(self) -> list[Seen]:
        return [
            m
            for m in self.chat.messages
            if m.from_bot and not m.deleted and m.only_for in (None, self.name)
        ]

    async def sees(self, text="", *, button=None, private=None) -> Seen:
        """The most recently written message that has this text and this button."""

        def probe():
            found = [
                m
                for m in self.visible()
                if text in m.text
                and (button is None or button in m.buttons or button in m.choices)
                and private in (None, bool(m.only_for))
            ]
            return max(found, key=lambda m: m.versions[-1][0], default=None)

        return await self.chat.until(probe, f"{text!r} with button {button!r}")

    async def sees_form(self, title="") -> SeenForm:
        return await self.chat.until(
            lambda: self.form if self.form and title in self.form.title else None, f"form {title!r}"
        )

    async def click(self, label, message: Seen | None = None):
        """Press a button, or choose an option, by its label."""
        message = message or await self.sees(button=label)
        if label in message.buttons:
            await self.act(message.buttons[label], message)
        else:
            action, value = message.choices[label]
            await self.act(action, message, choice=value)
