"""Every setting, read from the environment and one env file. docs/settings.md is made from this."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import EllipsisType
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from adapters.discord.config import DiscordConfig
from adapters.slack.config import SlackConfig
from bot.env_file import ENCODING, check_env_file, default_data_dir, find_env_file
from engine.config import EngineConfig, Patience
from engine.errors import CouncilError
from engine.providers.table import PROVIDERS

QUOTES = ('""', "''", "“”", "‘’")


def _unquoted(value: str) -> str:
    """`docker --env-file` and cmd.exe pass quotes on as part of the value."""
    value = value.strip()
    return value[1:-1].strip() if value[:1] + value[1:][-1:] in QUOTES else value


def _token(secret: SecretStr) -> SecretStr:
    if not all("!" <= character <= "~" for character in secret.get_secret_value()):
        raise ValueError("has a space or an unusual character in it; copy it again")
    return secret


def _address(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            if parts.scheme in schemes and parts.hostname and parts.port != 0 and " " not in url:
                return url
        except ValueError:
            pass  # its message would quote the address, which may hold a password
        raise ValueError(f"should be an address such as {schemes[0]}://host/path")

    return AfterValidator(check)


def _folder(path: Path) -> Path:
    if not str(path).isprintable():
        raise ValueError("has a backslash inside double quotes; leave the quotes out")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path.expanduser raises for ~nobody)


AnyCase = BeforeValidator(str.lower)
Commas = BeforeValidator(lambda text: text.lower().replace(",", " ").split())
Token = Annotated[SecretStr, AfterValidator(_token)]
Url = Annotated[str, _address("https", "http")]
Port = Annotated[int, Field(ge=0, le=65535)]
Count = Annotated[int, Field(gt=0)]
Seconds = Annotated[float, Field(gt=0)]


def _setting(description: str, default: Any = None) -> Any:
    return Field(default, description=description)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        allow_inf_nan=False,
        defer_build=True,
        env_file_encoding=ENCODING,
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
        validate_default=False,
    )

    slack_bot_token: Token | None = _setting("The app's bot token, `xoxb-…`.")
    slack_app_token: Token | None = _setting("The app-level token for Socket Mode, `xapp-…`.")
    slack_api_url: Url | None = _setting("Another Web API address, for GovSlack or a proxy.")
    slack_signing_secret: Token | None = _setting("Takes events over HTTP instead of Socket Mode.")
    slack_client_id: str | None = _setting("With the client secret, turns on OAuth installs.")
    slack_client_secret: Token | None = _setting("The app's client secret, for OAuth installs.")
    slack_http_host: str = _setting("Where to listen for Slack's requests.", SlackConfig.host)
    slack_http_port: Port = _setting("The port to listen on for them.", SlackConfig.port)
    slack_public_url: Url | None = _setting("The HTTPS address at which Slack reaches that port.")

    discord_token: Token | None = _setting("The bot's token.")
    discord_api_url: Url | None = _setting("Another API address, for a proxy.")
    discord_gateway_url: Annotated[str, _address("wss", "ws")] | None = _setting(
        "Another gateway address, for a proxy."
    )

    council_data_dir: Annotated[Path, AfterValidator(_folder)] = Field(
        default_factory=default_data_dir,
        description="Holds the SQLite file and the master key. Default: the user's data folder.",
    )
    council_database_url: SecretStr | None = _setting(
        "Another database: `postgresql://user:password@host/name` or `sqlite:////path/to/file`."
    )
    council_secret_key: SecretStr | None = _setting(
        "A master key of 16 or more random characters, in place of the generated `master.key`."
    )
    council_mode: Annotated[Literal["standard", "hosted"], AnyCase] = _setting(
        "`hosted` offers OpenRouter alone, and never calls a local or custom address.", "standard"
    )
    council_allowed_hosts: Annotated[frozenset[str], NoDecode, Commas] = _setting(
        "Private or plain-HTTP hosts that members may name, separated by commas.", frozenset()
    )
    council_typed_keys_off: Annotated[frozenset[Literal["slack", "discord"]], NoDecode, Commas] = (
        _setting("Where members may only sign in, never type a key: `slack,discord`.", frozenset())
    )
    council_retention_days: Count = _setting(
        "Days after which conversation text is deleted.", EngineConfig.retention_days
    )
    council_max_output_tokens: Count = _setting(
        "Room for one draft or answer. Reasoning gets more on top.", EngineConfig.max_output_tokens
    )
    council_max_running: Count = _setting(
        "Runs that one process works on at once.", EngineConfig.max_running
    )
    council_max_queued: Annotated[int, Field(ge=0)] = _setting(
        "Runs that may wait. Further questions are refused.", EngineConfig.max_queued
    )
    council_bot_works: bool = _setting(
        "On PostgreSQL, the bot takes runs too. `false` leaves them all to `council worker`.",
        EngineConfig.bot_works,
    )
    council_lease_seconds: Seconds = _setting(
        "Silence after which a process's runs are taken over. The same for every process.",
        EngineConfig.lease_seconds,
    )
    council_straggler_seconds: Seconds = _setting(
        "Silence after which a cloud model is left behind, unless its history is slower.",
        Patience.straggler,
    )
    council_lone_seconds: Seconds = _setting(
        "Silence allowed to a model that nothing can replace.", Patience.lone
    )
    council_deep_thinker_seconds: Seconds = _setting(
        "Silence allowed to local models, and to those that reason without a word.",
        Patience.deep_thinker,
    )
    council_retry_seconds: Seconds = _setting("The first pause before a retry.", Patience.retry)
    council_longest_wait_seconds: Seconds = _setting(
        "The longest rate limit that is waited out.", Patience.longest_wait
    )
    council_rest_seconds: Seconds = _setting(
        "How long a seat that keeps failing is left alone.", Patience.rest
    )
    council_grace_seconds: Annotated[float, Field(ge=0)] = _setting(
        "Time to finish open runs after SIGTERM. The next start finishes the rest.", 25
    )
    council_rate_scale: Annotated[float, Field(gt=0)] = _setting(
        "Multiplies the rates at which the bot lets itself write to Slack and Discord.", 1
    )
    council_health_host: str = _setting(
        "The address that serves `/healthz`, `/readyz` and `/metrics`.", "127.0.0.1"
    )
    council_health_port: Port = _setting(
        "Their port; 0 picks a free one. If unset and busy, the bot runs without them.", 8471
    )
    council_log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = _setting(
        "`debug`, `info`, `warning` or `error`. No level logs keys, questions or answers.", "info"
    )
    council_log_format: Annotated[Literal["auto", "json", "text"], AnyCase] = _setting(
        "`json` or `text`; `auto` is text in a terminal and JSON elsewhere.", "auto"
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, Any]) -> dict[str, str]:
        return {name: text for name, value in values.items() if (text := _unquoted(value or ""))}

    @property
    def secrets(self) -> tuple[SecretStr, ...]:
        return tuple(value for _, value in self if isinstance(value, SecretStr))

    @property
    def engine(self) -> EngineConfig:
        database_url = self.council_database_url
        return EngineConfig(
            data_dir=self.council_data_dir,
            database_url=database_url.get_secret_value() if database_url else None,
            secret_key=self.council_secret_key,
            api_keys=self._by_provider("api_key"),
            base_urls=self._by_provider("base_url"),
            known_secrets=self.secrets,
            hosted=self.council_mode == "hosted",
            allowed_hosts=self.council_allowed_hosts,
            typed_keys_off=self.council_typed_keys_off,
            max_output_tokens=self.council_max_output_tokens,
            max_running=self.council_max_running,
            max_queued=self.council_max_queued,
            lease_seconds=self.council_lease_seconds,
            bot_works=self.council_bot_works,
            retention_days=self.council_retention_days,
            patience=Patience(
                straggler=self.council_straggler_seconds,
                lone=self.council_lone_seconds,
                deep_thinker=self.council_deep_thinker_seconds,
                retry=self.council_retry_seconds,
                longest_wait=self.council_longest_wait_seconds,
                rest=self.council_rest_seconds,
            ),
        )

    @property
    def slack(self) -> SlackConfig | None:
        if not (self.slack_bot_token or self.slack_client_id):
            return None
        given = {name.removeprefix("http_"): v for name, v in self._starting("slack_").items()}
        return SlackConfig(**given, rate_scale=self.council_rate_scale)

    @property
    def discord(self) -> DiscordConfig | None:
        if not self.discord_token:
            return None
        return DiscordConfig(**self._starting("discord_"), rate_scale=self.council_rate_scale)

    def _starting(self, prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): v for name, v in self if name.startswith(prefix)}

    def _by_provider(self, suffix: str) -> dict[str, Any]:
        return {id_: value for id_ in PROVIDERS if (value := getattr(self, f"{id_}_{suffix}"))}


@cache
def settings_model() -> type[Settings]:
    """Settings, with a key and an address for each row of the provider table."""
    fields: dict[str, Any] = {}
    for id_ in PROVIDERS:
        fields[f"{id_}_api_key"] = (Token | None, None)
        fields[f"{id_}_base_url"] = (Url | None, None)
    return create_model("Settings", __base__=Settings, **fields)


def load_settings(
    environ: Mapping[str, str] | None = None, env_file: Path | EllipsisType | None = ...
) -> Settings:
    """The environment wins over the file. With `environ` given, nothing else is read."""
    model = settings_model()
    try:
        if environ is not None:
            given = {name.lower(): value for name, value in environ.items()}
            # Calling the class, or model_validate, would read the real environment too.
            return model.__pydantic_validator__.validate_python(  # type: ignore[no-any-return]
                given, self_instance=model.__new__(model)
            )
        path = find_env_file() if env_file is ... else env_file
        if path:
            check_env_file(path)
        return model(_env_file=path)
    except ValidationError as error:
        raise CouncilError("\n".join(map(_complaint, error.errors()))) from None


def _complaint(error: Mapping[str, Any]) -> str:
    """Names the variable and what it should be, and never what it was."""
    name = str(error["loc"][0]).upper()
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{name} {message.partition(', unable to')[0]}."
