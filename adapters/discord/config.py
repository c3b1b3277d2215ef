"""What the Discord adapter needs to know. It imports no client library."""

from dataclasses import dataclass

from pydantic import SecretStr

API_URL = "https://discord.com/api/v10"


@dataclass(frozen=True)
class DiscordConfig:
    token: SecretStr
    api_url: str | None = None
    gateway_url: str | None = None
    """By default, the address that the API names."""
    rate_scale: float = 1.0
    """Multiplies the rates that the bot allows itself."""


def api_base(api_url: str | None) -> str:
    return (api_url or API_URL).rstrip("/")
