import pytest
from pydantic import SecretStr

from adapters.chat.inbound import CommandSpec, Parameter
from adapters.discord.config import DiscordConfig
from adapters.discord.platform import DiscordPlatform
from tests.standins.discord import DiscordStandIn

ASK = (
    Parameter("question", "What to ask"),
    Parameter("rounds", "Critique rounds", "integer"),
    Parameter("creative", "Unusual ideas", "boolean"),
    Parameter("file", "An attachment", "file"),
)


class RecordingFront:
    """Notes every call, and runs `on_turn` for those that bring a turn."""

    commands = (CommandSpec("ask", "Ask the council", ASK), CommandSpec("keys", "Keys " * 40))

    def __init__(self, chat):
        self.chat = chat
        self.calls = []
        self.turns = []
        self.results = []
        self.workspaces = set()
        self.on_turn = None

    async def _take(self, turn, *call):
        self.turns.append(turn)
        try:
            self.results.append(await self.on_turn(turn) if self.on_turn else None)
        except Exception as error:
            self.results.append(error)
        self._note(*call)

    def _note(self, *call):
        self.calls.append(call)
        self.chat.touch()

    async def command(self, turn, name, values):
        await self._take(turn, "command", name, values)

    async def action(self, turn, action, values):
        await self._take(turn, "action", action, values)

    async def message(self, turn, text, *, is_reply=False):
        await self._take(turn, "message", text, is_reply)

    async def message_deleted(self, place, message_id):
        self._note("deleted", place, message_id)

    async def installed(self, workspace, app):
        self.workspaces.add(workspace)
        self.chat.touch()

    async def uninstalled(self, workspace):
        self.workspaces.discard(workspace)
        self._note("uninstalled", workspace)

    async def during(self, act, on_turn=None):
        """Do something as a member, and return what `on_turn` then returned or raised."""
        self.on_turn = on_turn
        taken = len(self.results)
        await act
        await self.chat.until(lambda: len(self.results) > taken, "the turn end")
        return self.results[-1]


@pytest.fixture
async def guilds():
    """The stand-in, before a bot has connected."""
    chat = DiscordStandIn(time_scale=0.02)
    await chat.start()
    yield chat
    await chat.close()
    assert chat.violations == []


@pytest.fixture
def chat(guilds):
    """The whole bot runs on Discord alone here."""
    return guilds


@pytest.fixture
def config(guilds):
    return DiscordConfig(SecretStr(guilds.token), guilds.api_url, guilds.gateway_url, 50)


@pytest.fixture
def front(guilds):
    return RecordingFront(guilds)


@pytest.fixture
async def unstarted(config):
    platform = DiscordPlatform(config)
    yield platform
    await platform.close()


@pytest.fixture
async def connected(unstarted, front):
    await unstarted.start(front)
    return unstarted


@pytest.fixture
def ada(guilds, connected):
    return guilds.person("ada")
