"""Keeps a ChatGPT sign-in's hour-long token fresh.

Each renewal replaces the refresh token, and using the old one again ends the sign-in.
"""

import asyncio
import time
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from engine.keys import Key
from engine.people import OPERATOR
from engine.providers.exchange import Failure, RequestFailed
from engine.providers.failures import SIGNED_OUT
from engine.providers.http import WHOLE_REPLY_SECONDS, Http
from engine.providers.table import CHATGPT
from engine.values import new_id

if TYPE_CHECKING:
    from engine.store.records import Records

RESOURCE = "https://api.openai.com/v1"
EARLY_SECONDS = 120
CLAIM_SECONDS = WHOLE_REPLY_SECONDS + 10
POLL_SECONDS = 0.05


def granted(key: Key, name: str) -> str:
    return key.grant[name].get_secret_value() if name in key.grant else ""


def with_grant(key: Key, **values: object) -> Key:
    grant = key.grant | {name: SecretStr(str(value)) for name, value in values.items()}
    return key.model_copy(update={"grant": grant})


def with_tokens(key: Key, tokens: Any) -> Key:
    try:
        secret = SecretStr(str(tokens["access_token"]))
        expires_at = time.time() + float(tokens["expires_in"])
        key = with_grant(key, refresh_token=tokens["refresh_token"], expires_at=expires_at)
    except (LookupError, TypeError, ValueError):
        failure = Failure(kind="unavailable", message="The sign-in service sent no tokens.")
        raise RequestFailed(failure) from None
    return key.model_copy(update={"secret": secret, "state": "working"})


async def request_tokens(http: Http, key: Key, **fields: str) -> Any:
    """Goes to the issuer that granted the key, whatever the settings say now."""
    issuer = Key(provider=key.provider, base_url=granted(key, "issuer"))
    fields |= {"client_id": granted(key, "client_id"), "resource": RESOURCE}
    try:
        return await http.post_form(issuer, "/api/accounts/oauth/token", fields)
    except RequestFailed as error:
        # Its own words are left out, since they might quote a token.
        outage = Failure(kind="unavailable", message="The sign-in service did not answer.")
        raise RequestFailed(SIGNED_OUT if error.status in (400, 401) else outage) from None


def _is_stale(key: Key) -> bool:
    if key.method != CHATGPT.id:
        return False
    return time.time() > float(granted(key, "expires_at") or 0) - EARLY_SECONDS


async def _renewed(http: Http, key: Key) -> Key:
    if not (token := granted(key, "refresh_token")):
        raise RequestFailed(SIGNED_OUT)
    tokens = await request_tokens(http, key, grant_type="refresh_token", refresh_token=token)
    return with_tokens(key, tokens)


async def current_key(http: Http, records: "Records", key: Key) -> Key:
    """The key, ready to use. Of all tasks and processes, one renews it and stores the result."""
    if not _is_stale(key):
        return key
    while True:
        attempt = asyncio.ensure_future(_renew_if_unclaimed(http, records, key.id))
        try:
            renewed = await asyncio.shield(attempt)
        except asyncio.CancelledError:
            # The old token may be spent already, so the new one has to reach the store.
            await asyncio.gather(attempt, return_exceptions=True)
            raise
        if renewed:
            return renewed
        await asyncio.sleep(POLL_SECONDS)


async def _renew_if_unclaimed(http: Http, records: "Records", key_id: str) -> Key | None:
    claim = new_id()

    def take(stored: Key | None) -> Key | None:
        if stored and _is_stale(stored):
            is_free = time.time() > float(granted(stored, "claimed_until") or 0)
            if is_free:
                return with_grant(stored, claim=claim, claimed_until=time.time() + CLAIM_SECONDS)
        return stored

    key = await records.change(OPERATOR, Key, key_id, take)
    if key is None:
        raise RequestFailed(SIGNED_OUT)
    if granted(key, "claim") != claim:
        return None if _is_stale(key) else key

    def release(stored: Key | None) -> Key | None:
        # The key may have been removed, or signed in afresh, in the meantime.
        is_mine = stored and granted(stored, "claim") == claim
        return with_grant(outcome, claimed_until=0) if is_mine else stored

    outcome = key
    try:
        outcome = await _renewed(http, key)
    except RequestFailed as error:
        if error.failure == SIGNED_OUT:
            outcome = with_grant(key, refresh_token="").model_copy(update={"state": "rejected"})
        raise
    finally:
        await records.change(OPERATOR, Key, key_id, release)
    return outcome
