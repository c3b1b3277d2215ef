"""Creating the app, and checking its tokens."""

from adapters.chat.outbound import RateLimited, Uncertain, WriteFailed
from adapters.slack.api import Api, Json, Network
from adapters.slack.config import SlackConfig
from engine.errors import CouncilError

BOT_FIX = (
    "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page at "
    "api.slack.com/apps, after installing the app to your workspace."
)
APP_FIX = (
    "Generate an app-level token (xapp-…) with the connections:write scope on the app's Basic "
    "Information page at api.slack.com/apps."
)


def check_settings(config: SlackConfig) -> None:
    oauth = (config.client_id, config.client_secret)
    if not (config.app_token or config.signing_secret):
        raise CouncilError(
            f"Slack also needs SLACK_APP_TOKEN. {APP_FIX} To take requests over HTTP "
            "instead, set SLACK_SIGNING_SECRET."
        )
    if any(oauth) and not (all(oauth) and config.public_url):
        raise CouncilError(
            "Installing by OAuth needs SLACK_CLIENT_ID, SLACK_CLIENT_SECRET and SLACK_PUBLIC_URL. "
            "Set all three, or neither of the first two."
        )
    if not (config.bot_token or config.client_id):
        raise CouncilError(f"Slack also needs SLACK_BOT_TOKEN. {BOT_FIX}")


async def check_bot_token(token: str, api_url: str | None = None) -> str:
    """Return the workspace's name."""
    async with Network(api_url) as network:
        return str((await identify(Api(network, token)))["team"])


async def check_app_token(token: str, api_url: str | None = None) -> None:
    async with Network(api_url) as network:
        await socket_url(Api(network, token))


async def identify(api: Api) -> Json:
    identity = await _checked(api, "auth.test", "SLACK_BOT_TOKEN", BOT_FIX)
    if "bot_id" not in identity:
        raise CouncilError(f"SLACK_BOT_TOKEN is not a bot's token. {BOT_FIX}")
    return identity


async def socket_url(api: Api) -> str:
    opened = await _checked(api, "apps.connections.open", "SLACK_APP_TOKEN", APP_FIX)
    return str(opened["url"])


async def _checked(api: Api, method: str, setting: str, fix: str) -> Json:
    try:
        return await api.call_patiently(method)
    except (RateLimited, Uncertain) as error:
        raise CouncilError(
            f"Slack could not be reached at {api.network.api_url.host} ({error}), so {setting} "
            "was not checked. Check the network and SLACK_API_URL, then try again."
        ) from None
    except WriteFailed as error:
        raise CouncilError(f"Slack rejected {setting} ({error}). {fix}") from None
    except ValueError:  # no header can carry it
        raise CouncilError(f"{setting} holds characters that no token has. {fix}") from None
