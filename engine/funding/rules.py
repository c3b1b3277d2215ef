"""What admins, members and the operator decide about access and money."""

from decimal import Decimal
from typing import Literal, TypeVar

from engine.values import Frozen, Record

PaidOption = Literal["rounds", "supercharge", "web_search"]
PAID_OPTIONS: dict[PaidOption, str] = {
    "rounds": "critique rounds",
    "supercharge": "Supercharge",
    "web_search": "web search",
}
Amount = TypeVar("Amount", int, Decimal)


def _lower(first: Amount | None, second: Amount | None) -> Amount | None:
    return min((amount for amount in (first, second) if amount is not None), default=None)


class Caps(Frozen):
    """Money is in dollars, days and months are in UTC, and None is no cap."""

    per_run: Decimal | None = None
    daily_questions: int | None = None
    daily: Decimal | None = None
    monthly: Decimal | None = None

    def within(self, other: "Caps") -> "Caps":
        return Caps(**{name: _lower(cap, getattr(other, name)) for name, cap in self})


SHARED_CAPS = Caps(daily_questions=25, daily=Decimal(2), monthly=Decimal(100))


class Rules(Record):
    """A workspace's rules. An empty list of what is allowed allows everything."""

    kind = "rules"

    caps: Caps = SHARED_CAPS
    """On shared keys: the daily ones for each member, the monthly one for the workspace."""
    channels: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    """Allowed besides those in `groups`."""
    blocked: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()
    """Besides the platform's own."""
    providers: tuple[str, ...] = ()
    local_only: bool = False
    no_retention: bool = False


ELSEWHERE = ""
"""Stands for direct messages, and every channel without rules of its own."""


class ChannelRules(Record):
    """What the shared keys fund in one channel. None funds all."""

    kind = "channel"

    channel: str
    default_council: str = ""
    councils: tuple[str, ...] | None = None
    paid_options: tuple[PaidOption, ...] | None = None

    @property
    def record_id(self) -> str:
        return self.channel


class Approval(Record):
    """The operator's keys fund this workspace, within caps that its admins cannot raise."""

    kind = "approval"

    caps: Caps = SHARED_CAPS


class Seen(Record):
    """The bot has been in this workspace."""

    kind = "seen"

    app: str = ""
    """As which Discord application. Another's token must not pass for an uninstall."""
    is_home: bool | None = None
    """It was the operator's own when last used. For notices and lists: it funds nothing."""


class Preferences(Record):
    kind = "preferences"

    caps: Caps = Caps()
    """On their own keys. The operator's monthly one also covers every workspace that they fund."""
    shared_in: tuple[str, ...] = ()
    """Workspaces whose council they use although they hold a key."""
