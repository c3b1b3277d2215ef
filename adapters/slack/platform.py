"""Connects Council to Slack, through Socket Mode or over HTTP."""

import asyncio
import logging
import re
from contextlib import AsyncExitStack
from typing import Any

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult

from adapters.chat.inbound import Front
from adapters.chat.outbound import WriteFailed
from adapters.slack.api import TIMEOUT, Api, Json, Network, silent_logger
from adapters.slack.config import SlackConfig
from adapters.slack.install import check_settings, identify, socket_url
from adapters.slack.listeners import Listeners
from adapters.slack.manifest import EVENTS_PATH, SCOPES
from adapters.slack.oauth import OAuth
from adapters.slack.outlet import SlackOutlet
from adapters.slack.workspaces import SLACK, Installation, Workspaces, slack_id
from engine.errors import CouncilError
from engine.store.records import Records

log = logging.getLogger(__name__)

ANYTHING = re.compile("")
PING_SECONDS = 5
CLOSING_GRACE = 2
UNINSTALLED = ("account_inactive", "token_revoked")
NOT_INSTALLED = "Council is not installed in this workspace. Ask whoever runs it for the link."


class SlackPlatform:
    name = SLACK

    def __init__(self, config: SlackConfig, records: Records) -> None:
        self._config = config
        self._workspaces = Workspaces(records)
        self.outlet = SlackOutlet(self._workspaces, config.rate_scale)
        self._socket: AsyncSocketModeHandler | None = None
        self._closing = AsyncExitStack()
        self._is_started = False

    @property
    def is_connected(self) -> bool:
        if not self._socket:
            return self._is_started
        session = self._socket.client.current_session
        return self._is_started and session is not None and not session.closed

    async def start(self, front: Front) -> None:
        check_settings(self._config)
        async with AsyncExitStack() as closing:
            network = Network(self._config.api_url)
            closing.push_async_callback(network.close, CLOSING_GRACE)
            await self._workspaces.load(network)
            await self._add_home(network, front)
            app = self._bolt_app(network, Listeners(front, self._workspaces, self.outlet))
            if routes := self._routes(app, network, front):
                await self._serve(routes, closing)
            await self._connect(app, network, closing)
            self._closing = closing.pop_all()
        self._is_started = True

    async def was_removed(self, workspace: str, app: str) -> bool:
        # A dead token in the settings says only that the operator has a new one to enter.
        if not (known := self._workspaces.get(slack_id(workspace))) or known.is_home:
            return False
        try:
            await known.api.call_patiently("auth.test")
        except WriteFailed as error:
            if str(error) in UNINSTALLED and self._workspaces.get(known.team) is known:
                await self._workspaces.remove(known)
                return True
        return False

    async def close(self) -> None:
        self._is_started = False
        await self._closing.aclose()

    async def _add_home(self, network: Network, front: Front) -> None:
        if not (token := self._config.bot_token):
            return
        api = Api(network, token.get_secret_value())
        identity = await identify(api)
        home = self._workspaces.add_home(network, identity["team_id"], identity["user_id"], token)
        home.api.scopes = api.scopes
        if missing := SCOPES.keys() - api.scopes:
            log.warning("The Slack app lacks %s. Run `council doctor`.", ", ".join(sorted(missing)))
        await front.installed(home.account)

    def _bolt_app(self, network: Network, listeners: Listeners) -> AsyncApp:
        async def authorize(team_id: str | None) -> AuthorizeResult | None:
            known = self._workspaces.get(team_id)
            return AuthorizeResult(enterprise_id=None, team_id=team_id) if known else None

        async def receive(ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
            await ack()
            network.tasks.spawn(listeners.handle(context.team_id, body))

        secret = self._config.signing_secret
        app = AsyncApp(
            name="council",
            logger=silent_logger(),
            client=network.client(),
            authorize=authorize,  # type: ignore[arg-type]  # None is how Bolt is told no
            user_facing_authorize_error_message=NOT_INSTALLED,
            signing_secret=secret.get_secret_value() if secret else "",
            request_verification_enabled=not self._config.app_token,
            process_before_response=True,  # otherwise Bolt polls for the acknowledgement
            ignoring_self_events_enabled=False,  # it would hide the deletion of a posted question
            attaching_conversation_kwargs_enabled=False,
        )
        # Bolt acknowledges only what has a listener.
        for listen in (app.event, app.command, app.action, app.view):
            listen(ANYTHING)(receive)
        return app

    def _routes(self, app: AsyncApp, network: Network, front: Front) -> list[web.RouteDef]:
        async def events(request: web.Request) -> web.Response:
            try:
                parsed = await to_bolt_request(request)
            except (ValueError, TypeError, AttributeError):  # parsed before it is verified
                return web.Response(status=400)
            return await to_aiohttp_response(await app.async_dispatch(parsed))

        async def install(installation: Installation) -> None:
            await front.installed((await self._workspaces.install(network, installation)).account)

        routes = [] if self._config.app_token else [web.post(EVENTS_PATH, events)]
        if self._config.client_id:
            routes += OAuth(self._config, network, install).routes()
        return routes

    async def _serve(self, routes: list[web.RouteDef], closing: AsyncExitStack) -> None:
        server = web.Application()
        server.add_routes(routes)
        # An access log would hold OAuth codes, and the error log quotes requests.
        quiet: dict[str, Any] = {"access_log": None, "logger": silent_logger()}
        runner = web.AppRunner(server, shutdown_timeout=CLOSING_GRACE, **quiet)
        await runner.setup()
        closing.push_async_callback(runner.cleanup)
        host, port = self._config.host, self._config.port
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            raise CouncilError(
                f"Council cannot listen for Slack on {host}:{port} ({error.strerror}). "
                "Choose another SLACK_HTTP_HOST or SLACK_HTTP_PORT."
            ) from None

    async def _connect(self, app: AsyncApp, network: Network, closing: AsyncExitStack) -> None:
        if not self._config.app_token:
            return
        token = self._config.app_token.get_secret_value()
        url = await socket_url(Api(network, token))  # the SDK would retry a bad token for ever
        self._socket = AsyncSocketModeHandler(app, token, ping_interval=PING_SECONDS)
        client = self._socket.client
        closing.push_async_callback(client.close)
        client.wss_uri, client.proxy = url, network.proxy
        try:
            async with asyncio.timeout(TIMEOUT):
                await client.connect()  # type: ignore[no-untyped-call]
        except TimeoutError:
            raise CouncilError(
                "Council could not open Slack's WebSocket. Check that the firewall and any proxy "
                "allow wss:// connections to slack.com."
            ) from None
