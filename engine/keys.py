"""A credential for a provider, with the one address that it may be sent to."""

import time
from typing import Literal

from pydantic import Field, SecretStr

from engine.values import Record, Secret, new_id

SHORTEST_MASKABLE = 16


class Key(Record):
    kind = "key"

    id: str = Field(default_factory=new_id)
    provider: str
    base_url: str
    secret: Secret = SecretStr("")
    """Empty for a local server, whose address counts as its key."""
    label: str = ""
    method: str = "key"
    """How it was obtained: `key`, or one of the provider's sign-in methods."""
    grant: dict[str, Secret] = Field(default_factory=dict)
    """Whatever a sign-in method needs to refresh `secret`."""
    free_tier: bool = False
    state: Literal["working", "unchecked", "rejected"] = "unchecked"
    public_only: bool = False
    """The address was typed in chat, so it may not lead into a private network."""
    from_environment: bool = False
    added_at: float = Field(default_factory=time.time)

    @property
    def record_id(self) -> str:
        return self.id

    @property
    def masked(self) -> str:
        secret = self.secret.get_secret_value()
        if not secret:
            return "no key"
        return f"{secret[:5]}…{secret[-4:]}" if len(secret) >= SHORTEST_MASKABLE else "…"
