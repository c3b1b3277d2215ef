"""Asks a provider which models it has."""

import asyncio
from typing import Any

from engine.catalog.entries import Entry, read_each, read_model
from engine.catalog.local_servers import is_local_server, local_facts
from engine.catalog.models import ModelInfo
from engine.keys import Key
from engine.providers.exchange import Failure, RequestFailed
from engine.providers.http import Http

MOST_MODELS = 20_000
MOST_PAGES = 20
ANTHROPIC_PAGE = 1000


async def fetch_models(http: Http, key: Key) -> tuple[ModelInfo, ...]:
    """The chat models that the key can reach. Raises RequestFailed."""
    entries = await _entries(http, key)
    extra = await local_facts(http, key, entries)
    models = await asyncio.to_thread(
        read_each, entries, lambda entry: read_model(key.provider, entry, extra)
    )
    # A cloud provider's empty list is a fault of its own, and must not retire every model.
    if not models and not is_local_server(key):
        raise _unusable("The list holds no chat models.")
    return tuple({model.id: model for model in models}.values())


async def _entries(http: Http, key: Key) -> list[Any]:
    params = {"limit": str(ANTHROPIC_PAGE)} if key.provider == "anthropic" else {}
    entries: list[Any] = []
    for _ in range(MOST_PAGES):
        page = await http.get_json(key, "/models", params or None)
        if isinstance(page, list):
            page = {"data": page}
        elif key.method == "chatgpt":
            page = {"data": read_each(page["models"], _offered_with_chatgpt)}
        # Ollama answers with null when it has no models.
        if not isinstance(page, dict) or not isinstance(page.get("data", 0), list | None):
            raise _unusable("The reply is not a list of models.")
        entries += page["data"] or ()
        if len(entries) > MOST_MODELS:
            break
        if not (page.get("has_more") and page.get("last_id")):
            return entries
        params = params | {"after_id": str(page["last_id"])}
    raise _unusable("The list is too long.")


def _offered_with_chatgpt(entry: Entry) -> Entry | None:
    is_offered = entry["visibility"] == "list"
    return {"id": entry["slug"], "display_name": entry.get("display_name")} if is_offered else None


def _unusable(why: str) -> RequestFailed:
    return RequestFailed(Failure(kind="bad_request", message=why))
