"""Writes a small database in today's format, and beside it what that holds.

python -m tests.engine.store.releases.writing VERSION
"""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.chat.live.state import Message, ReplyState, Series
from engine.plan import Attachment, ThreadPost
from engine.providers.exchange import Failure, Source
from engine.snapshot import Recalled
from engine.store import erasure
from engine.store.ledger import Allowance
from engine.store.opening import open_store
from tests.engine.store.releases.reading import config_for, contents, record_kinds
from tests.engine.store.stored import MEMBER, OWNER, asking, finish, planning
from tests.samples import ASKER, KEY_ID, PLACE, new_run, sample_call, sample_run

THEN = 1_767_225_600  # 1 January 2026
LEDGER = "a day's spending"
THREAD = PLACE.model_copy(update={"thread": "1.1"})
TARGET = {"provider": "openrouter", "model": "acme/small", "key_id": KEY_ID}
CAPS = {"per_run": "0.5", "daily_questions": 5, "daily": "1", "monthly": "20"}
DIALS = {"budget": "custom", "reasoning": "advanced", "max_cost": "0.2", "advisor": True}
FAILURE = {"kind": "rate_limit", "message": "Slow down", "retry_after": 9, "scope": "key"}
PRICE = {"input": "0.1", "output": "0.4"}
MODEL = {"provider": "openrouter", "id": "acme/small", "price": PRICE, "retires": "2026-06-01"}
RECORDS = {
    "approval": {"caps": CAPS},
    "boost": {"target": TARGET, "seats": ["judge"], "calls_left": 3},
    "channel": {"channel": "C1", "councils": ["deep"], "paid_options": ["rounds"]},
    "chatgpt_registration": {"host_id": "host", "client_id": "client", "subject": "subject"},
    "cooldown": {"key_id": KEY_ID, "subject": "acme/small", "until": THEN, "failure": FAILURE},
    "council": {"name": "deep", "dials": DIALS, "options": {"rounds": 2, "supercharge": ["judge"]}},
    "key": {
        "id": KEY_ID,
        "provider": "custom",
        "base_url": "https://models.example/v1",
        "secret": "not-a-real-key",
        "grant": {"refresh": "not-a-real-token"},
        "added_at": THEN,
    },
    "last time": {"job": "a job", "at": THEN},
    "memory misses": {"audience": PLACE.audience, "in_a_row": 3, "skipped": 1},
    "model hosts": {"scope": "s", "by_model": {"acme/small": [{"tag": "one", "price": PRICE}]}},
    "model list": {"scope": "s", "loaded_at": THEN, "models": [MODEL], "withdrawn": [MODEL]},
    "notice": {"id": "n", "to": MEMBER, "text": "A seat is resting."},
    "plan draft": {"dials": DIALS, "roll": 1, "picks": {"judge": TARGET}},
    "planned retry": {
        "at": THEN,
        "question": new_run(id="later").question,
        "standing": {"membership": "member", "groups": ["S1"]},
    },
    "preferences": {"caps": CAPS, "shared_in": [PLACE.workspace]},
    "rules": {"caps": CAPS, "channels": ["C1"], "admins": [MEMBER], "no_retention": True},
    "seat": {"seat": "judge", "target": TARGET, "fallback": TARGET, "effort": "high"},
    "seen": {"app": "A1", "is_home": True},
    "sign-in": {"for_account": MEMBER, "verifier": "not-a-real-verifier", "began_at": THEN},
    "slack installation": {"team": "T1", "bot_user": "U0", "token": "not-real", "since": THEN},
    "solution path": {"goal": "Ship", "decisions": ["PostgreSQL"], "open_questions": ["When?"]},
    "strikes": {"key_id": KEY_ID, "model": "m", "count": 3, "last_at": THEN, "failure": FAILURE},
    "trial": {
        "id": "t",
        "marks": {"vote": {"is_right": True, "has_failed": False, "cost": "0.01", "seconds": 2}},
    },
    "uninstalled": {"at": THEN},
    "warned": {"ledger": LEDGER, "cap": "20", "level": 80, "by": "a process"},
}


async def write(database):
    kinds = record_kinds()
    assert RECORDS.keys() == kinds.keys(), "every kind of record needs a row in RECORDS"
    with TemporaryDirectory() as folder:
        async with open_store(config_for(Path(folder))) as store:
            await store.records.put(MEMBER, *(kinds[k](**body) for k, body in RECORDS.items()))
            await store.audit.append(PLACE.workspace, ASKER, "raised the monthly cap")
            await _write_runs(store)
            expected = await contents(store)
        with closing(sqlite3.connect(Path(folder, "council.db"))) as connection:
            connection.execute("PRAGMA page_size=512")
            connection.execute("VACUUM INTO ?", [str(database)])
    text = json.dumps(expected, indent=1, sort_keys=True)
    database.with_suffix(".json").write_text(text + "\n")


async def _write_runs(store):
    allowances = [Allowance(LEDGER)]
    await finish(store, sample_run(id="erased", created_at=THEN), allowances)
    await store.erasure.erase(erasure.of_run("erased"))

    files = (
        Attachment(name="load.csv", text="jobs;café\n40;1"),
        Attachment(name="plot.png", image=b"\x89PNG\xff", media_type="image/png"),
    )
    thread = (ThreadPost(author="A colleague", text="Cron lost a job", files=("cron.log",)),)
    first = sample_run(id="answered", created_at=THEN + 60, title="Queues", tags=("jobs",))
    await finish(store, asking(first, attachments=files, thread=thread), allowances)
    await store.usage.rate("answered", MEMBER, up=True)

    sources = (Source(url="https://example.com/queues", title="Queues"),)
    calls = [
        sample_call(0, attempt=1, sources=sources, proposal="Add alarms", started_at=THEN),
        sample_call(1, purpose="critique", round=1, critique="Too vague.", started_at=THEN),
        sample_call(
            2, "gptoss", state="failed", failure=Failure(**FAILURE), cost=None, started_at=THEN
        ),
        sample_call(3, "judge", via="stand-in", started_at=THEN),
    ]
    second = sample_run(
        id="degraded",
        created_at=THEN + 120,
        conversation="answered",
        status="degraded",
        calls=calls,
        warning="A stand-in wrote this answer.",
        recalled=(Recalled(run_id="erased", title=""),),
    )
    await finish(store, asking(second, parent_id="answered"), allowances)

    running = planning(new_run(id="open", created_at=THEN + 180), ceiling=Decimal(1))
    await store.runs.open(running, OWNER, allowances, lease_seconds=0)
    running.phase = "drafting"
    running.calls = [
        sample_call(0, started_at=THEN),
        sample_call(1, "gptoss", state="writing", cost=None, ended_at=None, started_at=THEN),
    ]
    await store.runs.save(running, OWNER, running.calls)

    for run_id in ("answered", "degraded", "open"):
        status = Series(prefix="s", messages=[Message(id="1.2", key="s0")], posted=1)
        reply = ReplyState(place=THREAD, status=status, answer=Series(prefix="a"))
        state = reply.model_dump(mode="json")
        await store.runs.save_reply(run_id, state, place=THREAD, delivered=run_id != "open")


if __name__ == "__main__":
    asyncio.run(write(Path(__file__).with_name(f"{sys.argv[1]}.db")))
