"""The other tests mean something only if the stand-in can say no."""

import aiohttp
import pytest

from tests.shared_data import shared_file
from tests.standins.discord import limits

INERT = {"allowed_mentions": {"parse": []}, "flags": 1 << 15}


def texts(*contents):
    return {"components": [{"type": 10, "content": content} for content in contents]}


@pytest.fixture
async def post(guilds):
    url = f"{guilds.api_url}/channels/{await guilds.channel('general')}/messages"
    async with aiohttp.ClientSession(headers={"Authorization": f"Bot {guilds.token}"}) as http:

        async def post(body):
            async with http.post(url, json=body) as reply:
                return reply

        yield post


@pytest.mark.parametrize(
    ("body", "violation"),
    [
        (INERT | texts("a" * 2001, "b" * 2000), "4001 characters"),
        (INERT | texts(" "), "empty text"),
        (INERT | texts("a") | {"content": "b"}, "content or embeds"),
        (INERT | texts("a") | {"flags": 0}, "without the V2 flag"),
        ({"content": "a"}, "allowed_mentions"),
        ({"content": "a", "allowed_mentions": {"parse": [], "users": ["1"]}}, "allowed_mentions"),
    ],
)
async def test_a_faulty_message_is_a_violation(guilds, post, body, violation):
    await post(body)
    assert violation in guilds.violations.pop()


async def test_bodies_are_held_to_discords_schema(guilds, post):
    shared_file("discord-openapi.json")
    row = {"type": 1, "components": [{"type": 2, "style": 99, "label": "a", "custom_id": "a"}]}
    assert (await post(INERT | {"components": [row]})).status == 400
    assert "style" in guilds.violations.pop()


async def test_a_sixth_post_is_rate_limited(post, monkeypatch):
    monkeypatch.setattr(limits, "PER_CHANNEL", (5, 5000.0))
    replies = [await post(INERT | texts("a")) for _ in range(6)]
    assert [reply.status for reply in replies] == [200] * 5 + [429]
    assert replies[4].headers["X-RateLimit-Remaining"] == "0"


async def test_a_late_acknowledgement_is_a_violation(guilds, ada, front):
    async def dawdle(turn):
        guilds.move_clock(3.1)

    await front.during(ada.command("keys"), dawdle)
    assert "acknowledged after" in guilds.violations.pop()
