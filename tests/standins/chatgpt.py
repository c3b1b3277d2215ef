"""OpenAI's side of Sign in with ChatGPT, refusing what its documentation says it refuses."""

import asyncio
import base64
import hashlib
import secrets
import time
from functools import cache
from urllib.parse import urlencode

import aiohttp
import jwt
import orjson
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

RESOURCE = "https://api.openai.com/v1"
BODY_FIELDS = {"model", "input", "instructions", "store", "stream", "reasoning"}
USAGE = {"input_tokens": 9, "output_tokens": 5, "output_tokens_details": {"reasoning_tokens": 3}}


@cache
def signing_key(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _refuse(code, status=400):
    return web.json_response({"error": code}, status=status)


class ChatGptStandIn:
    def __init__(self):
        self.authorizations = []
        self.bodies = []
        self.renewals = 0
        self.access_tokens = set()
        self.refresh_tokens = set()
        # What a test may change:
        self.callback = {}
        self.claims = {}
        self.tokens = {}
        self.signer = "published"
        self.token_status = 200
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.ending = {"type": "response.completed", "response": {"usage": USAGE}}
        self._codes = {}
        self._browsers = []

    async def start(self):
        app = web.Application()
        app.router.add_get("/api/accounts/authorize", self._authorize)
        app.router.add_post("/api/accounts/oauth/token", self._token)
        app.router.add_get("/.well-known/jwks.json", self._published_keys)
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/responses", self._respond)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.url}/v1"
        return self

    async def close(self):
        await asyncio.gather(*self._browsers, return_exceptions=True)
        await self._runner.cleanup()

    def browse(self, url):
        """A person opens the link and approves."""
        assert url.startswith(self.url)

        async def visit():
            async with aiohttp.ClientSession() as browser, browser.get(url):
                pass

        self._browsers.append(asyncio.create_task(visit()))

    async def _authorize(self, request):
        query = dict(request.query)
        self.authorizations.append(query)
        assert query["redirect_uri"].startswith("http://127.0.0.1:")
        assert (query["resource"], query["response_type"]) == (RESOURCE, "code")
        callback = {"code": secrets.token_hex(8), "state": query["state"]}
        if query["client_id"] == "dynamic_agent_client":
            callback["client_id"] = f"oaiapp_{len(self.authorizations)}"
        self._codes[callback["code"]] = query | callback
        raise web.HTTPFound(f"{query['redirect_uri']}?{urlencode(callback | self.callback)}")

    async def _token(self, request):
        form = await request.post()
        if self.token_status != 200:
            return _refuse("scripted", self.token_status)
        if not form["client_id"].startswith("oaiapp_") or form["resource"] != RESOURCE:
            return _refuse("invalid_client")
        if form["grant_type"] == "refresh_token":
            if form["refresh_token"] not in self.refresh_tokens:
                self.refresh_tokens.clear()
                return _refuse("refresh_token_reused")
            self.refresh_tokens.remove(form["refresh_token"])
            self.renewals += 1
            await self.may_answer.wait()
            return web.json_response(self._new_tokens() | self.tokens)

        asked = self._codes.pop(form["code"], {})
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        same = all(asked.get(name) == form[name] for name in ("client_id", "redirect_uri"))
        if not same or asked["code_challenge"] != proof:
            return _refuse("invalid_grant")
        claims = {"iss": self.url, "aud": form["client_id"], "exp": time.time() + 3600}
        claims |= {"sub": "user-1", "email": "user@example.com", "nonce": asked["nonce"]}
        signer = jwt.Key.load(signing_key(self.signer), "RS256")
        identity = jwt.encode(claims | self.claims, signer, "RS256", {"kid": "1"})
        granted = {"id_token": identity, "scope": asked["scope"]}
        return web.json_response(self._new_tokens() | granted | self.tokens)

    def _new_tokens(self):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access_tokens.add(access)
        self.refresh_tokens.add(refresh)
        return {"access_token": access, "refresh_token": refresh, "expires_in": 3600}

    async def _published_keys(self, request):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(
            signing_key("published").public_key(), as_dict=True
        )
        return web.json_response({"keys": [key | {"kid": "1"}]})

    def _admit(self, request):
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.access_tokens:
            raise web.HTTPUnauthorized(text='{"detail": "Unauthorized"}')

    async def _models(self, request):
        self._admit(request)
        shown = {"gpt-6-luna": "list", "gpt-6.2-sol": "list", "internal": "hide"}
        models = [{"slug": s, "display_name": s, "visibility": v} for s, v in shown.items()]
        return web.json_response({"models": models})

    async def _respond(self, request):
        self._admit(request)
        body = await request.json()
        self.bodies.append(body)
        has_system = any(item["role"] == "system" for item in body["input"])
        if set(body) - BODY_FIELDS or body["store"] or not body["stream"] or has_system:
            return _refuse({"code": "subscription_sharing_unsupported_capability"})
        events = [
            {"type": "response.created"},
            {"type": "response.reasoning_summary_text.delta", "delta": "Hmm."},
            {"type": "response.output_text.delta", "delta": "Hello, "},
            {"type": "response.output_text.delta", "delta": "world."},
            self.ending,
        ]
        frames = (
            b"event: %b\ndata: %b\n\n" % (e["type"].encode(), orjson.dumps(e)) for e in events
        )
        return web.Response(body=b"".join(frames), content_type="text/event-stream")
