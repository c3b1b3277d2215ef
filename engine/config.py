"""What the operator decides about the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import SecretStr


@dataclass(frozen=True, kw_only=True)
class Patience:
    """How long to wait for a model, in seconds."""

    straggler: float = 10
    """Silence after which an ordinary cloud model is given up on, unless its history is slower."""
    lone: float = 60
    """Silence allowed to an ordinary model that nothing else can replace."""
    deep_thinker: float = 600
    """Silence allowed to local models, and to those that think without a word."""
    retry: float = 0.5
    """The first pause before a retry."""
    longest_wait: float = 60
    """The longest rate limit that is waited out."""
    rest: float = 300
    """How long a seat that keeps failing is left alone."""


@dataclass(frozen=True, kw_only=True)
class EngineConfig:
    data_dir: Path
    database_url: str | None = None
    secret_key: SecretStr | None = None
    api_keys: Mapping[str, SecretStr] = field(default_factory=dict)
    """The operator's keys from the environment, by provider."""
    base_urls: Mapping[str, str] = field(default_factory=dict)
    """Other addresses, by provider."""
    known_secrets: tuple[SecretStr, ...] = ()
    """Platform tokens and the like, masked wherever they turn up."""
    hosted: bool = False
    allowed_hosts: frozenset[str] = frozenset()
    """Hosts that members may name although they are private or plain HTTP."""
    typed_keys_off: frozenset[str] = frozenset()
    """Platforms on which keys may not be typed."""
    max_output_tokens: int = 4096
    """Room for a draft or an answer; reasoning gets more on top."""
    max_running: int = 250
    max_queued: int = 1000
    lease_seconds: float = 20
    """How long a process may be silent before its runs are taken over."""
    bot_works: bool = True
    """On PostgreSQL, whether the bot's own process takes runs as a worker does."""
    retention_days: int = 90
    patience: Patience = Patience()
