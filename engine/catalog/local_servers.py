"""What LM Studio, Ollama and llama.cpp tell only on routes of their own.

Above all that is the context size a model is loaded with, often far below what it was trained for.
"""

import asyncio
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from engine.catalog.entries import OLLAMA_CLOUD, Entry, Facts, limit, read_each
from engine.keys import Key
from engine.providers.addresses import is_local_address
from engine.providers.exchange import RequestFailed
from engine.providers.http import Http
from engine.providers.table import PROVIDERS

SIZE = re.compile(r"(\d+(?:\.\d+)?)([MBT])", re.IGNORECASE)
BILLIONS = {"M": 0.001, "B": 1, "T": 1000}


def is_local_server(key: Key) -> bool:
    return PROVIDERS[key.provider].is_local and urlsplit(key.base_url).hostname != "ollama.com"


async def local_facts(http: Http, key: Key, entries: Sequence[Any]) -> dict[str, Facts]:
    """More facts about the listed models, by id."""
    if key.provider == "custom":
        return await _llama_cpp(http, key, entries)
    if not is_local_server(key):
        return {}
    found = await (_ollama if key.provider == "ollama" else _lm_studio)(http, key)
    return {
        name: {"is_local": not name.endswith(OLLAMA_CLOUD)} | found.get(name, {})
        for name in read_each(entries, lambda entry: str(entry["id"]))
    }


async def _ask(http: Http, key: Key, path: str) -> Entry:
    """Older servers lack these routes, and their models are still usable."""
    try:
        body = await http.get_json(key, path, root=True)
    except RequestFailed:
        return {}
    return body if isinstance(body, dict) else {}


def _billions(size: str | None) -> float | None:
    match = SIZE.fullmatch(size or "")
    return float(match[1]) * BILLIONS[match[2].upper()] if match else None


async def _lm_studio(http: Http, key: Key) -> dict[str, Facts]:
    def read(model: Entry) -> dict[str, Facts]:
        facts = {
            "can_chat": model.get("type") != "embedding",
            "name": model.get("display_name"),
            "sees_images": (model.get("capabilities") or {}).get("vision"),
            "billions": _billions(model.get("params_string")),
        }
        return {model["key"]: facts} | {
            loaded["id"]: facts | {"context": limit(loaded["config"].get("context_length"))}
            for loaded in model.get("loaded_instances") or ()
        }

    models = (await _ask(http, key, "/api/v1/models")).get("models") or ()
    return {name: facts for found in read_each(models, read) for name, facts in found.items()}


async def _ollama(http: Http, key: Key) -> dict[str, Facts]:
    installed, running = await asyncio.gather(
        _ask(http, key, "/api/tags"), _ask(http, key, "/api/ps")
    )
    windows = dict(
        read_each(
            running.get("models") or (),
            lambda model: (str(model["name"]), limit(model.get("context_length"))),
        )
    )

    def read(model: Entry) -> tuple[str, Facts]:
        facts: Facts = {"billions": _billions((model.get("details") or {}).get("parameter_size"))}
        if abilities := model.get("capabilities"):
            facts |= {"can_chat": "completion" in abilities, "sees_images": "vision" in abilities}
            if "thinking" in abilities:
                efforts = ("none", "low", "medium", "high")
                facts |= {"reasons": True, "reasons_by_default": True, "efforts": efforts}
        if model.get("remote_host"):  # Ollama passes these on to its cloud
            facts |= {"is_local": False, "is_plain": False}
        return str(model["name"]), facts

    found = dict(read_each(installed.get("models") or (), read))
    return {name: found.get(name, {}) | {"context": windows.get(name)} for name in found | windows}


async def _llama_cpp(http: Http, key: Key, entries: Sequence[Any]) -> dict[str, Facts]:
    # Any other server at a private address may be a proxy to paid models.
    names = read_each(entries, lambda e: str(e["id"]) if e["owned_by"] == "llamacpp" else None)
    facts: Facts = {"is_local": is_local_address(key.base_url)}
    if len(names) == 1:
        facts["can_chat"] = True  # its id is a file path, which may hold any word
        for window, vision in read_each([await _ask(http, key, "/props")], _properties):
            facts |= {"context": window, "sees_images": vision}
    return dict.fromkeys(names, facts)


def _properties(server: Entry) -> tuple[int, bool | None]:
    window = int(server["default_generation_settings"]["n_ctx"])
    return window, (server.get("modalities") or {}).get("vision")
