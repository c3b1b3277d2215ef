"""The stand-in's HTTP server, its rate limits and the levers that tests pull."""

import asyncio
import base64
import itertools
import math
import mimetypes
import socket
import time
from collections import defaultdict, deque

import aiohttp
from aiohttp import web
from yarl import URL

from adapters.slack.manifest import SCOPES
from tests.standins.chat import ChatStandIn
from tests.standins.slack import rules
from tests.standins.slack.delivery import SIGNING_SECRET, Delivery
from tests.standins.slack.member import SlackMember
from tests.standins.slack.methods import Methods
from tests.standins.slack.rules import Refusal, require
from tests.standins.slack.world import Channel, Team, wire

APP_TOKEN = "xapp-1-A0000-0000-standinapptoken"
CLIENT_ID, CLIENT_SECRET = "1000.2000", "c1ient5ecret0f7he57and1n"
WRITES = {
    "post": "chat.postMessage",
    "edit": "chat.update",
    "delete": "chat.delete",
    "stream start": "chat.startStream",
    "stream append": "chat.appendStream",
    "stream stop": "chat.stopStream",
}


class SlackStandIn(ChatStandIn):
    """Workspaces other than "home" install the app through OAuth when someone there first acts."""

    name = "slack"

    def __init__(self, time_scale=1.0, *, over_http=False):
        super().__init__()
        self.time_scale, self.over_http = time_scale, over_http
        self.scopes = set(SCOPES)
        self.streams_work, self.refuses_markdown = True, False
        self.sessions = {}  # thread -> an agent session's status
        self.teams, self.channels, self.members, self.files = {}, {}, {}, {}
        self.triggers, self.response_urls, self.codes = {}, {}, {}
        self.methods, self.delivery = Methods(self), Delivery(self)
        self._numbers = itertools.count(1)
        self._skipped = 0
        self._calls, self._faults = defaultdict(deque), defaultdict(deque)
        self._last_delivered = ()
        self._installing = asyncio.Lock()
        self.team("home")
        self.team("away")

    async def start(self):
        app = web.Application(client_max_size=64 << 20)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self.delivery.serve)
        app.router.add_post("/respond/{id}", self._respond)
        app.router.add_get("/files/{id}", self._download)
        app.router.add_post("/upload/{id}", self._upload)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        # Bound but not listening, which keeps the port for the bot's own web server.
        self._bot_port = socket.socket()
        self._bot_port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._bot_port.bind(("127.0.0.1", 0))
        self.bot_url = f"http://127.0.0.1:{self._bot_port.getsockname()[1]}"
        self.browser = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    async def close(self):
        await self.delivery.close()
        await self.browser.close()
        await self._runner.cleanup()
        self._bot_port.close()

    @property
    def env(self):
        mode = {"SLACK_SIGNING_SECRET": SIGNING_SECRET} if self.over_http else {}
        return {
            **(mode or {"SLACK_APP_TOKEN": APP_TOKEN}),
            "SLACK_BOT_TOKEN": self.teams["home"].token,
            "SLACK_API_URL": f"{self.url}/api/",
            "SLACK_CLIENT_ID": CLIENT_ID,
            "SLACK_CLIENT_SECRET": CLIENT_SECRET,
            "SLACK_HTTP_HOST": "127.0.0.1",
            "SLACK_HTTP_PORT": str(URL(self.bot_url).port),
            "SLACK_PUBLIC_URL": self.bot_url,
            "COUNCIL_RATE_SCALE": str(1 / self.time_scale),
        }

    async def connected(self):
        await self.until(lambda: self.over_http or self.delivery.socket, "a connection")

    def team(self, name):
        if name not in self.teams:
            id_ = self.new_id("T")
            team = Team(id_, name, f"xoxb-1000-2000-standin{id_}", self.new_id("U"), name == "home")
            self.teams[name] = team
            self._add_channel("general", team)
        return self.teams[name]

    def person(self, name, *, workspace="home", admin=False, guest=False, groups=()):
        team = self.team(workspace)
        known = (m for m in self.members.values() if m.name == name and m.team is team)
        member = next(known, None) or SlackMember(self, name, team)
        self.members[member.id] = member
        member.admin, member.guest = admin, guest
        ids = team.groups.values()
        member.groups = {g if g in ids else self.group(g, workspace=workspace) for g in groups}
        return member

    async def channel(self, name, *, workspace="home", bot_may_post=True):
        team = self.team(workspace)
        known = (c for c in self.channels.values() if c.name == name and c.team is team)
        channel = next(known, None) or self._add_channel(name, team)
        if not bot_may_post:
            channel.is_private, channel.has_bot = True, False
        return channel.id

    def _add_channel(self, name, team):
        channel = Channel(self.new_id("C"), name, team)
        self.channels[channel.id] = channel
        return channel

    def group(self, name, *, workspace="home"):
        return self.team(workspace).groups.setdefault(name, self.new_id("S"))

    def fail(self, write, *, status, times=1, after=0, applied=False, retry_after=0.05, error=""):
        """`write` may also be a method's name. Status 200 with an `error` is an `ok: false`."""
        fault = (status, applied, retry_after, error or "internal_error")
        self._faults[WRITES.get(write, write)].extend([None] * after + [fault] * times)

    def advance(self, seconds):
        """Move the clock by which streams, trigger ids and response URLs expire."""
        self._skipped += seconds

    def now(self):
        return time.monotonic() + self._skipped

    def calls(self, method):
        return [request for request in self.requests if request["name"] == method]

    async def redeliver(self):
        await self.connected()
        await asyncio.gather(*(self.delivery.send(*e, attempt=2) for e in self._last_delivered))

    async def drop_connection(self):
        for connection in list(self.delivery.sockets):
            await connection.close()

    async def uninstall(self, workspace="home"):
        team = self.team(workspace)
        await self.ready_for(team)
        team.is_revoked = True
        revoked = {"type": "tokens_revoked", "tokens": {"bot": [team.bot_user]}}
        await self.send_events(team, revoked, {"type": "app_uninstalled"})

    async def install(self, workspace):
        """Go through the app's OAuth flow as a browser would; return its last status and page."""
        team = self.team(workspace)
        async with self.browser.get(f"{self.bot_url}/slack/install", allow_redirects=False) as r:
            asked = URL(r.headers["Location"])
        assert str(asked.with_query(None)) == f"{self.url}/oauth/v2/authorize"
        assert asked.query["client_id"] == CLIENT_ID
        back = {"code": self.new_code(team), "state": asked.query["state"]}
        async with self.browser.get(asked.query["redirect_uri"], params=back) as response:
            return response.status, await response.text()

    async def ready_for(self, team):
        await self.connected()
        async with self._installing:
            if not team.is_installed:
                status, page = await self.install(team.name)
                assert status == 200, page

    async def deliver(self, *envelopes):
        self._last_delivered = envelopes
        await asyncio.gather(*(self.delivery.send(*envelope) for envelope in envelopes))

    async def send_events(self, team, *events):
        await self.ready_for(team)
        await self.deliver(*(("events_api", self._callback(team, event)) for event in events))

    def announce(self, channel, event):
        event = {**event, "channel": channel.id, "channel_type": channel.type}
        self.delivery.in_background(self.delivery.echo(self._callback(channel.team, event)))

    def announce_change(self, message):
        self.announce(self.channels[message.channel], self.change_event(message))

    def change_event(self, message, **changes):
        before = wire(message)
        event = {"type": "message", "subtype": "message_changed", "ts": self.new_ts()}
        return {**event, "message": {**before, **changes}, "previous_message": before}

    def remove(self, message):
        """Delete a message, and return the event that says so."""
        message.deleted = True
        self.touch()
        others = self.channels[message.channel].messages.values()
        if any(other.thread == message.id and not other.deleted for other in others):
            return self.change_event(message, subtype="tombstone", thread_ts=message.id)
        event = {"type": "message", "subtype": "message_deleted", "ts": self.new_ts()}
        return {**event, "deleted_ts": message.id, "previous_message": wire(message)}

    def _callback(self, team, event):
        return {
            "type": "event_callback",
            "team_id": team.id,
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{"team_id": team.id, "user_id": team.bot_user, "is_bot": True}],
            "event": event,
        }

    def is_streaming(self, message):
        stream = message.raw.get("stream", {})
        return stream.get("state") == "open" and self.now() - stream["began"] < rules.STREAM_SECONDS

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):08}"

    def new_ts(self):
        return f"{int(time.time())}.{next(self._numbers) % 1_000_000:06}"

    def new_trigger(self, member):
        trigger = self.new_id(f"{time.time()}.")
        self.triggers[trigger] = (member, self.now())
        return trigger

    def new_code(self, team):
        code = self.new_id("code")
        self.codes[code] = team
        return code

    def new_response_url(self, member, channel, message=None):
        id_ = self.new_id("R")
        self.response_urls[id_] = (member, channel, message, self.now(), itertools.count(1))
        return f"{self.url}/respond/{id_}"

    async def _api(self, request):
        name = request.match_info["method"]
        is_json = request.content_type == "application/json"
        args = {**request.query, **(await request.json() if is_json else await request.post())}
        token = request.headers.get("Authorization", "").partition(" ")[2]
        fault = self._faults[name].popleft() if self._faults[name] else None
        status, applied, wait, error = fault or (200, True, 0, "")
        if not fault and (wait := self._wait_for(name, token, args)):
            status, applied = 429, False
        answer = self._attempt(name, lambda: self._call(name, token, args)) if applied else {}
        if fault or status == 429:
            answer = {"ok": False, "error": "ratelimited" if status == 429 else error}
        self._record(name, args, status, answer)
        headers = {"Retry-After": str(wait)} if status == 429 else {}
        headers["X-OAuth-Scopes"] = ",".join(self.scopes)
        if status >= 500:
            return web.Response(status=status, text="<h1>Error</h1>", content_type="text/html")
        return web.json_response(answer, status=status, headers=headers)

    def _attempt(self, name, work):
        try:
            return {"ok": True, **work()}
        except Refusal as refusal:
            if refusal.fault:
                self.violations.append(f"{name}: {refusal.code}: {refusal.fault}")
            return {"ok": False, "error": refusal.code}
        except KeyError as missing:
            self.violations.append(f"{name}: {missing} is missing")
            return {"ok": False, "error": "invalid_arguments"}

    def _record(self, name, body, status, answer):
        call = {"at": time.time(), "name": name, "body": body, "status": status}
        self.requests.append({**call, "error": answer.get("error")})
        self.touch()

    def _call(self, name, token, args):
        if name == "oauth.v2.access":
            return self._exchange_code(token, args)
        if name == "apps.connections.open":
            if token != APP_TOKEN:
                raise Refusal("invalid_auth")
            return {"url": f"{self.url.replace('http', 'ws')}/socket"}
        team = next((team for team in self.teams.values() if team.token == token), None)
        if not team or team.is_revoked:
            raise Refusal("account_inactive" if team else "invalid_auth")
        return self.methods.call(name, team, args)

    def _exchange_code(self, basic, args):
        sent = base64.b64decode(basic).decode() or f"{args['client_id']}:{args['client_secret']}"
        if sent != f"{CLIENT_ID}:{CLIENT_SECRET}":
            raise Refusal("bad_client_secret")
        if not (team := self.codes.pop(args["code"], None)):
            raise Refusal("invalid_code")
        team.is_installed, team.is_revoked = True, False
        named = {"id": team.id, "name": team.name}
        return {"access_token": team.token, "bot_user_id": team.bot_user, "team": named}

    def _wait_for(self, name, token, args):
        """Count the call, or return the seconds until the rate limits would let it through."""
        limits = [((token, name), rules.PER_MINUTE[name], 60)] if name in rules.PER_MINUTE else []
        if name == "chat.postMessage":
            limits.append((args.get("channel"), *rules.POSTS_PER_CHANNEL))
        now, wait = time.monotonic(), 0
        for bucket, most, seconds in limits:
            calls, window = self._calls[bucket], seconds * self.time_scale
            while calls and calls[0] <= now - window:
                calls.popleft()
            if len(calls) >= most:
                wait = max(wait, calls[0] + window - now)
        for bucket, _, _ in () if wait else limits:
            self._calls[bucket].append(now)
        return math.ceil(wait) if self.time_scale == 1 else wait

    async def _respond(self, request):
        args = await request.json()
        answer = self._attempt("response_url", lambda: self._reply(request.match_info["id"], args))
        status = 200 if answer["ok"] else 404 if answer["error"].endswith("_url") else 400
        self._record("response_url", args, status, answer)
        return web.Response(status=status, text=answer.get("error", "ok"))

    def _reply(self, url_id, args):
        member, channel, clicked, issued, uses = self.response_urls[url_id]
        if self.now() - issued > 1800:
            raise Refusal("expired_url")
        require(next(uses) <= 5, "a sixth use", "used_url")
        self.methods.inspect(args)
        if clicked and args.get("replace_original", True):
            if not clicked.only_for:
                self.violations.append("a public message was replaced through a response_url")
            message = clicked
        else:
            reader = None if args.get("response_type") == "in_channel" else member
            message = self.methods.create(channel, args, only_for=reader)
        self.methods.write(message, args)
        return {}

    async def _download(self, request):
        tokens = [f"Bearer {team.token}" for team in self.teams.values()]
        if request.headers.get("Authorization") not in tokens or "files:read" not in self.scopes:
            page = "<!DOCTYPE html><html><title>Slack</title>Sign in to your workspace</html>"
            return web.Response(text=page, content_type="text/html")
        name, content = self.files[request.match_info["id"]]
        if isinstance(content, URL):  # the file has moved
            raise web.HTTPFound(content)
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        headers = {"Content-Disposition": "attachment"}
        return web.Response(body=content, content_type=media_type, headers=headers)

    async def _upload(self, request):
        file_id = request.match_info["id"]
        self.files[file_id] = (self.files[file_id][0], await request.read())
        return web.Response(text="OK")
