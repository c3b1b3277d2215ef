"""Checks a key before it is saved: first its look, then with the provider."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

from engine.errors import CouncilError
from engine.keys import Key
from engine.providers.advice import explain
from engine.providers.exchange import RequestFailed
from engine.providers.http import CHAT_PATH, Http
from engine.providers.table import CHATGPT, PROVIDERS, Provider

SHARED_PREFIX = "sk-"
CHAT_TOKEN_PREFIXES = ("xoxb-", "xoxp-", "xapp-")
_WRAPPING = " \t\r\n\"'`‘’“”„«»<>"


@dataclass(frozen=True)
class KeyCheck:
    state: Literal["working", "unchecked", "rejected"]
    reason: str = ""
    """Why it was rejected or could not be checked, or a caution about a working key."""
    free_tier: bool | None = None


def clean_pasted(text: str) -> str:
    """Remove what comes with a paste: spaces, quotes, invisible marks, `NAME=` or `Bearer`."""
    text = "".join(c for c in text if unicodedata.category(c) != "Cf").strip().strip(_WRAPPING)
    text = re.sub(r"^(?:(?:export +)?[A-Z_]+_(?:KEY|TOKEN) *=|Bearer )", "", text)
    return text.strip().strip(_WRAPPING)


def prefix_warning(provider_id: str, secret: str) -> str:
    """A prefix is only a hint, unless it shows that the key would go to the wrong company."""
    provider = PROVIDERS[provider_id]
    if secret.startswith(CHAT_TOKEN_PREFIXES):
        raise CouncilError("That is a Slack token, so it was not sent. Paste the provider's key.")
    owner = _unmistakable_owner(secret)
    # A custom address may well be a gateway that takes another provider's keys.
    if owner and owner is not provider and provider.id != "custom":
        raise CouncilError(
            f"That looks like a key for {owner.name}, so it was not sent to {provider.name}. "
            f"Choose {owner.name} as the provider, or paste a key for {provider.name}."
        )
    if secret and provider.prefixes and not secret.startswith(provider.prefixes):
        usual = " or ".join(provider.prefixes)
        return f"{provider.name} keys usually start with {usual}, and this one does not."
    return ""


def _unmistakable_owner(secret: str) -> Provider | None:
    for provider in PROVIDERS.values():
        if any(secret.startswith(start) for start in provider.prefixes if start != SHARED_PREFIX):
            return provider
    return None


async def check_key(http: Http, key: Key) -> KeyCheck:
    provider = PROVIDERS[key.provider]
    try:
        found = await http.get_json(key, provider.check_path)
    except RequestFailed as error:
        if error.status == 404 and provider.check_path != "/models":
            return await _through_gateway(http, key)
        return _after_failure(provider, error)
    if provider.check_path != "/models":
        return _from_account(provider, found)
    field = "models" if key.method == CHATGPT.id else "data"
    models = found.get(field) if isinstance(found, dict) else found
    # Ollama lists null before its first download; LM Studio answers 200 on any path.
    if not isinstance(models, list) and found != {"object": "list", "data": None}:
        return KeyCheck(
            "unchecked" if provider.needs_key else "rejected",
            "That address gave no list of models. Check the base URL, which usually ends in /v1.",
        )
    is_keyless_local = provider.is_local and not key.secret.get_secret_value()
    if provider.lists_without_key and not is_keyless_local:
        return await _try_one_token(http, key, models)
    return KeyCheck("working")


async def _through_gateway(http: Http, key: Key) -> KeyCheck:
    """One that lacks the provider's own check. Its list may refuse a key, but proves none."""
    try:
        await http.get_json(key, "/models")
    except RequestFailed as error:
        return _after_failure(PROVIDERS[key.provider], error)
    return KeyCheck("unchecked", "That address has no way to check a key.")


def _after_failure(provider: Provider, error: RequestFailed) -> KeyCheck:
    failure = error.failure
    is_refused_address = failure.kind == "blocked" and error.status is None
    if failure.kind == "no_credit":
        return KeyCheck("working", explain(failure, provider.id, ""))
    if failure.kind == "bad_key" or is_refused_address:
        return KeyCheck("rejected", explain(failure, provider.id, ""))
    said = failure.message.rstrip(".")
    if error.status in provider.check_rejects:
        return KeyCheck("rejected", f"{provider.name} turned the key down ({said}). Try another.")
    if error.status == 404 and not provider.needs_key:
        said += "; a base URL usually ends in /v1"
    return KeyCheck("unchecked", f"The key could not be checked just now ({said}).")


def _from_account(provider: Provider, found: Any) -> KeyCheck:
    """Reads OpenRouter's and xAI's descriptions of a key."""
    facts = found.get("data", found) if isinstance(found, dict) else None
    if not isinstance(facts, dict) or "error" in facts:
        return KeyCheck("unchecked", f"{provider.name} gave an answer that could not be read.")
    fix = f"Create an ordinary key at {provider.key_page}."
    if facts.get("is_management_key") or facts.get("is_provisioning_key"):
        return KeyCheck("rejected", f"That is a management key, which cannot call models. {fix}")
    if facts.get("api_key_blocked") or facts.get("api_key_disabled"):
        return KeyCheck("rejected", f"{provider.name} has disabled that key. {fix}")
    caution = ""
    if facts.get("team_blocked"):
        caution = f"{provider.name} has blocked the key's team. Check its credit."
    elif facts.get("limit_remaining") == 0:
        caution = f"The key has reached its spending limit. Raise it at {provider.key_page}."
    free_tier = facts.get("is_free_tier")
    return KeyCheck("working", caution, free_tier if isinstance(free_tier, bool) else None)


async def _try_one_token(http: Http, key: Key, models: Any) -> KeyCheck:
    if not models or not isinstance(models[0], dict):
        return KeyCheck("unchecked", "The server lists no models yet, so nothing could be tried.")
    messages = [{"role": "user", "content": "Hi"}]
    try:
        await http.post_json(
            key, CHAT_PATH, {"model": models[0].get("id"), "messages": messages, "max_tokens": 1}
        )
    except RequestFailed as error:
        # A complaint about the request itself means that the key got in.
        if error.failure.kind not in ("bad_request", "model_not_found"):
            return _after_failure(PROVIDERS[key.provider], error)
    return KeyCheck("working")
