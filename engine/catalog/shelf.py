"""What is remembered of one model list, in memory and in the store."""

import asyncio
import hashlib
import math
from dataclasses import dataclass, field

from pydantic import Field

from engine.catalog.known import known_models
from engine.catalog.model_list import Billing, ModelList
from engine.catalog.models import Host, ModelInfo
from engine.keys import Key
from engine.values import Record

ACCOUNT = "catalog"
MOST_WITHDRAWN = 200


def scope_of(key: Key) -> str:
    """Keys share a list only when the provider would show them the same one.

    OpenRouter's is public. Any other may hold fine-tunes, or come from a private server.
    """
    # A sign-in's secret changes whenever it is refreshed.
    holder = key.id if key.grant else key.secret.get_secret_value()
    private = () if key.provider == "openrouter" else (holder, key.public_only)
    return hashlib.sha256(repr((key.provider, key.base_url, *private)).encode()).hexdigest()[:32]


class StoredList(Record):
    kind = "model list"

    scope: str
    loaded_at: float
    models: tuple[ModelInfo, ...]
    withdrawn: tuple[ModelInfo, ...] = ()
    """What earlier lists had, newest first, so that a like replacement can be found."""

    @property
    def record_id(self) -> str:
        return self.scope


class StoredHosts(Record):
    kind = "model hosts"

    scope: str
    by_model: dict[str, tuple[Host, ...]] = Field(default_factory=dict)

    @property
    def record_id(self) -> str:
        return self.scope


@dataclass(frozen=True)
class Load:
    task: asyncio.Task[None]
    usable: asyncio.Event
    """Set once questions need wait no longer: there is a list, or it has taken too long."""


@dataclass
class Shelf:
    provider: str
    scope: str
    stored: StoredList | None = None
    hosts: dict[str, tuple[Host, ...]] = field(default_factory=dict)
    error: str = ""
    """Why the last load failed, or ""."""
    failed_at: float = -math.inf
    loading: Load | None = None
    measuring: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a local model is loaded to learn its window."""
    _views: dict[Billing, ModelList] = field(default_factory=dict)

    def view(self, billing: Billing) -> ModelList:
        """The last good list or, without one, the well-known models."""
        if billing not in self._views:
            models = self.stored.models if self.stored else known_models(self.provider).values()
            self._views[billing] = ModelList(models, billing)
        return self._views[billing]

    def hold(self, stored: StoredList) -> None:
        if self.stored is None or self.stored.models != stored.models:
            self._views = {}
        self.stored = stored

    def succeeding(self, models: tuple[ModelInfo, ...], now: float) -> StoredList:
        ids = {model.id for model in models}
        earlier = (*self.stored.models, *self.stored.withdrawn) if self.stored else ()
        withdrawn = tuple(model for model in earlier if model.id not in ids)[:MOST_WITHDRAWN]
        return StoredList(scope=self.scope, loaded_at=now, models=models, withdrawn=withdrawn)

    def withdrawn(self, model_id: str) -> ModelInfo | None:
        earlier = self.stored.withdrawn if self.stored else ()
        return next((model for model in earlier if model.id == model_id), None)
