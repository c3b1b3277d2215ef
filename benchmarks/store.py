"""Times the store's reads and the cap check on a large installation.

    python -m benchmarks.store [--runs 100000] [--data-dir DIR] [--database-url URL]

A `--data-dir` that an earlier run filled is used as it is.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

from engine.config import EngineConfig
from engine.people import Person, Place
from engine.store import erasure
from engine.store.ledger import Allowance
from engine.store.opening import open_store
from engine.store.tallies import DAY
from tests.samples import ANSWER, new_run, sample_run

WORKSPACE = "slack:T1"
MEMBERS = 5000
CHANNELS = 50
DAYS = 90
TURNS = 200
LONG_THREAD = "long-thread"
"""The conversation, and the thread in the first channel, that has `TURNS` turns."""
OWNER = "benchmark"
AT_ONCE = 500
REPEATS = 7


def person(number):
    return Person(platform="slack", member=f"{WORKSPACE}:U{number}", workspace=WORKSPACE)


def place(number, thread=None):
    return Place(platform="slack", workspace=WORKSPACE, channel=f"C{number}", thread=thread)


async def fill(store, count=100_000, seed=1):
    """Record `count` answered runs over 90 days, and one long thread, as the council would.

    `person(0)` asks one question in ten; the rest spread over all members and channels.
    """
    chance, start = random.Random(seed), time.time() - DAYS * DAY

    def run(number):
        return sample_run(
            id=f"run-{number:08}",
            created_at=start + DAYS * DAY * number / count,
            asker=person(chance.randrange(MEMBERS) if number % 10 else 0),
            place=place(chance.randrange(CHANNELS), thread=str(number)),
            text=f"What should we do about topic{number}? " + "Here is some background. " * 8,
            answer=ANSWER * 6,
        )

    for first in range(0, count, AT_ONCE):
        await record(store, [run(n) for n in range(first, min(first + AT_ONCE, count))])
    thread = {"conversation": LONG_THREAD, "place": place(0, LONG_THREAD), "asker": person(0)}
    await record(store, [sample_run(**thread, answer=ANSWER * 20) for _ in range(TURNS)])


async def record(store, runs):
    queued = {"phase": "queued", "status": None, "ended_at": None, "calls": []}
    await asyncio.gather(
        *(store.runs.open(r.model_copy(update=queued), OWNER, _allowances(r)) for r in runs)
    )
    await asyncio.gather(*(store.runs.save(run, OWNER, run.calls) for run in runs))
    await asyncio.gather(*(store.runs.save_reply(run.id, {}, delivered=True) for run in runs))


def _allowances(run):
    day = int(run.created_at // DAY)
    return [
        Allowance(f"{run.question.asker.member}/{day}", questions=100_000),
        Allowance(f"{WORKSPACE}/{day // 30}", dollars=Decimal(100_000)),
    ]


def _jobs(store):
    busiest, usage, search = person(0).member, store.usage, store.search
    month_ago = datetime.now(UTC).date() - timedelta(30)

    def open_run():
        run = new_run()
        return store.runs.open(run, OWNER, _allowances(run))

    return {
        "usage, workspace, 30 days": lambda: usage.report(workspace=WORKSPACE, since=month_ago),
        "usage, everything": usage.report,
        "usage, busiest member": lambda: usage.report(member=busiest),
        "history, first page": lambda: search.of_member(busiest, limit=10),
        "history, search with no match": lambda: search.of_member(busiest, "absent", limit=10),
        "memory, 200 candidates": lambda: search.in_audience(
            place(1).audience, exclude_conversation="", limit=200
        ),
        "cap check, recording the run": open_run,
        f"{TURNS}-turn thread": lambda: store.runs.history(LONG_THREAD, time.time(), TURNS),
        "one whole run": lambda: store.runs.load("run-00000000"),
        "open runs": store.leases.unheld,
        "undelivered runs": lambda: store.runs.undelivered(["slack"]),
        "model silences": store.runs.recent_silences,
        "finding a run to erase": lambda: store.erasure.find(erasure.of_run("run-00000000")),
        "retention sweep, nothing due": lambda: store.erasure.erase(erasure.older_than(0)),
    }


async def measure(config, count):
    async with open_store(config) as store:
        if not await store.runs.row("run-00000000"):
            began = time.process_time()
            await fill(store, count)
            each = (time.process_time() - began) / (count + TURNS) * 1000
            print(f"Filled {count:,} runs, at {each:.2f} ms of CPU each.\n")
        print(f"{'Milliseconds':<32}{'median':>8}{'slowest':>9}{'CPU':>8}")
        for name, job in _jobs(store).items():
            walls, cpu_began = [], time.process_time()
            for _ in range(REPEATS):
                began = time.perf_counter()
                await job()
                walls.append((time.perf_counter() - began) * 1000)
            cpu = (time.process_time() - cpu_began) / REPEATS * 1000
            print(f"{name:<32}{statistics.median(walls):>8.1f}{max(walls):>9.1f}{cpu:>8.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite otherwise")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.data_dir or Path(scratch)
        config = EngineConfig(data_dir=folder, database_url=options.database_url)
        asyncio.run(measure(config, options.runs))


if __name__ == "__main__":
    main()
