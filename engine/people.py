"""Who asks, and where.

An account is the id of whoever can hold keys: `operator`, a workspace (`slack:T1`,
`discord:123`) or a member (`slack:T1:U1`, `discord:user:456`).
"""

from typing import Literal

from engine.values import Frozen

OPERATOR = "operator"
TERMINAL = "terminal"


class Person(Frozen):
    platform: str
    member: str
    name: str = ""
    workspace: str | None = None
    """The account of the workspace they are acting in; a Discord DM has none."""


class Standing(Frozen):
    """What the platform says about a person, in the workspace they are acting in."""

    membership: Literal["member", "guest", "unchecked"]
    is_admin: bool = False
    groups: frozenset[str] = frozenset()
    """Ids of their Discord roles or Slack user groups."""
    at_operators_home: bool = False
    """The workspace is the operator's own, or this is a DM with the operator in person."""


class Place(Frozen):
    platform: str
    workspace: str | None = None
    channel: str = ""
    """For a thread or forum post, its parent: the channel whose rules apply."""
    thread: str | None = None
    is_direct: bool = False
    is_private_thread: bool = False

    @property
    def spot(self) -> str:
        """Names the thread, or the channel outside any thread."""
        return f"{self.workspace or self.platform}/{self.channel}/{self.thread or ''}"

    @property
    def audience(self) -> str:
        """Names the people who can read here. Text never crosses from one audience to another."""
        thread = self.thread if self.is_private_thread else ""
        return f"{self.workspace or self.platform}/{self.channel}/{thread}"


THE_OPERATOR = Person(platform=TERMINAL, member=OPERATOR, name="operator")
THE_BOT = Person(platform="", member="council", name="Council")
"""The actor in the audit log when no known person is."""
OPERATOR_STANDING = Standing(membership="member", is_admin=True, at_operators_home=True)
THE_TERMINAL = Place(platform=TERMINAL, channel=TERMINAL, is_direct=True)


async def as_operator(_groups: bool) -> Standing:
    return OPERATOR_STANDING
