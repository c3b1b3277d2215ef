"""Real providers' replies, against what was worked out for them independently."""

import json
import random
from decimal import Decimal

import pytest

from engine.providers.stream import ReplyParser
from tests.shared_data import SHARED_DATA, shared_file
from tests.standins.provider import Raw, Refuse

INDEX = SHARED_DATA / "recorded" / "index.json"
ENTRIES = json.loads(INDEX.read_text("utf-8")) if INDEX.exists() else []


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=[entry["file"] for entry in entries])


def check(reply, expected):
    assert reply.text == expected["text"]
    assert reply.reasoned == expected["reasoning"]
    assert reply.refusal == expected["refusal"]
    assert reply.finish_reason == expected["finish_reason"]
    if usage := expected["usage"]:
        cost = Decimal(str(usage["cost"])) if "cost" in usage else None
        assert reply.usage.model_dump() == {"reasoning_tokens": 0} | usage | {"cost": cost}
    else:
        assert reply.usage is None
    if error := expected["error"]:
        assert reply.failure.kind == error["kind"]
        assert reply.failure.message.startswith(error["message"])
    elif expected["text"]:
        assert reply.failure is None
    else:
        assert reply.failure.kind == ("refusal" if expected["refusal"] else "empty")


@each(ENTRIES)
async def test_through_the_client(entry, ask, server):
    raw = shared_file(f"recorded/{entry['file']}").read_bytes()
    server.script("ada", Raw(raw) if entry["status"] == 200 else Refuse(entry["status"], raw))
    check(await ask(entry["provider"].replace("llamacpp", "custom")), entry["expected"])


@each([entry for entry in ENTRIES if entry["status"] == 200])
def test_however_the_bytes_are_split(entry):
    recorded = shared_file(f"recorded/{entry['file']}").read_bytes()
    rng = random.Random(1)
    for newline in (b"\n", b"\r\n", b"\r"):
        raw = recorded.replace(b"\n", newline)
        for longest in (1, 7, 100, 3000, len(raw)):
            parser = ReplyParser(lambda piece: None)
            start = 0
            while start < len(raw):
                end = start + rng.randint(1, longest)
                parser.feed(raw[start:end])
                start = end
            check(parser.finish(), entry["expected"])
