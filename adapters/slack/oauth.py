"""Lets other workspaces install the app: https://docs.slack.dev/authentication/installing-with-oauth"""

import hmac
import logging
import secrets
import time
from collections.abc import Awaitable, Callable

from aiohttp import web
from pydantic import SecretStr

from adapters.chat.outbound import WriteFailed
from adapters.slack.api import Api, Network
from adapters.slack.config import SlackConfig
from adapters.slack.manifest import INSTALL_PATH, REDIRECT_PATH, SCOPES
from adapters.slack.workspaces import Installation
from engine.errors import CouncilError

log = logging.getLogger(__name__)

COOKIE = "council_install"
STATE_SECONDS = 600


class OAuth:
    def __init__(
        self,
        config: SlackConfig,
        network: Network,
        install: Callable[[Installation], Awaitable[None]],
    ) -> None:
        assert config.client_id and config.client_secret and config.public_url
        self._client_id, self._secret = config.client_id, config.client_secret
        self._network, self._install = network, install
        self._base = config.public_url.rstrip("/")

    def routes(self) -> list[web.RouteDef]:
        return [web.get(INSTALL_PATH, self._begin), web.get(REDIRECT_PATH, self._finish)]

    async def _begin(self, request: web.Request) -> web.Response:
        state = self._signed(f"{int(time.time()) + STATE_SECONDS}.{secrets.token_hex(16)}")
        address = self._network.api_url.with_path("/oauth/v2/authorize").with_query(
            client_id=self._client_id,
            scope=",".join(SCOPES),
            redirect_uri=self._base + REDIRECT_PATH,
            state=state,
        )
        response = web.Response(status=302, headers={"Location": str(address)})
        response.set_cookie(
            COOKIE,
            state,
            max_age=STATE_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=self._base.startswith("https:"),
        )
        return response

    async def _finish(self, request: web.Request) -> web.Response:
        try:
            await self._install(await self._exchange(request))
            response = web.Response(text="Council is installed. In Slack, type /council to begin.")
        except CouncilError as error:
            text = f"{error} To start again, open {self._base}{INSTALL_PATH}"
            response = web.Response(status=400, text=text)
        response.del_cookie(COOKIE)
        return response

    async def _exchange(self, request: web.Request) -> Installation:
        if not self._began_here(request):
            raise CouncilError("This installation has expired, or was begun in another browser.")
        if "code" not in request.query:
            raise CouncilError("The installation was cancelled.")
        try:
            granted = await Api(self._network, None).call_patiently(
                "oauth.v2.access",
                client_id=self._client_id,
                client_secret=self._secret.get_secret_value(),
                code=request.query["code"],
                redirect_uri=self._base + REDIRECT_PATH,
            )
        except WriteFailed as error:
            log.warning("Slack refused an installation: %s", error)
            raise CouncilError(f"Slack refused the installation ({error}).") from None
        if granted.get("is_enterprise_install"):
            raise CouncilError("Install Council in a workspace, not in a whole organisation.")
        return Installation(
            team=granted["team"]["id"],
            bot_user=granted["bot_user_id"],
            token=SecretStr(granted["access_token"]),
            since=time.time(),
        )

    def _began_here(self, request: web.Request) -> bool:
        """The state is one of ours, is still young, and is the one that this browser was given."""
        state = request.query.get("state", "")
        claim = state.rpartition(".")[0]
        return (
            state.isascii()
            and hmac.compare_digest(state, self._signed(claim))
            and request.cookies.get(COOKIE) == state
            and time.time() < int(claim.partition(".")[0])
        )

    def _signed(self, claim: str) -> str:
        signature = hmac.digest(self._secret.get_secret_value().encode(), claim.encode(), "sha256")
        return f"{claim}.{signature.hex()}"
