"""The stand-in itself: its state, its HTTP front door, and the controls that tests use."""

import mimetypes
import time
from dataclasses import dataclass
from functools import partial

import orjson
from aiohttp import web

from tests.standins.chat import ChatStandIn, Seen
from tests.standins.discord import limits, world
from tests.standins.discord.gateway import Gateway
from tests.standins.discord.member import DiscordMember
from tests.standins.discord.routes import ROUTES, Call
from tests.standins.discord.schema import schema_faults
from tests.standins.discord.world import Channel, Guild, Refusal


@dataclass
class Fault:
    status: int
    times: int
    after: int
    applied: bool
    retry_after: float


def _reply(status, body, headers):
    # discord.py wants this exact content type, and takes a 429 without Via for a ban.
    headers = headers | {"Content-Type": "application/json", "Via": "1.1 google"}
    if body is None:
        return web.Response(status=204, headers=headers | {"Content-Type": "text/html"})
    return web.Response(status=status, body=orjson.dumps(body), headers=headers)


async def _read_call(request):
    if request.content_type != "multipart/form-data":
        return Call(orjson.loads(await request.read() or b"{}"), {}, request.query)
    form = await request.post()
    files = {}
    for part in form.values():
        if isinstance(part, web.FileField):
            with part.file:
                files[part.filename] = part.file.read()
    return Call(orjson.loads(form["payload_json"]), files, request.query)


class DiscordStandIn(ChatStandIn):
    """The person "owner" owns the app and the server "home"."""

    name = "discord"
    token = "stand-in.discord.token"

    def __init__(self, time_scale=1.0, *, check_schema=True, content_intent=True):
        super().__init__()
        self.time_scale = time_scale
        self.check_schema = check_schema
        self.content_intent = content_intent  # the switch in the developer portal
        self.application = {}  # changes to the application's description
        self.granted = world.INVITED_WITH  # as the list of servers reports it
        self.starts_left = 1000
        self.automod = ""  # a word that the servers' filter refuses
        self.new_id = world.Snowflakes()
        self.bot = world.user_payload(self.new_id(), "Council", bot=True)
        self.gateway = Gateway(self)
        self.commands = []
        self.guilds, self.channels, self.users, self.people = {}, {}, {}, {}
        self.by_id, self.interactions, self.nonces, self.downloads = {}, {}, {}, {}
        self._limits = limits.RateLimits(time_scale)
        self._faults = {}
        self._clock_moved = 0
        self._last_event = None
        self.owner = self.person("owner")
        self.guild("away")

    async def start(self):
        app = web.Application(client_max_size=25 << 20)
        app.router.add_get("/gateway", self.gateway.serve)
        app.router.add_get("/files/{id}", self._download)
        for method, path, name, handler in ROUTES:
            serve = partial(self._serve, path, name, handler)
            app.router.add_route(method, "/api/v10" + path, serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.url}/api/v10"
        self.gateway_url = f"{self.url.replace('http', 'ws')}/gateway"

    async def close(self):
        await self.gateway.drop()
        await self._runner.cleanup()

    @property
    def env(self):
        return {
            "DISCORD_TOKEN": self.token,
            "DISCORD_API_URL": self.api_url,
            "DISCORD_GATEWAY_URL": self.gateway_url,
            "COUNCIL_RATE_SCALE": str(1 / self.time_scale),
        }

    async def connected(self):
        await self.until(lambda: self.gateway.is_connected and self.commands, "a bot connect")

    def now(self):
        return time.monotonic() + self._clock_moved

    def move_clock(self, seconds):
        """Age interaction tokens and nonces."""
        self._clock_moved += seconds

    def guild(self, workspace):
        if workspace not in self.guilds:
            # Consecutive milliseconds, so that consecutive servers are on different shards.
            id_ = str((1 << 60) + (len(self.guilds) << 22))
            owner_id = self.people["owner"].id if workspace == "home" else self.new_id()
            guild = Guild(id_, workspace, owner_id, self.new_id(), self.new_id())
            self.guilds[workspace] = guild
            self._add_channel(guild, "general")
            self.gateway.dispatch(guild, "GUILD_CREATE", self.describe(guild))
        return self.guilds[workspace]

    def describe(self, guild):
        threads = [c for c in self.channels.values() if c.parent and c.guild is guild]
        return guild.payload(self.bot, threads)

    def person(self, name, *, workspace="home", admin=False, guest=False, groups=()):
        if name not in self.people:
            member = self.people[name] = DiscordMember(self, name)
            self.users[member.id] = member
            self.channels[member.direct.id] = member.direct
        member = self.people[name]
        member.guild, member.is_admin, member.is_guest = self.guild(workspace), admin, guest
        member.groups = [
            group if group.isdigit() else self.group(group, workspace=workspace) for group in groups
        ]
        return member

    async def channel(self, name, *, workspace="home", bot_may_post=True, denied=0, kind=0):
        guild = self.guild(workspace)
        event = "CHANNEL_UPDATE" if name in guild.channels else "CHANNEL_CREATE"
        channel = guild.channels.get(name) or self._add_channel(guild, name, kind)
        channel.denied = denied | (0 if bot_may_post else world.SEND | world.SEND_IN_THREADS)
        self.gateway.dispatch(guild, event, channel.payload())
        return channel.id

    def _add_channel(self, guild, name, kind=world.TEXT_CHANNEL):
        channel = Channel(self.new_id(), name, guild, kind)
        guild.channels[name] = self.channels[channel.id] = channel
        return channel

    def add_thread(self, parent, name, *, id_=None, private=False, announce=True):
        kind = world.PRIVATE_THREAD if private else world.PUBLIC_THREAD
        thread = Channel(id_ or self.new_id(), name, parent.guild, kind, parent)
        self.channels[thread.id] = thread
        if starter := self.by_id.get(thread.id):
            starter.raw = starter.raw | {"flags": starter.raw["flags"] | 1 << 5}
        if announce:
            self.gateway.dispatch(parent.guild, "THREAD_CREATE", thread.payload())
        return thread

    def archive_threads(self):
        """As Discord does to quiet threads, which keeps a server under its cap on active ones."""
        for thread in self.channels.values():
            if thread.parent and not thread.archived:
                thread.archived = True
                self.gateway.dispatch(thread.guild, "THREAD_UPDATE", thread.payload())

    def group(self, name, *, workspace="home"):
        guild = self.guild(workspace)
        if name not in guild.groups:
            guild.groups[name] = self.new_id()
            role = world.role_payload(guild.groups[name], name)
            self.gateway.dispatch(guild, "GUILD_ROLE_CREATE", {"guild_id": guild.id, "role": role})
        return guild.groups[name]

    def add_message(self, channel, author, *, only_for=None):
        seen = Seen(self.new_id(), (channel.parent or channel).id, from_bot=author is self.bot)
        seen.thread = channel.id if channel.parent else None
        seen.only_for = only_for or (channel.recipient and channel.recipient.name)
        seen.raw = world.message_payload(seen.id, channel, author)
        self.messages.append(seen)
        self.by_id[seen.id] = seen
        if not only_for:
            channel.history.append(seen)
        return seen

    def remove_message(self, seen):
        seen.deleted = True
        channel = self.channels[seen.raw["channel_id"]]
        event = {"id": seen.id, "channel_id": channel.id}
        event |= {"guild_id": channel.guild.id} if channel.guild else {}
        self.gateway.dispatch(channel.guild, "MESSAGE_DELETE", event)
        self.touch()

    def as_bot_sees(self, channel, seen, has_intent):
        if has_intent or seen.from_bot or not channel.guild or self.bot in seen.raw["mentions"]:
            return seen.raw
        return seen.raw | {"content": "", "attachments": []}

    def announce(self, channel, seen, member=None):
        if not channel.permissions & world.VIEW:
            return
        event = self.as_bot_sees(channel, seen, self.gateway.gets_content(channel.guild))
        if channel.guild:
            event = event | {"guild_id": channel.guild.id}
            event |= {"member": member.in_guild(channel.guild)} if member else {}
        (self.deliver if member else self.gateway.dispatch)(channel.guild, "MESSAGE_CREATE", event)

    def deliver(self, guild, name, data):
        self._last_event = guild, name, data
        self.gateway.dispatch(guild, name, data)

    def attachment(self, name, content):
        id_ = self.new_id()
        self.downloads[id_] = content
        url = f"{self.url}/files/{id_}"
        described = {"id": id_, "filename": name, "size": len(content), "url": url}
        return described | {"proxy_url": url, "content_type": mimetypes.guess_type(name)[0]}

    def fail(self, write, *, status, times=1, after=0, applied=False, retry_after=0.05):
        """discord.py itself sleeps out a 429, and waits a second or more after a 500 or 502."""
        self._faults[write] = Fault(status, times, after, applied, retry_after)

    async def redeliver(self):
        data = self._last_event[2]
        if "token" in data:
            self.interactions[data["token"]].was_redelivered = True
        self.gateway.dispatch(*self._last_event)

    async def drop_connection(self):
        await self.gateway.drop()

    async def uninstall(self, workspace="home"):
        guild = self.guild(workspace)
        guild.has_bot = False
        self.gateway.dispatch(guild, "GUILD_DELETE", {"id": guild.id})

    async def install(self, workspace="home"):
        guild = self.guild(workspace)
        guild.has_bot = True
        self.gateway.dispatch(guild, "GUILD_CREATE", self.describe(guild))

    async def outage(self, workspace="home"):
        """The server becomes unavailable, then comes back."""
        guild = self.guild(workspace)
        self.gateway.dispatch(guild, "GUILD_DELETE", {"id": guild.id, "unavailable": True})
        self.gateway.dispatch(guild, "GUILD_CREATE", self.describe(guild) | {"unavailable": False})

    async def _download(self, request):
        content = self.downloads.get(request.match_info["id"])
        return web.Response(status=404 if content is None else 200, body=content)

    async def _serve(self, path, name, handler, request):
        call = await _read_call(request)
        record = {"at": time.time(), "name": name, "body": call.body}
        headers = {}
        try:
            headers = self._admit(request, name)
            is_checked = call.body and self.check_schema
            if is_checked and (faults := schema_faults(request.method, path, call.body)):
                raise Refusal(400, 50035, "; ".join(faults))
            status, body = 200, self._run(name, partial(handler, self, call, **request.match_info))
        except limits.Limited as limited:
            status, body, headers = 429, limited.body, limited.headers
        except Refusal as refusal:
            status, body = refusal.status, {"code": refusal.code, "message": "Refused"}
            if refusal.fault:
                self.violations.append(f"{name}: {refusal.fault}")
        self.requests.append(record | {"status": status})
        self.touch()
        return _reply(status, body, headers)

    def _admit(self, request, name):
        parts = request.match_info
        if token := parts.get("webhook_token"):
            return self._limits.spend("webhook", token, limits.PER_TOKEN)
        if "interaction_token" in parts:
            return {}
        if request.headers.get("Authorization") != f"Bot {self.token}":
            raise Refusal(401, 0)
        self._limits.spend("global", "", limits.GLOBAL)
        if "channel_id" in parts:
            return self._limits.spend(name, parts["channel_id"], limits.PER_CHANNEL)
        return {}

    def _run(self, name, handle):
        fault = self._faults.get(name)
        if not fault or not fault.times:
            return handle()
        if fault.after:
            fault.after -= 1
            return handle()
        fault.times -= 1
        if fault.applied:
            handle()
        if fault.status == 429:
            raise limits.Limited(fault.retry_after)
        raise Refusal(fault.status, {400: 50035, 403: 50013, 404: 10008}.get(fault.status, 0))
