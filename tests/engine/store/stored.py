"""Puts things into a store, and looks at what is on disk."""

from pydantic import SecretStr

from engine.keys import Key
from engine.values import Record
from tests.samples import ASKER, sample_run

OWNER = "this process"
MEMBER = ASKER.member
OTHER = ASKER.model_copy(update={"member": "slack:T1:U2", "name": "Other"})
SECRET = "sk-or-v1-" + "5e" * 32
KEY = Key(provider="custom", base_url="https://models.example/v1", secret=SecretStr(SECRET))


class Note(Record):
    kind = "note"

    text: str = ""


async def finish(store, run=None, allowances=(), **changes):
    """Record a run as queued, and then as it ended."""
    run = run or sample_run(**changes)
    queued = run.model_copy(
        update={"phase": "queued", "status": None, "ended_at": None, "calls": []}
    )
    assert await store.runs.open(queued, OWNER, allowances) is True
    assert await store.runs.save(run, OWNER, run.calls)
    return run


def asking(run, **changes):
    return run.model_copy(update={"question": run.question.model_copy(update=changes)})


def planning(run, **changes):
    return run.model_copy(update={"plan": run.plan.model_copy(update=changes)})


async def execute(store, statement):
    await store.database.write(lambda connection: connection.execute(statement))


def on_disk(config):
    return b"".join(path.read_bytes() for path in config.data_dir.glob("council.db*"))
