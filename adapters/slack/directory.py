"""Who is who in one workspace, remembered so that a busy minute stays within Slack's limits."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from adapters.chat.outbound import WriteFailed
from adapters.slack.api import Api, Json

PROFILE_SECONDS = 600
GROUPS_SECONDS = 60
CROWD = 20
"""Look-ups in a minute past which the whole list is read. Slack allows 100."""
LIST_PAGES = 10
NO_GROUPS = ("plan_upgrade_required", "paid_teams_only", "paid_only")


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    team: str
    is_member: bool
    is_admin: bool
    read_at: float


@dataclass(frozen=True)
class Group:
    name: str
    users: frozenset[str]


class Directory:
    """Its coroutines raise WriteFailed when Slack will not say."""

    def __init__(self, api: Api, team: str) -> None:
        self._api, self._team = api, team
        self._profiles: dict[str, Profile] = {}
        self._lookups: deque[float] = deque(maxlen=CROWD)
        self._groups: dict[str, Group] = {}
        self._directs: dict[str, str] = {}
        self._listed_at = self._groups_at = self._groups_changed_at = float("-inf")
        self._listing, self._reading_groups = asyncio.Lock(), asyncio.Lock()

    def known(self, user: str) -> Profile | None:
        profile = self._profiles.get(user)
        return profile if profile and time.monotonic() - profile.read_at < PROFILE_SECONDS else None

    def forget(self, user: str) -> None:
        self._profiles.pop(user, None)

    def forget_groups(self) -> None:
        self._groups_changed_at = time.monotonic()

    async def profile(self, user: str, *, fresh: bool = False) -> Profile:
        if not fresh:
            if not self.known(user) and self._is_crowded():
                with suppress(WriteFailed):
                    await self._list_everyone()
            if known := self.known(user):
                return known
        self._lookups.append(time.monotonic())
        return self._remember((await self._api.call_patiently("users.info", user=user))["user"])

    async def name(self, user: str) -> str:
        try:
            return (await self.profile(user)).name
        except WriteFailed:
            return user

    async def admins(self) -> list[str]:
        await self._list_everyone()
        return [user for user, profile in self._profiles.items() if profile.is_admin]

    async def groups(self, *, fresh: bool = False) -> dict[str, Group]:
        oldest = time.monotonic() - (0 if fresh else GROUPS_SECONDS)
        async with self._reading_groups:
            if self._groups_at <= max(oldest, self._groups_changed_at):
                began = time.monotonic()
                self._groups = await self._read_groups()
                self._groups_at = began
        return self._groups

    async def direct_channel(self, user: str) -> str:
        if user not in self._directs:
            opened = await self._api.call_patiently("conversations.open", users=user)
            self.note_direct_channel(user, opened["channel"]["id"])
        return self._directs[user]

    def note_direct_channel(self, user: str, channel: str) -> None:
        self._directs[user] = channel

    async def _read_groups(self) -> dict[str, Group]:
        try:
            listed = await self._api.call_patiently("usergroups.list", include_users="true")
        except WriteFailed as error:
            if str(error) in NO_GROUPS:
                return {}
            raise
        return {
            group["id"]: Group(group["name"], frozenset(group.get("users", ())))
            for group in listed["usergroups"]
        }

    def _is_crowded(self) -> bool:
        return len(self._lookups) == CROWD and time.monotonic() - self._lookups[0] < 60

    async def _list_everyone(self) -> None:
        async with self._listing:
            if time.monotonic() - self._listed_at > PROFILE_SECONDS:
                self._listed_at = time.monotonic()  # a failure is not repeated by each who waits
                users = await self._api.pages("users.list", "members", most=LIST_PAGES, limit=1000)
                for user in users:
                    self._remember(user)

    def _remember(self, user: Json) -> Profile:
        teams = (user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ()))
        limited = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")
        is_member = self._team in teams and not any(user.get(flag) for flag in limited)
        names = user.get("profile", {})
        profile = self._profiles[user["id"]] = Profile(
            name=names.get("display_name") or names.get("real_name") or user.get("name", ""),
            team=self._team if self._team in teams else user.get("team_id", self._team),
            is_member=is_member,
            # An outsider's flags are about their own workspace.
            is_admin=is_member and bool(user.get("is_admin") or user.get("is_owner")),
            read_at=time.monotonic(),
        )
        return profile
