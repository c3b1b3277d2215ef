"""Times what a long thread and a large store add before a question's first call.

    python -m benchmarks.context [--runs 100000] [--data-dir DIR]

A `--data-dir` that an earlier run filled is used as it is. Exits 1 if the target is missed.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.store import LONG_THREAD, TURNS, fill, person, place
from engine.plan import ThreadPost
from engine.store import erasure
from engine.values import new_id
from tests.harness import MEMBER_KEY, Harness
from tests.standins.provider import ScriptedProvider

TARGET_MS = 100
REPEATS = 15
POSTS = tuple(ThreadPost(author="Ada", text="A remark in the thread. " * 12) for _ in range(TURNS))
QUESTION = "What should we do about the billing retries?"


async def council_in(stack, provider, folder):
    council = await Harness(provider, folder).start()
    stack.push_async_callback(council.close)
    account = person(0).member
    await council.council.keyring.clear(account)
    await council.council.keyring.add(account, "openrouter", MEMBER_KEY)
    await council.seat(account=account)
    await council.ask(asker=person(0), place=place(0), trigger=new_id())  # imports, model list
    return council


async def first_call_ms(council, **question):
    """From the question's arrival until the model server has the first request."""
    waits = []
    for number in range(REPEATS):
        council.provider.calls.clear()
        # A new channel each time, unless one is named, so that memory starts cold.
        fields = {"asker": person(0), "place": place(number + 1), "trigger": new_id()} | question
        began = time.time()
        run = await council.ask(QUESTION, **fields)
        waits.append((council.provider.calls[0].start - began) * 1000)
        await council.council.store.erasure.erase(erasure.of_run(run.id))
    return waits


async def measure(empty_folder, full_folder, count):
    async with AsyncExitStack() as stack:
        provider = await ScriptedProvider().start()
        stack.push_async_callback(provider.close)
        empty = await council_in(stack, provider, empty_folder)
        full = await council_in(stack, provider, full_folder)
        if not await full.council.runs.row("run-00000000"):
            await fill(full.council.store, count)
        thread = place(0, LONG_THREAD)
        follow_up = {"place": thread, "parent_id": await full.council.runs.latest_at(thread)}
        cases = {
            "a new question, empty store": await first_call_ms(empty),
            f"a new question, {count:,} runs": await first_call_ms(full),
            f"turn {TURNS + 1} of a thread": await first_call_ms(full, **follow_up),
            f"the same, reading {TURNS} posts": await first_call_ms(
                full, **follow_up, thread=POSTS
            ),
        }
    medians = [statistics.median(waits) for waits in cases.values()]
    print(f"{'Milliseconds to the first call':<34}{'median':>8}{'slowest':>9}{'added':>8}")
    for (name, waits), median in zip(cases.items(), medians, strict=True):
        print(f"{name:<34}{median:>8.1f}{max(waits):>9.1f}{median - medians[0]:>8.1f}")
    return max(medians) - medians[0] < TARGET_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--data-dir", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        empty, full = Path(scratch, "empty"), options.data_dir or Path(scratch, "full")
        if not asyncio.run(measure(empty, full, options.runs)):
            sys.exit(f"That is over the target of {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
