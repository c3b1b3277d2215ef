import asyncio
import logging
import traceback
from contextlib import asynccontextmanager

import pytest

from engine.providers.advice import explain
from engine.providers.checks import check_key
from engine.providers.connections import proxy_for
from engine.providers.exchange import RequestFailed
from engine.providers.http import Http
from tests.standins.provider import Refuse

CANARY = "canary0secret0of0no0known0shape"
STREAM = b'data: {"choices":[{"delta":{"content":"Hi"}}]}\n\ndata: [DONE]\n\n'
WHOLE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(STREAM), STREAM)


@asynccontextmanager
async def raw_server(*answers):
    """Gives each request the next answer, or hangs up for None. Yields a port and connections."""
    answers, connections = list(answers), []

    async def serve(reader, writer):
        connections.append(writer)
        while await reader.read(65536) and (answer := answers.pop(0)):
            writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1], connections
        for writer in connections:
            writer.close()


async def test_a_connection_is_kept_and_a_stale_one_replaced(ask, key_for):
    async with raw_server(WHOLE, WHOLE, None, WHOLE) as (port, connections):
        key = key_for(base_url=f"http://127.0.0.1:{port}")
        assert [(await ask(key=key)).text for _ in range(3)] == ["Hi"] * 3
        assert len(connections) == 2


async def test_a_server_that_stays_open_after_the_end_is_not_waited_for(ask, key_for):
    async with raw_server(b"HTTP/1.1 200 OK\r\n\r\n" + STREAM) as (port, _):
        reply = await ask(key=key_for(base_url=f"http://127.0.0.1:{port}"))
    assert (reply.text, reply.failure) == ("Hi", None)


@pytest.mark.parametrize("answers", [(None, None), (f"not http {CANARY}\r\n\r\n".encode(),)])
async def test_a_broken_server_is_unavailable_and_leaks_nothing(answers, http, key_for):
    async with raw_server(*answers) as (port, _):
        with pytest.raises(RequestFailed) as raised:
            await http.post_json(
                key_for(secret=CANARY, base_url=f"http://127.0.0.1:{port}"), "/", 1
            )
    error = raised.value
    assert (error.failure.kind, error.__context__) == ("unavailable", None)
    assert CANARY not in f"{error.failure} {traceback.format_exception(error)}"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_typed_address_is_refused_before_connecting(host, ask, http, key_for):
    async with raw_server() as (port, connections):
        for scheme in ("https", "http"):
            key = key_for("custom", base_url=f"{scheme}://{host}:{port}", public_only=True)
            failure = (await ask(key=key)).failure
            assert failure.kind == "blocked"
            assert "allow the host" in explain(failure, "custom", "ada")
            assert (await check_key(http, key)).state == "rejected"
        assert connections == []


async def test_the_operator_can_allow_a_host(key_for):
    http = Http(frozenset({"127.0.0.1"}))
    assert (await check_key(http, key_for("custom", public_only=True))).state == "working"
    await http.close()


async def test_a_key_never_follows_a_redirect(ask, server):
    async with raw_server() as (port, connections):
        server.script("ada", Refuse(307, headers={"Location": f"http://127.0.0.1:{port}/"}))
        assert "Correct the base URL" in (await ask()).failure.message
        assert connections == []


async def test_one_persons_cookies_never_reach_the_next_request(ask, key_for, server):
    key = key_for(base_url=server.base_url("openrouter").replace("127.0.0.1", "localhost"))
    server.script("ada", Refuse(429, headers={"Set-Cookie": "session=first; Path=/"}), "")
    await ask(key=key)
    await ask(key=key)
    assert "Cookie" not in server.calls[1].headers


async def test_keys_and_text_stay_out_of_errors_and_logs(ask, key_for, server, caplog):
    caplog.set_level(logging.DEBUG)
    key = key_for(secret=CANARY)
    server.script("ada", Refuse(400, {"error": f"{'x' * 585} {CANARY}"}), "")
    refused = await ask(key=key)
    answered = await ask(key=key)
    malformed = await ask(key=key_for(secret=f"{CANARY}\né"))

    assert malformed.failure.kind == "bad_key"
    assert CANARY[:8] not in f"{refused} {malformed} {caplog.text}"
    assert "Why?" not in caplog.text
    assert answered.text[:7] not in caplog.text


async def test_paths_resolve_against_the_base_or_the_root(http, key_for, server):
    server.pages |= {"/ollama/api/ps": {"at": "root"}, "/ollama/v1/api/ps": {"at": "base"}}
    key = key_for("ollama")
    assert await http.get_json(key, "/api/ps", {"a": 1}) == {"at": "base"}
    assert await http.post_json(key, "/api/ps", {}, root=True) == {"at": "root"}


async def test_a_proxy_carries_https_unread_but_nothing_local_or_typed_in_chat(
    ask, key_for, monkeypatch
):
    heard = []

    async def refuse(reader, writer):
        heard.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
        writer.close()

    async with (
        await asyncio.start_server(refuse, "127.0.0.1", 0) as proxy,
        raw_server() as (port, connections),
    ):
        monkeypatch.setenv("https_proxy", f"me:pw@127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "near.example")
        url = f"https://localhost:{port}"
        assert proxy_for(url) is proxy_for("https://near.example") is None
        assert proxy_for("http://far.example") is None and proxy_for("https://far.example")

        # From here on this loopback server passes for a far one.
        monkeypatch.setattr("engine.providers.connections.is_local_address", lambda url: False)
        typed = await ask(key=key_for("custom", base_url=url, public_only=True))
        assert (typed.failure.kind, heard) == ("blocked", [])
        refused = await ask(key=key_for(secret=CANARY, base_url=url))

    (request,) = heard
    assert request.startswith(b"CONNECT localhost:") and b"Basic bWU6cHc=" in request
    assert CANARY.encode() not in request and connections == []
    assert "proxy" in refused.failure.message
