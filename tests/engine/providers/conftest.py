import pytest

from engine.keys import Key
from engine.providers.client import ModelClient
from engine.providers.exchange import Request
from engine.providers.http import Http
from tests.standins.provider import ScriptedProvider


@pytest.fixture
async def server():
    server = await ScriptedProvider().start()
    yield server
    await server.close()


@pytest.fixture
async def http():
    http = Http(frozenset())
    yield http
    await http.close()


@pytest.fixture
def key_for(server):
    def key_for(provider="openrouter", secret="a-good-secret", **fields):
        fields.setdefault("base_url", server.base_url(provider))
        return Key(provider=provider, secret=secret, **fields)

    return key_for


@pytest.fixture
def ask(http, key_for):
    """One call through the real client, checking that the pieces join to the text."""
    client = ModelClient(http)

    async def ask(provider="openrouter", model="ada", *, key=None, **fields):
        fields = {"messages": [{"role": "user", "content": "Why?"}], "max_tokens": 4096} | fields
        pieces = []
        request = Request(model=model, **fields)
        reply = await client.complete(key or key_for(provider), request, pieces.append)
        assert "".join(pieces) == reply.text
        return reply

    return ask
