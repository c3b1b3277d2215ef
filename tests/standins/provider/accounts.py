"""Everything but chat: model lists, key checks and OpenRouter's sign-in."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qs, urlsplit

from aiohttp import web

from tests.standins.provider.catalogue import default_models, hosts_of
from tests.standins.provider.scripts import Refuse

PUBLIC_LISTS = ("openrouter", "ollama", "custom")


def respond(refusal):
    body = refusal.body
    if body is None:
        body = {"error": {"code": refusal.status, "message": f"scripted failure {refusal.status}"}}
    if isinstance(body, str | bytes):
        return web.Response(status=refusal.status, body=body, headers=refusal.headers)
    return web.json_response(body, status=refusal.status, headers=refusal.headers)


def rejection(provider, key):
    if provider == "gemini":
        details = [{"reason": "API_KEY_INVALID"}]
        return Refuse(400, [{"error": {"message": "API key not valid.", "details": details}}])
    if provider == "xai":
        return Refuse(400, {"code": "invalid-argument", "error": "Incorrect API key provided."})
    if provider == "openai":
        message = f"Incorrect API key provided: {key}."
        return Refuse(401, {"error": {"message": message, "code": "invalid_api_key"}})
    return Refuse(401)


def provider_of(request):
    """The first part of the path, or "direct" for the plain /v1 that benchmarks use."""
    first = request.path.split("/")[1]
    return "direct" if first in ("v1", "chat", "models") else first


def key_of(request):
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return bearer or request.headers.get("x-api-key", "")


class Accounts:
    def __init__(self):
        self.models = default_models()
        self.pages = {}
        """Other answers by path: JSON data, a Refuse, or an async function of the posted JSON."""
        self.lookups = []
        """(path, key) of every request that was not a model call."""
        self._challenges = {}

    def approve(self, sign_in_url):
        """What a person does on OpenRouter's sign-in page. Returns the code that it shows."""
        code = secrets.token_hex(8)
        self._challenges[code] = parse_qs(urlsplit(sign_in_url).query)["code_challenge"][0]
        return code

    async def _look_up(self, request):
        provider, key = provider_of(request), key_of(request)
        self.lookups.append((request.path, key))
        path = request.path.partition("/v1")[2] or request.path
        if request.path in self.pages:
            found = self.pages[request.path]
            if callable(found):
                found = await found(await request.json())
        elif (provider, path) == ("openrouter", "/auth/keys"):
            found = self._trade_code(await request.json())
        elif provider == "anthropic" and not (
            "x-api-key" in request.headers and "anthropic-version" in request.headers
        ):
            found = Refuse(401)
        elif "bad" in key and not (path == "/models" and provider in PUBLIC_LISTS):
            found = rejection(provider, key)
        else:
            found = self._page(provider, path, key, request.path)
        return respond(found) if isinstance(found, Refuse) else web.json_response(found)

    def _page(self, provider, path, key, whole_path):
        models = self.models.get(provider, self.models["custom"])
        if path in ("/models", "/models/user") and "/api/" not in whole_path:
            return models if isinstance(models, Refuse) else {"object": "list", "data": models}
        if (provider, path) == ("openrouter", "/key"):
            return {"data": {"is_free_tier": "free" in key, "limit_remaining": None}}
        if (provider, path) == ("xai", "/api-key"):
            return {"api_key_blocked": False, "team_blocked": "broke" in key}
        if provider == "openrouter" and isinstance(models, list):
            for entry in models:
                if path == f"/models/{entry['id']}/endpoints":
                    return {"data": {"id": entry["id"], "endpoints": hosts_of(entry)}}
        if provider == "lmstudio":
            return {"error": f"Unexpected endpoint or method. ({path})"}
        return Refuse(404)

    def _trade_code(self, body):
        digest = hashlib.sha256(body["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        if body.get("code_challenge_method") != "S256":
            return Refuse(400)
        if self._challenges.pop(body["code"], None) != proof:
            return Refuse(403)
        return {"key": f"sk-or-v1-{secrets.randbits(200):064d}", "user_id": "user_1"}
