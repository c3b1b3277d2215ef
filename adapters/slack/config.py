"""What the operator decides about Slack."""

from dataclasses import dataclass

from pydantic import SecretStr

API_URL = "https://slack.com/api/"


@dataclass(frozen=True)
class SlackConfig:
    bot_token: SecretStr | None
    """Its workspace is the operator's own. An app that is only installed by OAuth has none."""
    app_token: SecretStr | None = None
    """Selects Socket Mode. Without it Slack calls over HTTP, which needs `signing_secret`."""
    api_url: str | None = None
    signing_secret: SecretStr | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = 3000
    public_url: str | None = None
    rate_scale: float = 1
