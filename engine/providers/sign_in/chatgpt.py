"""OpenAI's Sign in with ChatGPT, for open-source apps that run on the person's own machine.

The first sign-in registers a client for this person alone, so no client id is shipped.
https://developers.openai.com/siwc/token-sharing-open-source/sign-in
"""

import asyncio
import secrets
import uuid
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

import jwt
from aiohttp import web
from pydantic import Field

from engine.errors import CouncilError
from engine.keys import Key
from engine.people import OPERATOR
from engine.providers.advice import PLAN_USAGE_PAGE
from engine.providers.exchange import RequestFailed
from engine.providers.http import Http
from engine.providers.sign_in.pkce import new_challenge
from engine.providers.sign_in.renewal import (
    RESOURCE,
    granted,
    request_tokens,
    with_grant,
    with_tokens,
)
from engine.providers.table import CHATGPT
from engine.store.records import Records
from engine.values import Record

ISSUER = "https://auth.openai.com"
NEW_CLIENT = "dynamic_agent_client"
PLAN_SCOPE = "chatgpt.tokens.use.direct"
SCOPES = f"openid profile email offline_access resource.invoke {PLAN_SCOPE}"
CALLBACK_PATH = "/auth/callback"
WAIT_SECONDS = 600
CLOCK_SKEW_SECONDS = 60
WELCOME = (
    "You're using your ChatGPT plan. It pays for questions asked in this terminal, "
    f"never for Slack or Discord. Manage usage: {PLAN_USAGE_PAGE}"
)
_AGAIN = "Start the sign-in again."


class Registration(Record):
    """Outlives the key, since OpenAI asks that later sign-ins use the same host and client."""

    kind = "chatgpt_registration"

    host_id: str = Field(default_factory=lambda: uuid.uuid4().urn)
    client_id: str = ""
    subject: str = ""
    email: str = ""
    plan_declined: bool = False


async def sign_in(
    http: Http,
    records: Records,
    show_url: Callable[[str], None],
    *,
    base_url: str,
    new_account: bool = False,
    issuer: str = ISSUER,
) -> Key:
    """Sign in and save the operator's key, in place of any earlier one. Raises CouncilError."""
    known = await records.change(OPERATOR, Registration, "", lambda old: old or Registration())
    assert known
    if new_account:
        known = Registration(host_id=known.host_id)
    verifier, challenge = new_challenge()
    nonce = secrets.token_urlsafe()
    query = _query_for(known) | challenge | {"nonce": nonce}
    redirect_uri, callback = await _through_browser(issuer, query, show_url)

    known = known.model_copy(update={"client_id": _client_in(callback, known)})
    if not new_account:
        await records.put(OPERATOR, known)  # A retry must not register a second client.
    key = Key(provider="openai", base_url=base_url, label="ChatGPT plan", method=CHATGPT.id)
    key = with_grant(key, issuer=issuer, client_id=known.client_id)
    try:
        tokens = await request_tokens(
            http,
            key,
            grant_type="authorization_code",
            code=callback["code"],
            code_verifier=verifier,
            redirect_uri=redirect_uri,
        )
        known = await _identified(http, key, tokens, nonce, known)
        if known.plan_declined:
            await records.put(OPERATOR, known)
            raise CouncilError(
                "ChatGPT did not let Council use the plan. "
                "Sign in again and allow it, on a Plus or Pro account."
            )
        key = with_tokens(key, tokens)
    except RequestFailed:
        raise CouncilError(f"OpenAI did not complete the sign-in. {_AGAIN}") from None

    for earlier in await records.all(OPERATOR, Key):
        if earlier.method == CHATGPT.id:
            key = key.model_copy(update={"id": earlier.id})  # Seats that name it stay intact.
    await records.put(OPERATOR, known, key)
    return key


def _query_for(known: Registration) -> dict[str, str]:
    query = {
        "client_id": known.client_id or NEW_CLIENT,
        "agent_name_hint": "" if known.client_id else "Council",
        "ext_agent_host_id": known.host_id,
        "login_hint": known.email,
        "prompt": "consent" if known.plan_declined else "",
        "response_type": "code",
        "scope": SCOPES,
        "resource": RESOURCE,
    }
    return {name: value for name, value in query.items() if value}


async def _through_browser(
    issuer: str, query: dict[str, str], show_url: Callable[[str], None]
) -> tuple[str, Mapping[str, str]]:
    """Return the redirect address, and the query with which the browser came back to it."""
    state = secrets.token_urlsafe()
    callbacks: asyncio.Queue[Mapping[str, str]] = asyncio.Queue()

    async def receive(request: web.Request) -> web.Response:
        if not secrets.compare_digest(request.query.get("state", "").encode(), state.encode()):
            return web.Response(status=400, text="This is not the sign-in that Council awaits.")
        callbacks.put_nowait(request.query)
        return web.Response(text="You can close this tab and go back to the terminal.")

    app = web.Application()
    app.router.add_get(CALLBACK_PATH, receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        redirect_uri = f"http://127.0.0.1:{runner.addresses[0][1]}{CALLBACK_PATH}"
        query = query | {"state": state, "redirect_uri": redirect_uri}
        show_url(f"{issuer}/api/accounts/authorize?{urlencode(query)}")
        return redirect_uri, await asyncio.wait_for(callbacks.get(), WAIT_SECONDS)
    except TimeoutError:
        raise CouncilError(
            f"The browser never came back. It has to run on this machine. {_AGAIN}"
        ) from None
    finally:
        await runner.cleanup()


def _client_in(callback: Mapping[str, str], known: Registration) -> str:
    if "error" in callback or "code" not in callback:
        raise CouncilError(f"The sign-in was declined, so nothing changed. {_AGAIN}")
    client_id = callback.get("client_id", known.client_id)
    if client_id in ("", NEW_CLIENT) or known.client_id not in ("", client_id):
        raise CouncilError(f"OpenAI did not register Council as expected. {_AGAIN}")
    return client_id


async def _identified(
    http: Http, key: Key, tokens: Any, nonce: str, known: Registration
) -> Registration:
    issuer = granted(key, "issuer")
    published = await http.get_json(
        Key(provider="openai", base_url=issuer), "/.well-known/jwks.json"
    )
    unverified = CouncilError(f"OpenAI's proof of identity could not be verified. {_AGAIN}")
    try:
        token = tokens["id_token"]
        claims = jwt.decode(
            token,
            jwt.PyJWKSet.from_dict(published)[jwt.get_unverified_header(token)["kid"]],
            algorithms=["RS256"],
            issuer=issuer,
            audience=known.client_id,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "sub", "nonce"]},
        )
    except (jwt.PyJWTError, AttributeError, LookupError, TypeError):
        raise unverified from None
    if claims["nonce"] != nonce:
        raise unverified
    if known.subject not in ("", claims["sub"]):
        raise CouncilError(
            "That is another ChatGPT account than last time. Add --new-account to switch to it."
        )
    return known.model_copy(
        update={
            "subject": claims["sub"],
            "email": claims.get("email") or "",
            "plan_declined": PLAN_SCOPE not in str(tokens.get("scope")).split(),
        }
    )
