"""Workspaces and channels."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Team:
    id: str
    name: str
    token: str
    bot_user: str
    is_installed: bool
    is_revoked: bool = False
    groups: dict = field(default_factory=dict)  # name -> id


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    team: Team
    has_bot: bool = True
    is_private: bool = False
    is_archived: bool = False
    owner: object = None  # the member whose DM with the bot this is
    messages: dict = field(default_factory=dict)  # ts -> Seen, without ephemeral ones

    @property
    def type(self):
        return "im" if self.owner else "group" if self.is_private else "channel"


def wire(message):
    """A message as Slack sends it."""
    hidden = ("stream", "is_ephemeral")
    thread = {"thread_ts": message.thread} if message.thread else {}
    shown = {name: value for name, value in message.raw.items() if name not in hidden}
    return {"type": "message", "ts": message.id, **thread, **shown}
