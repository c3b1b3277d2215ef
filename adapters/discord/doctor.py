"""Discord's part of `council doctor`. It opens no gateway session, so it is safe beside the bot."""

from functools import partial

from adapters.chat.inbound import Finding
from adapters.chat.outbound import WriteFailed
from adapters.discord.client import Client
from adapters.discord.config import DiscordConfig
from adapters.discord.install import PERMISSIONS, invite_link
from adapters.discord.trial import Trial
from engine.errors import CouncilError
from engine.wording import count

ADMINISTRATOR = 1 << 3
SERVERS_CHECKED = 200
FEW_STARTS = 100


async def diagnose(config: DiscordConfig, test_channel: str | None) -> list[Finding]:
    client = Client(config)
    trial = Trial(client)
    findings: list[Finding] = []
    try:
        await client.sign_in()
        findings += _application(client)
        findings.append(await _starts(client))
        findings += await _servers(client)
        if test_channel:
            findings += await trial.run(test_channel)
    except CouncilError as error:
        findings.append(Finding("Discord token", False, str(error)))
    except WriteFailed as failure:
        findings.append(Finding("Discord API", False, f"A request failed ({failure}). Try again."))
    finally:
        await client.close()
    return findings


def _application(client: Client) -> list[Finding]:
    application = client.application
    assert application
    intent = (
        "On: Council can read the thread that it is called from."
        if client.intents.message_content
        else "Off: Council cannot read existing threads. The switch is on the app's Bot page."
    )
    findings = [
        Finding("Discord token", True, f"Signed in as {application.name}."),
        Finding("Discord Message Content Intent", True, intent),
    ]
    if application.interactions_endpoint_url:
        fix = "Commands go there and never reach Council. Clear it on the General Information page."
        findings.append(Finding("Discord Interactions Endpoint URL", False, fix))
    if application.bot_require_code_grant:
        fix = "The invite link cannot add the bot. Switch this off on the app's Bot page."
        findings.append(Finding("Discord Requires OAuth2 Code Grant", False, fix))
    return findings


async def _starts(client: Client) -> Finding:
    shards, _, starts = await client.outlet.call(client.http.get_bot_gateway)
    is_enough = starts["remaining"] >= max(FEW_STARTS, shards)
    seen = f"{count(shards, 'shard')}; {starts['remaining']} connections left today."
    fix = "" if is_enough else " Find what keeps restarting Council, or Discord resets its token."
    return Finding("Discord gateway", is_enough, seen + fix)


async def _servers(client: Client) -> list[Finding]:
    assert client.application
    link = invite_link(client.application.id)
    servers = await client.outlet.call(partial(client.http.get_guilds, SERVERS_CHECKED))
    if not servers:
        return [Finding("Discord servers", False, f"The bot is in no server. Invite it: {link}")]
    faults = []
    for server in servers:
        granted = int(server["permissions"])
        missing = [name for name, bit in PERMISSIONS.items() if not granted & (bit | ADMINISTRATOR)]
        if missing:
            fix = f"Missing {', '.join(missing)}. Invite the bot again: {link}"
            faults.append(Finding(f"Discord permissions in {server['name']}", False, fix))
    return faults or [
        Finding("Discord permissions", True, f"All granted in {count(len(servers), 'server')}.")
    ]
