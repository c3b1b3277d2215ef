"""The Slack platform behind a front that only records what it is handed."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pydantic import SecretStr

from adapters.slack.config import SlackConfig
from adapters.slack.platform import SlackPlatform
from tests.standins.chat import PATIENCE


@dataclass
class Call:
    name: str
    arguments: tuple

    @property
    def turn(self):
        return self.arguments[0]


class RecordingFront:
    def __init__(self):
        self._calls = asyncio.Queue()
        self.installations = []

    def __getattr__(self, name):
        async def record(*arguments):
            self._calls.put_nowait(Call(name, arguments))

        return record

    async def installed(self, workspace):
        self.installations.append(workspace)

    async def next(self):
        return await asyncio.wait_for(self._calls.get(), PATIENCE)


def config_for(slack, **changes):
    env = slack.env
    secrets = ("bot_token", "app_token", "signing_secret", "client_secret")
    given = {name: env.get(f"SLACK_{name.upper()}") for name in secrets}
    settings = {
        **{name: SecretStr(value) for name, value in given.items() if value},
        "api_url": env["SLACK_API_URL"],
        "client_id": env["SLACK_CLIENT_ID"],
        "port": int(env["SLACK_HTTP_PORT"]),
        "public_url": env["SLACK_PUBLIC_URL"],
        "rate_scale": float(env["COUNCIL_RATE_SCALE"]),
    }
    return SlackConfig(**settings | changes)


@dataclass
class Rig:
    slack: object
    platform: SlackPlatform
    front: RecordingFront

    @property
    def outlet(self):
        return self.platform.outlet

    async def turn(self, act):
        """The turn that an act gives rise to."""
        await act
        return (await self.front.next()).turn

    async def asked(self, member=None, **where):
        return await self.turn((member or self.slack.person("ada")).command("ask", **where))

    async def is_quiet(self):
        """Nothing reached the front before a command that is sent now."""
        await self.slack.person("ada").command("last")
        return (await self.front.next()).arguments[1:] == ("last",)


@asynccontextmanager
async def started(slack, records, **changes):
    platform, front = SlackPlatform(config_for(slack, **changes), records), RecordingFront()
    await platform.start(front)
    try:
        await slack.connected()
        yield Rig(slack, platform, front)
    finally:
        await platform.close()
