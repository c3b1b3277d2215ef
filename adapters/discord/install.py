"""Checks a bot token and makes the invite link, without importing discord.py."""

from dataclasses import dataclass
from urllib.parse import urlencode

import httpx

from adapters.discord.config import api_base
from engine.errors import CouncilError

PORTAL = "https://discord.com/developers/applications"
USER_AGENT = "DiscordBot (council-bot, 1)"  # Discord asks for this form
PERMISSIONS = {
    "View Channel": 1 << 10,
    "Send Messages": 1 << 11,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Create Public Threads": 1 << 35,
    "Send Messages in Threads": 1 << 38,
}
REJECTED_TOKEN = (
    f"Discord rejected DISCORD_TOKEN. Open your app at {PORTAL}, press Reset Token on its Bot "
    "page, and use that token; the client secret and the public key are other things."
)


@dataclass(frozen=True)
class Checked:
    name: str
    invite_link: str


def invite_link(application_id: int | str) -> str:
    query = {
        "client_id": application_id,
        "scope": "bot applications.commands",
        "permissions": sum(PERMISSIONS.values()),
    }
    return f"https://discord.com/oauth2/authorize?{urlencode(query)}"


def unreachable(error: Exception) -> CouncilError:
    status = getattr(error, "status", None)
    return _no_answer(f"HTTP {status}" if status else type(error).__name__)


def _no_answer(what_happened: str) -> CouncilError:
    return CouncilError(
        f"Discord did not answer as expected ({what_happened}). Check the network, and "
        "DISCORD_API_URL if it is set, then try again."
    )


def clean_token(pasted: str) -> str:
    token = pasted.strip()
    if not token or not (token.isascii() and token.isprintable()):
        raise CouncilError(REJECTED_TOKEN)
    return token


async def check_token(token: str, api_url: str | None = None) -> Checked:
    headers = {"Authorization": f"Bot {clean_token(token)}", "User-Agent": USER_AGENT}
    try:
        async with httpx.AsyncClient(headers=headers, timeout=10) as http:
            reply = await http.get(f"{api_base(api_url)}/oauth2/applications/@me")
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise CouncilError(REJECTED_TOKEN)
        if not reply.is_success:
            raise _no_answer(f"HTTP {reply.status_code}")
        application = reply.json()
        return Checked(application["name"], invite_link(application["id"]))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError) as error:
        raise unreachable(error) from None
