"""Asks one contender its questions, inside the contender's process. Standard library only.

The job is a line of JSON on standard input. The process prints "ready", waits for another line,
and prints its results as JSON.
"""

import asyncio
import json
import sys
import time

WARM_UP = "Q-0: Is a queue or cron the better fit for a nightly export?"


class Stopwatch:
    """Counts from when the question was due, so time spent waiting for the CPU is included."""

    def __init__(self, due):
        self._due = due
        self.seconds = {"first_words": None, "judge_starts": None}

    def saw_draft(self):
        self._mark("first_words")

    def saw_answer(self):
        self._mark("first_words")
        self._mark("judge_starts")

    def _mark(self, name):
        if self.seconds[name] is None:
            self.seconds[name] = time.perf_counter() - self._due


async def compete(contender):
    """`contender(job)` is a context that gives `ask(question, stopwatch) -> (answer, drafts)`."""
    job = json.loads(sys.stdin.readline())
    assert job["url"].startswith("http://127.0.0.1:")
    async with contender(job) as ask:

        async def timed(question, due):
            await asyncio.sleep(due - time.perf_counter())
            stopwatch = Stopwatch(due)
            answer, drafts = await ask(question, stopwatch)
            return stopwatch.seconds | {"answer": answer, "drafts": drafts}

        if not job["faults"]:  # loads what is loaded on first use; a stall would hold up the start
            await timed(WARM_UP, time.perf_counter())
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        began, cpu_before = time.perf_counter() + job["offset"], time.process_time()
        asked = await asyncio.gather(
            *(timed(text, began + n * job["gap"]) for n, text in enumerate(job["questions"]))
        )
        cpu = time.process_time() - cpu_before
    print(json.dumps({"cpu": cpu, "asked": asked}))
