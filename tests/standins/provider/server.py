"""The server itself, and its chat route."""

import asyncio
import json
import re
import time
from collections import Counter
from pathlib import Path

import orjson
from aiohttp import web

from tests.shared_data import SHARED_DATA
from tests.standins.provider.accounts import Accounts, key_of, provider_of, rejection, respond
from tests.standins.provider.scripts import STALL_SECONDS, Call, Raw, Refuse, Say, draw, settings_in

NOT_CLOUD = ("lmstudio", "ollama", "custom")
EVENT_STREAM = {"Content-Type": "text/event-stream"}


def event(payload):
    return b"data: " + orjson.dumps(payload) + b"\n\n"


class ScriptedProvider(Accounts):
    def __init__(self, seed="1", defaults=""):
        super().__init__()
        self.seed = seed
        self.calls = []
        self._defaults = {"ttft": 0, "think": 0, "tps": 0, "tokens": 40} | settings_in(defaults)
        self._attempts = Counter()
        self._scripts = {}
        self._holds = {}

    async def start(self, port=0):
        app = web.Application(client_max_size=256 << 20)
        app.router.add_post("/{prefix:.*}chat/completions", self._complete)
        app.router.add_route("*", "/_log", self._log)
        app.router.add_route("*", "/{path:.*}", self._look_up)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port, backlog=4096).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def close(self):
        await self._runner.cleanup()

    def base_url(self, provider):
        return f"{self.url}/{provider}/v1"

    @property
    def env(self):
        cloud = (provider for provider in self.models if provider not in NOT_CLOUD)
        return {f"{provider.upper()}_BASE_URL": self.base_url(provider) for provider in cloud}

    @property
    def open_calls(self):
        return [call for call in self.calls if not call.ended]

    async def until(self, probe, timeout=20):
        """Wait until the probe returns something true, and return that."""
        deadline = time.monotonic() + timeout
        while not (found := probe()):
            seen = [(call.model, call.ended) for call in self.calls[-20:]]
            assert time.monotonic() < deadline, f"it never happened; (model, ended): {seen}"
            await asyncio.sleep(0.003)
        return found

    def script(self, model, *behaviours):
        """One behaviour per call, the last repeating. `model` is an id, a name, or "*" for any."""
        self._scripts[model] = list(behaviours)

    def hold(self, model, after=0):
        """Keep that model's calls silent after so many words, until it is released."""
        self.release(model)
        self._holds[model] = (after, asyncio.Event())

    def release(self, model):
        if model in self._holds:
            self._holds.pop(model)[1].set()

    def _entry_for(self, call, table):
        names = (call.model, call.model.split("~")[0], call.name, "*")
        return next((table[name] for name in names if name in table), None)

    def _behaviour_for(self, call):
        if "bad" in call.key:
            return rejection(call.provider, call.key)
        if "broke" in call.key:
            return Refuse(402)
        queue = self._entry_for(call, self._scripts) or [""]
        behaviour = queue.pop(0) if len(queue) > 1 else queue[0]
        return (behaviour(call) if callable(behaviour) else behaviour) or ""

    def _settings_for(self, call, overrides):
        script = self._defaults | settings_in(call.model) | settings_in(overrides)
        found = re.search(r"Q-\d+", call.prompt)
        question = found[0] if found else ""
        self._attempts[call.model, question] += 1
        attempt = self._attempts[call.model, question]
        if "mix" in script:
            script |= draw(self.seed, call.name, question, attempt, faults=script["mix"] != "calm")
        if attempt > int(script.get("times", attempt)):
            script.pop("status", None)
        return script

    async def _complete(self, request):
        body = orjson.loads(await request.read())
        call = Call(provider_of(request), key_of(request), body, dict(request.headers))
        if body.get("max_tokens") == 1 and not body.get("stream"):  # A key check.
            self.lookups.append((request.path, call.key))
            return respond(Refuse(401)) if "bad" in call.key else web.json_response({"choices": []})
        self.calls.append(call)
        try:
            return await self._act(request, call, self._behaviour_for(call))
        except ConnectionError:
            return web.Response(status=499)
        finally:
            call.end = time.time()

    async def _act(self, request, call, behaviour):
        said = behaviour if isinstance(behaviour, Say) else None
        overrides = said.settings if said else behaviour if isinstance(behaviour, str) else ""
        script = self._settings_for(call, overrides)
        if "status" in script and not isinstance(behaviour, Refuse):
            wait = {"Retry-After": script["retry_after"]} if "retry_after" in script else None
            behaviour = Refuse(int(script["status"]), headers=wait)
        elif "replay" in script:
            behaviour = Raw((SHARED_DATA / "recorded" / Path(script["replay"]).name).read_bytes())
        elif "say" in script:
            said = Say((SHARED_DATA / "answers" / Path(script["say"]).name).read_text("utf-8"))

        if isinstance(behaviour, Refuse):
            if hold := self._entry_for(call, self._holds):
                await hold[1].wait()
            return respond(behaviour)
        if isinstance(behaviour, Raw):
            return await _replay(request, behaviour.body)
        if said:
            tokens = [said.text[i : i + 5] for i in range(0, len(said.text), 5)]
        else:
            tokens = [f"{call.name}{i:04d} " for i in range(int(script["tokens"]))]
        if not call.body.get("stream"):
            return await _answer_whole(call, tokens, script)
        return await self._generate(request, call, tokens, script, said.sources if said else ())

    async def _generate(self, request, call, tokens, script, sources):
        envelope = _envelope(call, "chat.completion.chunk")

        def chunk(delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return event(envelope | {"choices": [choice]})

        response = web.StreamResponse(headers=EVENT_STREAM)
        held_at, released = self._entry_for(call, self._holds) or (-1, None)
        await response.prepare(request)
        await asyncio.sleep(float(script["ttft"]))
        for _ in range(int(float(script["think"]) * 10)):
            await response.write(chunk({"reasoning": "pondering "}))
            await asyncio.sleep(0.1)
        stall, cut, error = (int(script.get(fault, -1)) for fault in ("stall", "cut", "error"))
        gap = _gap(script)
        due = time.monotonic()
        for i, token in enumerate(tokens):
            if i == held_at:
                await released.wait()
            if i == stall:
                due += STALL_SECONDS
            if i == cut and request.transport:
                request.transport.close()
                return response
            if i == error:
                await response.write(event({"error": {"code": 502, "message": "upstream lost"}}))
                return response
            if (wait := due - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            await response.write(chunk({"content": token}))
            call.words = i + 1
            due += gap
        if held_at >= len(tokens):
            await released.wait()
        cited = [
            {"type": "url_citation", "url_citation": {"url": u, "title": t}} for u, t in sources
        ]
        await response.write_eof(
            chunk({"annotations": cited} if cited else {}, script.get("finish", "stop"))
            + event(envelope | {"choices": [], "usage": _usage(call, tokens)})
            + b"data: [DONE]\n\n"
        )
        return response

    async def _log(self, request):
        if request.method == "DELETE":
            self.calls.clear()
            self._attempts.clear()
        entries = [
            {"key": f"Bearer {call.key}" if call.key else None, "body": call.body}
            | {"words": call.words, "start": call.start}
            | ({"end": call.end} if call.ended else {})
            for call in self.calls
        ]
        return web.Response(body=orjson.dumps(entries), content_type="application/json")


def _gap(script):
    return 1 / float(script["tps"]) if float(script["tps"]) else 0


def _envelope(call, kind):
    envelope = {"id": "gen-1", "object": kind, "created": int(time.time()), "model": call.model}
    if call.provider == "openrouter":
        envelope["provider"] = call.body.get("provider", {}).get("order", ["northhost"])[0].title()
    return envelope


def _usage(call, tokens):
    prompt = len(json.dumps(call.body.get("messages"))) // 4
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": len(tokens),
        "total_tokens": prompt + len(tokens),
    }
    if call.provider in ("openrouter", "direct"):
        is_free = call.model.split("~")[0].endswith((":free", "/free"))
        usage["cost"] = 0 if is_free else (prompt + 4 * len(tokens)) / 1e6
    return usage


async def _answer_whole(call, tokens, script):
    delay = float(script["ttft"]) + float(script["think"]) + _gap(script) * len(tokens)
    await asyncio.sleep(delay + STALL_SECONDS * ("stall" in script))
    if "cut" in script or "error" in script:
        return respond(Refuse(502))
    call.words = len(tokens)
    message = {"role": "assistant", "content": "".join(tokens)}
    choice = {"index": 0, "message": message, "finish_reason": script.get("finish", "stop")}
    whole = {"choices": [choice], "usage": _usage(call, tokens)}
    return web.json_response(_envelope(call, "chat.completion") | whole)


async def _replay(request, raw):
    response = web.StreamResponse(headers=EVENT_STREAM)
    await response.prepare(request)
    for i in range(0, len(raw), 61):
        await response.write(raw[i : i + 61])
        await asyncio.sleep(0)
    return response
