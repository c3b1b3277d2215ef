"""The WebSocket side: sessions, heartbeats, shards, and the replay after a resume."""

import asyncio
import time
from collections import deque
from contextlib import suppress

import orjson
from aiohttp import WSMsgType, web

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
MESSAGE_CONTENT = 1 << 15


class Connection:
    """Frames leave in order, and sending one never suspends."""

    def __init__(self, socket):
        self.socket = socket
        self._frames = asyncio.Queue()
        self.writer = asyncio.create_task(self._write())

    def send(self, **frame):
        self._frames.put_nowait(orjson.dumps(frame).decode())

    async def _write(self):
        with suppress(ConnectionError):
            while True:
                await self.socket.send_str(await self._frames.get())


class Session:
    def __init__(self, id_, intents, connection):
        self.id, self.intents, self.connection = id_, intents, connection
        self.sequence = 0
        self.recent = deque(maxlen=500)

    def dispatch(self, name, data):
        self.sequence += 1
        frame = {"op": DISPATCH, "s": self.sequence, "t": name, "d": data}
        self.recent.append(frame)
        if self.connection:
            self.connection.send(**frame)


class Gateway:
    def __init__(self, chat):
        self.chat = chat
        self.shards = 1
        self.heartbeat_interval = 41.25
        self.sessions = {}  # shard -> Session
        self.heartbeats = []
        self.identifies = self.resumes = 0
        self._connections = set()

    @property
    def is_connected(self):
        return sum(bool(s.connection) for s in self.sessions.values()) == self.shards

    def shard_of(self, guild):
        return (int(guild.id) >> 22) % self.shards if guild else 0

    def gets_content(self, guild):
        session = self.sessions.get(self.shard_of(guild))
        return bool(session and session.intents & MESSAGE_CONTENT)

    def dispatch(self, guild, name, data):
        if session := self.sessions.get(self.shard_of(guild)):
            session.dispatch(name, data)

    async def drop(self, code=4000):
        for session in self.sessions.values():
            session.connection = None
        await asyncio.gather(*(c.socket.close(code=code) for c in self._connections))

    async def serve(self, request):
        socket = web.WebSocketResponse(timeout=0.2)
        await socket.prepare(request)
        connection = Connection(socket)
        self._connections.add(connection)
        connection.send(op=HELLO, d={"heartbeat_interval": self.heartbeat_interval * 1000})
        try:
            async for frame in socket:
                if frame.type == WSMsgType.TEXT:
                    await self._receive(connection, **orjson.loads(frame.data))
                    self.chat.touch()
        finally:
            connection.writer.cancel()
            self._connections.discard(connection)
            for session in self.sessions.values():
                if session.connection is connection:
                    session.connection = None
            self.chat.touch()
        return socket

    async def _receive(self, connection, op, d):
        if op == HEARTBEAT:
            self.heartbeats.append(time.monotonic())
            connection.send(op=HEARTBEAT_ACK)
        elif op in (IDENTIFY, RESUME) and d["token"] != self.chat.token:
            await connection.socket.close(code=4004)
        elif op == IDENTIFY and d["intents"] & MESSAGE_CONTENT and not self.chat.content_intent:
            await connection.socket.close(code=4014)
        elif op == IDENTIFY:
            self._identify(connection, d)
        elif op == RESUME:
            self._resume(connection, d)

    def _identify(self, connection, hello):
        chat = self.chat
        shard = hello.get("shard", [0, 1])
        self.identifies += 1
        session = self.sessions[shard[0]] = Session(chat.new_id(), hello["intents"], connection)
        guilds = [g for g in chat.guilds.values() if g.has_bot and self.shard_of(g) == shard[0]]
        ready = {
            "user": chat.bot,
            "guilds": [{"id": guild.id, "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": chat.gateway_url,
            "shard": shard,
            "application": {"id": chat.bot["id"], "flags": 0},
        }
        session.dispatch("READY", ready)
        for guild in guilds:
            session.dispatch("GUILD_CREATE", chat.describe(guild) | {"unavailable": False})

    def _resume(self, connection, hello):
        session = next((s for s in self.sessions.values() if s.id == hello["session_id"]), None)
        if not session:
            connection.send(op=INVALID_SESSION, d=False)
            return
        self.resumes += 1
        session.connection = connection
        for frame in session.recent:
            if frame["s"] > hello["seq"]:
                connection.send(**frame)
        session.dispatch("RESUMED", {})
