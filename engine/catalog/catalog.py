"""Every provider's models: loaded once, kept, and read without waiting."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime

from engine.catalog.entries import OLLAMA_CLOUD
from engine.catalog.fetching import fetch_models
from engine.catalog.hosts import fetch_hosts, through_hosts
from engine.catalog.known import known_models, vendor_of
from engine.catalog.local_servers import is_local_server
from engine.catalog.model_list import ModelList, as_billed, billing_of
from engine.catalog.models import Host, ModelInfo, Price
from engine.catalog.prices import PRICED_AS, published_price
from engine.catalog.replacement import nearest
from engine.catalog.shelf import ACCOUNT, Load, Shelf, StoredHosts, StoredList, scope_of
from engine.errors import CouncilError, StoreUnavailable
from engine.keys import Key
from engine.providers.advice import brief
from engine.providers.exchange import RequestFailed
from engine.providers.http import Http
from engine.providers.sign_in import current_key
from engine.providers.table import PROVIDERS
from engine.store.records import Records

log = logging.getLogger(__name__)

FRESH_SECONDS = 6 * 3600
REST_SECONDS = 60
"""How long a list that failed to load is left alone."""
LOCAL_SECONDS = 10
"""Stands for both on a local server, whose owner may load another model at any moment."""
WARM_SECONDS = 2.0
"""The longest that a question waits for a list."""


@dataclass(frozen=True)
class Listing:
    models: Sequence[ModelInfo]
    error: str = ""
    """Why the list did not load. `models` is then the last good one, or the well-known models."""


class Catalog:
    def __init__(
        self, http: Http, records: Records, clock: Callable[[], float] = time.time
    ) -> None:
        self._http = http
        self._records = records
        self._clock = clock
        self._shelves: dict[str, Shelf] = {}
        self._published: dict[tuple[str, str], Price] = {}

    async def models(self, key: Key, *, refresh: bool = False) -> Listing:
        shelf = self._shelf(key)
        if refresh and shelf.loading:  # it may be content with the stored list
            await asyncio.wait([shelf.loading.task])
        if load := self._load_if_due(key, shelf, refresh=refresh):
            await asyncio.wait([load.task])
        return Listing(self.list_of(key).models, shelf.error)

    async def warm(self, keys: Iterable[Key]) -> None:
        """Makes the other methods good for these keys. An old cloud list is renewed meanwhile."""
        loads = [self._load_if_due(key, self._shelf(key)) for key in keys]
        for load in filter(None, loads):
            await load.usable.wait()

    def list_of(self, key: Key) -> ModelList:
        return self._shelf(key).view(billing_of(key))

    def today(self) -> date:
        return datetime.fromtimestamp(self._clock(), UTC).date()

    def info(self, key: Key, model_id: str, host: str | None = None) -> ModelInfo:
        info = self._listed(key, model_id) or self._unlisted(key, model_id)
        if info.id != model_id:
            info = info.model_copy(update={"id": model_id})
        if info.price is None and (price := self._published.get((key.provider, model_id))):
            info = as_billed(info.model_copy(update={"price": price}), billing_of(key))
        hosts = self._shelf(key).hosts.get(model_id)
        return through_hosts(info, hosts, host) if hosts else info

    async def price(self, key: Key, model_id: str) -> Price | None:
        """Looks one up where the list has none, which can be slow. `info` then has it too."""
        is_published = key.provider in PRICED_AS and billing_of(key) == "per token"
        if (
            is_published
            and self.info(key, model_id).price is None
            and (price := await asyncio.to_thread(published_price, key.provider, model_id))
        ):
            self._published[key.provider, model_id] = price
        return self.info(key, model_id).price

    def free_models(self, key: Key) -> Sequence[ModelInfo]:
        if key.provider != "openrouter":
            return []
        today = self.today()
        return [model for model in self.list_of(key).free if model.is_seatable(today)]

    def search(self, key: Key, text: str, limit: int = 25) -> list[ModelInfo]:
        return self.list_of(key).search(text, limit)

    def is_retired(self, key: Key, model_id: str) -> bool:
        listed = self._listed(key, model_id)
        if listed is None:
            # OpenRouter's presets are an account's own, and never listed.
            return self._shelf(key).stored is not None and "@preset/" not in model_id
        return listed.has_expired(self.today())

    def replacement(self, key: Key, model_id: str) -> ModelInfo | None:
        billing, today = billing_of(key), self.today()
        withdrawn = self._shelf(key).withdrawn(model_id)
        retired = as_billed(withdrawn or self.info(key, model_id), billing)
        usable = (
            model
            for model in self.list_of(key).models
            if model.is_seatable(today) and (model.in_free_tier or billing != "free tier")
        )
        return nearest(retired, usable)

    async def load_hosts(self, key: Key, model_id: str) -> Sequence[Host]:
        """The hosts of an OpenRouter model: the last known ones if they cannot be loaded."""
        if key.provider != "openrouter":
            return ()
        shelf = self._shelf(key)

        def add(stored: StoredHosts | None) -> StoredHosts:
            earlier = stored.by_model if stored else {}
            return StoredHosts(scope=shelf.scope, by_model=earlier | {model_id: hosts})

        with suppress(RequestFailed, StoreUnavailable):
            if hosts := await fetch_hosts(self._http, key, model_id):
                shelf.hosts[model_id] = hosts
                await self._records.change(ACCOUNT, StoredHosts, shelf.scope, add)
        return shelf.hosts.get(model_id, ())

    async def loaded_context(self, key: Key, model_id: str, patience: float) -> int | None:
        """The context size, for which Ollama is made to load the model. That can be slow.

        Ollama tells the size only of a loaded model, and cuts a longer prompt without a word.
        """
        info = self.info(key, model_id)
        if info.context or not info.is_local or key.provider != "ollama":
            return info.context
        # In turn, or on one GPU the next model pushes this one out before its size is read.
        async with self._shelf(key).measuring:
            with suppress(RequestFailed):
                load = {"model": model_id}
                await self._http.post_json(key, "/api/generate", load, root=True, seconds=patience)
            await self.models(key, refresh=True)
            return self.info(key, model_id).context

    async def forget(self, key: Key) -> None:
        """Drops the list of a key that was removed, since it may name private models."""
        if key.provider == "openrouter":
            return
        shelf = self._shelves.pop(scope_of(key), None)
        await _stop([shelf] if shelf else [])
        await self._records.delete(ACCOUNT, StoredList, scope_of(key))

    async def close(self) -> None:
        await _stop(self._shelves.values())

    def _shelf(self, key: Key) -> Shelf:
        scope = scope_of(key)
        if scope not in self._shelves:
            self._shelves[scope] = Shelf(key.provider, scope)
        return self._shelves[scope]

    def _listed(self, key: Key, model_id: str) -> ModelInfo | None:
        listed = self.list_of(key)
        found = listed.find(model_id)
        if not found and key.provider == "custom" and len(listed.models) == 1:
            # llama.cpp runs its one model whatever the request calls it.
            return listed.models[0] if listed.models[0].is_local else None
        return found

    def _unlisted(self, key: Key, model_id: str) -> ModelInfo:
        info = known_models(key.provider).get(model_id) or ModelInfo(
            provider=key.provider,
            id=model_id,
            vendor=vendor_of(key.provider, model_id),
            is_local=is_local_server(key) and not model_id.endswith(OLLAMA_CLOUD),
        )
        return as_billed(info, billing_of(key))

    def _is_fresh(self, key: Key, shelf: Shelf) -> bool:
        lasts = LOCAL_SECONDS if _runs_locally(key, shelf) else FRESH_SECONDS
        return shelf.stored is not None and self._clock() - shelf.stored.loaded_at < lasts

    def _load_if_due(self, key: Key, shelf: Shelf, *, refresh: bool = False) -> Load | None:
        is_local = _runs_locally(key, shelf)
        rest = LOCAL_SECONDS if is_local else REST_SECONDS
        if not refresh and (self._is_fresh(key, shelf) or self._clock() - shelf.failed_at < rest):
            return None
        if shelf.loading is None:
            usable = asyncio.Event()
            if not is_local and (shelf.stored or shelf.error):
                usable.set()
            task = asyncio.create_task(self._load(key, shelf, usable, refresh))
            task.add_done_callback(lambda _: usable.set())
            shelf.loading = Load(task, usable)
        return shelf.loading

    async def _load(self, key: Key, shelf: Shelf, usable: asyncio.Event, refresh: bool) -> None:
        patience = asyncio.get_running_loop().call_later(WARM_SECONDS, usable.set)
        try:
            if shelf.stored is None:
                await self._recall(shelf)
                if not refresh and self._is_fresh(key, shelf):
                    return
                if shelf.stored and not _runs_locally(key, shelf):
                    usable.set()
            await self._fetch(key, shelf, usable)
        except RequestFailed as error:
            self._note_failure(shelf, brief(error.failure))
            if key.provider == "openrouter" and error.failure.kind == "bad_key":
                shelf.failed_at = 0  # the list is shared, and the next member's key may be good
        except Exception as error:
            # No question may fail for want of a list. The message could quote a private server.
            log.warning("The %s model list failed with %s", key.provider, type(error).__name__)
            self._note_failure(shelf, "unreadable reply")
        finally:
            patience.cancel()
            shelf.loading = None

    async def _recall(self, shelf: Shelf) -> None:
        # A list that cannot be read back is loaded again.
        with suppress(CouncilError, ValueError):
            stored, hosts = await asyncio.gather(
                self._records.get(ACCOUNT, StoredList, shelf.scope),
                self._records.get(ACCOUNT, StoredHosts, shelf.scope),
            )
            if hosts:
                shelf.hosts = hosts.by_model | shelf.hosts
            if stored:
                shelf.hold(stored)

    async def _fetch(self, key: Key, shelf: Shelf, usable: asyncio.Event) -> None:
        before = shelf.stored
        key = await current_key(self._http, self._records, key)
        stored = shelf.succeeding(await fetch_models(self._http, key), self._clock())
        shelf.hold(stored)
        shelf.error, shelf.failed_at = "", 0
        usable.set()
        if before and before.models == stored.models and _runs_locally(key, shelf):
            return
        with suppress(StoreUnavailable):
            await self._records.put(ACCOUNT, stored)

    def _note_failure(self, shelf: Shelf, why: str) -> None:
        instead = (
            "These are from the last time it did" if shelf.stored else "The key may still work"
        )
        shelf.failed_at = self._clock()
        shelf.error = (
            f"The model list of {PROVIDERS[shelf.provider].name} did not load ({why}). "
            f"{instead}, and any model id can be typed."
        )


def _runs_locally(key: Key, shelf: Shelf) -> bool:
    if key.provider == "custom" and shelf.stored:
        return shelf.stored.models[0].is_local
    return is_local_server(key)


async def _stop(shelves: Iterable[Shelf]) -> None:
    loads = [shelf.loading.task for shelf in shelves if shelf.loading]
    for load in loads:
        load.cancel()
    await asyncio.gather(*loads, return_exceptions=True)
