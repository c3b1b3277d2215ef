"""Checks the Slack app, and in a test channel tries what Slack's documentation leaves open."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import SecretStr

from adapters.chat import ui
from adapters.chat.inbound import Finding
from adapters.chat.outbound import RateLimited, WriteFailed
from adapters.slack import blocks, history
from adapters.slack.api import Api, Json, Network, patiently
from adapters.slack.config import SlackConfig
from adapters.slack.dialect import MOST_BLOCKS, MOST_BYTES
from adapters.slack.install import check_settings, identify, socket_url
from adapters.slack.manifest import EVENTS_PATH, INSTALL_PATH, SCOPES
from adapters.slack.outlet import SlackOutlet
from adapters.slack.workspaces import SLACK, Workspace, Workspaces
from engine.errors import CouncilError
from engine.people import Person
from engine.values import new_id

CHANNEL_ID = re.compile(r"[CG][A-Z0-9]+")
LINK = "https://www.wikipedia.org/"
SAMPLE = f"""## A sample answer
**Bold**, `code` and [a link]({LINK}).

| Seat | Drafted |
|---|---|
| one | yes |

```python
print(1 < 2)
```
"""
FOOTER: list[ui.Block] = [
    ui.Small("Posted by `council doctor`."),
    ui.Buttons([ui.Link("A button", "https://slack.com/help")]),
]
REPORT = "Please report this to the project."


async def diagnose(config: SlackConfig, test_channel: str | None) -> list[Finding]:
    try:
        check_settings(config)
    except CouncilError as error:
        return [Finding("Slack settings", False, str(error))]
    async with Network(config.api_url) as network:
        findings = [await _transport(config, network)]
        if config.client_id:
            link = f"{(config.public_url or '').rstrip('/')}{INSTALL_PATH}"
            findings.append(Finding("Slack OAuth", True, f"not tried; the link is {link}"))
        if config.bot_token:
            findings += await _workspace(config, config.bot_token, network, test_channel)
        elif test_channel:
            findings.append(Finding("Slack test channel", False, "This needs SLACK_BOT_TOKEN."))
        return findings


async def _transport(config: SlackConfig, network: Network) -> Finding:
    if not config.app_token:
        detail = f"not tried; Slack must reach {config.host}:{config.port}{EVENTS_PATH} by HTTPS"
        return Finding("Slack over HTTP", True, detail)
    try:
        await socket_url(Api(network, config.app_token.get_secret_value()))
    except CouncilError as error:
        return Finding("Slack app token", False, str(error))
    return Finding("Slack app token", True, "Socket Mode is available")


async def _workspace(
    config: SlackConfig, token: SecretStr, network: Network, channel: str | None
) -> list[Finding]:
    api = Api(network, token.get_secret_value())
    try:
        identity = await identify(api)
    except CouncilError as error:
        return [Finding("Slack bot token", False, str(error))]
    missing = [f"{scope} (for {use})" for scope, use in SCOPES.items() if scope not in api.scopes]
    fix = f"Missing: {', '.join(missing)}. Add them under OAuth & Permissions, then reinstall."
    findings = [
        Finding("Slack bot token", True, f"workspace {identity['team']}"),
        Finding("Slack scopes", not missing, fix if missing else f"all {len(SCOPES)} are granted"),
    ]
    if channel:
        workspaces = Workspaces(None)
        home = workspaces.add_home(network, identity["team_id"], identity["user_id"], token)
        findings += await Trial(home, SlackOutlet(workspaces, config.rate_scale), channel).run()
    return findings


class Trial:
    """Each check returns what is wrong, if anything. Only the sample answer is left standing."""

    def __init__(self, workspace: Workspace, outlet: SlackOutlet, channel: str) -> None:
        self._workspace, self._outlet = workspace, outlet
        self._place = workspace.place(channel)
        self._key, self._answer = new_id(), ""
        self._scratch: list[str] = []

    async def run(self) -> list[Finding]:
        if not CHANNEL_ID.fullmatch(self._place.channel):
            fix = "Give the channel's id, such as C0123ABCD, from the foot of its details."
            return [Finding("Slack test channel", False, fix)]
        opened = await _attempt("test channel", self._open, "Invite the bot with /invite @council.")
        if not opened.ok:
            return [opened]
        slower = "Answers will arrive by edits instead, a little less smoothly."
        findings = [
            opened,
            await _attempt("native streaming", self._stream, slower),
            await _attempt("edits a finished stream", self._edit_stream, REPORT),
            await _attempt("takes a full message", self._fill, REPORT),
            await _attempt("returns message metadata", self._find, REPORT),
            await _attempt("leaves mentions inert", self._mention, REPORT),
            await _attempt("does not unfurl after an edit", self._unfurl, REPORT),
        ]
        for message_id in self._scratch:
            with suppress(WriteFailed):
                await self._outlet.delete(self._place, message_id)
        return findings

    async def _open(self) -> str:
        question = ui.notice("Does Council work in this channel?")
        root = await self._outlet.deliver(self._place, question, key=new_id())
        self._place = await self._outlet.open_thread(self._place, root, "")
        return ""

    async def _stream(self) -> str:
        [admin, *_] = await self._outlet.admins(self._workspace.account) or [""]
        if not admin:
            return "Slack named no admin to stream to."
        reader, streams = Person(platform=SLACK, member=admin), self._outlet.streams
        first, second, last = blocks.DIALECT.prepare(SAMPLE).partition("\n\n")
        self._answer = await streams.start(self._place, reader, first, key=self._key)
        await streams.append(self._place, self._answer, second)
        await streams.stop(self._place, self._answer, last, ui.Screen(FOOTER))
        return ""

    async def _edit_stream(self) -> str:
        """Where streaming failed, this tries the way that answers will take instead."""
        self._answer = self._answer or await self._post(ui.notice("…"), key=self._key)
        sample = ui.Screen([ui.Text(SAMPLE), *FOOTER])
        await self._outlet.edit(self._place, self._answer, sample, key=self._key)
        return ""

    async def _fill(self) -> str:
        parts = MOST_BLOCKS // 2
        part = "## Heading\n" + "word " * (MOST_BYTES // parts // 5 - 3) + "\n"
        self._scratch.append(await self._post(ui.Screen([ui.Prepared(part * parts), *FOOTER])))
        return ""

    async def _find(self) -> str:
        if await self._outlet.find(self._place, self._key) == self._answer:
            return ""
        return "The sample's key did not come back, so a crash could leave an answer doubled."

    async def _mention(self) -> str:
        # It names only the bot, so that a failure disturbs nobody.
        mention = f"<@{self._workspace.bot_user}>"
        text = f"{mention} `{mention}`\n```\n{mention}\n```"
        self._scratch.append(await self._post(ui.notice(text)))
        shown = await self._read(self._scratch[-1])
        return "Model text can mention people." if _has_mention(shown.get("blocks")) else ""

    async def _unfurl(self) -> str:
        """Last, so that Slack has had a few seconds since the edit."""
        shown = await self._read(self._answer)
        return "The link in the sample was unfurled." if shown.get("attachments") else ""

    async def _post(self, screen: ui.Screen, key: str = "") -> str:
        return await patiently(lambda: self._outlet.post(self._place, screen, key=key or new_id()))

    async def _read(self, message_id: str) -> Json:
        for message in await history.own_messages(self._workspace, self._place):
            if message["ts"] == message_id:
                return message
        raise WriteFailed("message_not_found")


async def _attempt(subject: str, check: Callable[[], Awaitable[str]], fix: str) -> Finding:
    try:
        fault = await check()
    except RateLimited:
        fault, fix = "Slack's rate limit was reached.", "Try again in a minute."
    except WriteFailed as error:
        fault = f"Slack answered {error}."
    return Finding(f"Slack: {subject}", not fault, fault and f"{fault} {fix}")


def _has_mention(node: object) -> bool:
    """Slack stores Markdown as rich text, in which a mention is an element of its own."""
    if isinstance(node, dict):
        return node.get("type") == "user" or _has_mention(list(node.values()))
    return isinstance(node, list) and any(map(_has_mention, node))
