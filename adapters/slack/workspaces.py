"""The workspaces that have the app, and the token for each."""

import time
from typing import ClassVar

from adapters.chat.outbound import PlaceClosed, WriteFailed
from adapters.slack.api import Api, Network
from adapters.slack.directory import Directory
from engine.people import Place, Standing
from engine.store.records import Records
from engine.values import Record, Secret

SLACK = "slack"


class Installation(Record):
    kind: ClassVar[str] = "slack installation"

    team: str
    bot_user: str
    token: Secret
    since: float
    """When the token was last known to work."""


def account_of(team: str) -> str:
    return f"{SLACK}:{team}"


def slack_id(account: str) -> str:
    """Slack's own id for a workspace's or a member's account."""
    return account.rpartition(":")[2]


class Workspace:
    def __init__(self, network: Network, installation: Installation, *, is_home: bool) -> None:
        self.team, self.bot_user = installation.team, installation.bot_user
        self.since, self.is_home = installation.since, is_home
        self.account = account_of(self.team)
        self.api = Api(network, installation.token.get_secret_value())
        self.directory = Directory(self.api, self.team)
        self.open_channels: set[str] = set()
        """Where the bot's last post was accepted."""

    def member(self, user: str) -> str:
        return f"{self.account}:{user}"

    def place(self, channel: str, thread: str | None = None) -> Place:
        return Place(
            platform=SLACK,
            workspace=self.account,
            channel=channel,
            thread=thread,
            is_direct=channel.startswith("D"),
        )

    async def standing(self, user: str, *, fresh: bool, groups: bool) -> Standing:
        try:
            profile = await self.directory.profile(user, fresh=fresh)
            listed = await self.directory.groups(fresh=fresh) if groups else {}
        except WriteFailed:
            return Standing(membership="unchecked", at_operators_home=self.is_home)
        return Standing(
            membership="member" if profile.is_member else "guest",
            is_admin=profile.is_admin,
            groups=frozenset(id_ for id_, group in listed.items() if user in group.users),
            at_operators_home=self.is_home,
        )


class Workspaces:
    def __init__(self, records: Records | None) -> None:
        """Without `records`, only the operator's own workspace can be added."""
        self._records = records
        self._by_account: dict[str, Workspace] = {}

    def get(self, team: str | None) -> Workspace | None:
        return self._by_account.get(account_of(team or ""))

    def of(self, account: str | None) -> Workspace:
        if account not in self._by_account:
            raise PlaceClosed("not_installed")
        return self._by_account[account]

    async def load(self, network: Network) -> None:
        assert self._records
        for account, installation in await self._records.everyone(Installation):
            self._by_account[account] = Workspace(network, installation, is_home=False)

    def add_home(self, network: Network, team: str, bot_user: str, token: Secret) -> Workspace:
        """Its token stays in the settings, so that it is home only for as long as they say so."""
        installation = Installation(team=team, bot_user=bot_user, token=token, since=time.time())
        home = self._by_account[account_of(team)] = Workspace(network, installation, is_home=True)
        return home

    async def install(self, network: Network, installation: Installation) -> Workspace:
        assert self._records
        account = account_of(installation.team)
        await self._records.put(account, installation)
        before = self.get(installation.team)
        workspace = Workspace(network, installation, is_home=bool(before and before.is_home))
        self._by_account[account] = workspace
        return workspace

    async def remove(self, workspace: Workspace) -> None:
        assert self._records
        del self._by_account[workspace.account]
        await self._records.delete(workspace.account, Installation)
