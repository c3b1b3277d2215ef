"""Carries payloads to the app, over Socket Mode or as signed HTTP requests."""

import asyncio
import contextlib
import hashlib
import hmac
import json
import time
from urllib.parse import urlencode

from aiohttp import WSMsgType, web

from tests.standins.chat import PATIENCE
from tests.standins.slack.rules import DEADLINE

SIGNING_SECRET = "5igning5ecret0f7he57and1n"


def signed(body, secret=SIGNING_SECRET, age=0):
    stamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


class Delivery:
    def __init__(self, chat):
        self.chat = chat
        self.sockets = []
        self.waiting = {}  # envelope id -> (socket, future that says whether it was acknowledged)
        self.unacknowledged = []
        self.tasks = set()

    def in_background(self, work):
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def serve(self, request):
        socket = web.WebSocketResponse(compress=False, timeout=1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        self.chat.touch()
        while self.unacknowledged:
            self.in_background(self.send("events_api", self.unacknowledged.pop(0), attempt=1))
        try:
            async for frame in socket:
                if frame.type == WSMsgType.TEXT:
                    _, acked = self.waiting.pop(frame.json()["envelope_id"], (None, None))
                    if acked and not acked.done():
                        acked.set_result(True)
        finally:
            self.sockets.remove(socket)
            for used, acked in self.waiting.values():
                if used is socket and not acked.done():
                    acked.set_result(False)
            self.chat.touch()
        return socket

    @property
    def socket(self):
        return next((socket for socket in reversed(self.sockets) if not socket.closed), None)

    async def send(self, kind, payload, *, attempt=0):
        """Return when the app has acknowledged it, or has gone away."""
        began = time.monotonic()
        carry = self.over_http if self.chat.over_http else self.over_socket
        if await carry(kind, payload, attempt):
            self.chat.ack_seconds.append(time.monotonic() - began)
            if self.chat.ack_seconds[-1] > DEADLINE:
                self.chat.violations.append(f"{kind} was acknowledged after {DEADLINE} s")
        elif kind == "events_api":
            self.unacknowledged.append(payload)

    async def echo(self, payload):
        """An event about the bot's own doing, which nobody waits for."""
        with contextlib.suppress(ConnectionError):
            if self.socket:
                await self.socket.send_json(self.envelope("events_api", payload, 0))

    def envelope(self, kind, payload, attempt):
        return {
            "envelope_id": self.chat.new_id("E"),
            "type": kind,
            "payload": payload,
            "accepts_response_payload": kind != "events_api",
            "retry_attempt": attempt,
        }

    async def over_socket(self, kind, payload, attempt):
        socket = await self.chat.until(lambda: self.socket, "a connection")
        envelope = self.envelope(kind, payload, attempt)
        acked = asyncio.get_running_loop().create_future()
        self.waiting[envelope["envelope_id"]] = (socket, acked)
        try:
            await socket.send_json(envelope)
            async with asyncio.timeout(PATIENCE):
                return await acked
        except ConnectionError:
            return False
        except TimeoutError:
            raise AssertionError(f"the bot never acknowledged {kind}") from None

    async def over_http(self, kind, payload, attempt):
        if kind == "events_api":
            body, media_type = json.dumps(payload), "application/json"
        else:
            form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
            body, media_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {"Content-Type": media_type, "X-Slack-Retry-Num": str(attempt), **signed(body)}
        url = f"{self.chat.bot_url}/slack/events"
        async with self.chat.browser.post(url, data=body, headers=headers) as response:
            assert response.status == 200, f"the bot answered {kind} with {response.status}"
        return True

    async def close(self):
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)
        for socket in list(self.sockets):
            await socket.close()
