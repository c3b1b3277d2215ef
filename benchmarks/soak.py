"""Runs real Council processes for a long time, and reports what they use.

    python -m benchmarks.soak [--runs 20000]
    python -m benchmarks.soak --workers 1 [--runs 1000]

Without `--workers`, one bot on SQLite answers short questions on Slack and Discord. Its memory,
tasks and file descriptors are sampled ten times, each when it has gone idle, and the exit code
is 1 if any of them is not flat over the second half.

With `--workers`, they take full-length runs (four streams of 350 tokens at 80 a second) from a
throwaway database on the server that `. .ci/postgres` starts. This process is their front.
"""

import argparse
import asyncio
import itertools
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import uvloop

from engine.funding.rules import Caps, Rules
from engine.people import Person, Place
from tests.databases import new_database
from tests.recovery.fleet import Fleet, eventually
from tests.standins.discord import DiscordStandIn
from tests.standins.slack import SlackStandIn

SAMPLES = 10
WARM_AFTER = 5
"""Samples, by which time caches have filled: discord.py keeps a thread's limits for 5 minutes."""
ALLOWED_GROWTH = {"MB": 10, "tasks": 5, "files": 10}
ASKERS = 20
SHORT_RUN = "ttft=0.02~tps=400~tokens=30"
FULL_RUN = "ttft=0.8~tps=80~tokens=350"
IN_FLIGHT_PER_WORKER = 250


async def start_provider(stack, script):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.standins.provider", "--defaults", script),
        stdout=asyncio.subprocess.PIPE,
    )
    stack.push_async_callback(process.wait)
    stack.callback(process.kill)
    url = (await process.stdout.readline()).decode().strip().removesuffix("/v1")
    return SimpleNamespace(env={"OPENROUTER_BASE_URL": f"{url}/openrouter/v1"})


async def open_fleet(stack, script, chats=(), database_url=None):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    fleet = Fleet(await start_provider(stack, script), chats, folder, database_url)
    stack.push_async_callback(fleet.close)
    return await fleet.open()


async def use_of(fleet, process):
    metrics = await fleet.metrics(process)
    return {
        "MB": metrics["process_resident_memory_bytes"] / 2**20,
        "tasks": metrics["council_tasks"],
        "files": metrics["process_open_fds"],
        "CPU s": metrics["process_cpu_seconds_total"],
    }


def show(label, use):
    print(f"{label:>12}", *(f"{amount:8.1f} {name}" for name, amount in use.items()), flush=True)


async def ask_in_chat(asked, numbers):
    for _ in numbers:
        earlier = len(asked.chat.messages)
        await asked.send()
        await asked.chat.until(
            lambda: any(
                message.channel == asked.channel and "Follow up" in message.buttons
                for message in asked.chat.messages[earlier:]  # noqa: B023
            )
        )


async def soak(stack, runs):
    discord = DiscordStandIn(time_scale=0.001, check_schema=False)
    chats = SlackStandIn(time_scale=0.001), discord
    for chat in chats:
        await chat.start()
        stack.push_async_callback(chat.close)
    fleet = await open_fleet(stack, SHORT_RUN, chats)
    askers = [await fleet.question() for _ in range(ASKERS)]
    for workspace in {asked.member.workspace_account for asked in askers}:
        await fleet.council.records.put(workspace, Rules(caps=Caps()))
    bot = await fleet.start("run")
    samples = []
    for done, due in itertools.pairwise(runs * step // SAMPLES for step in range(SAMPLES + 1)):
        numbers = iter(range(done, due))
        await asyncio.gather(*(ask_in_chat(asked, numbers) for asked in askers))
        await fleet.all_delivered(due)
        samples.append(await use_of(fleet, bot))
        show(f"{due} runs", samples[-1])
        discord.archive_threads()
        for chat in chats:
            chat.requests.clear()
    answered = sum(row.status == "answered" for row in await fleet.rows())
    growth = {name: samples[-1][name] - samples[WARM_AFTER - 1][name] for name in ALLOWED_GROWTH}
    show("growth", growth)
    print(f"{answered} of {runs} answered")
    return answered == runs and all(growth[name] <= most for name, most in ALLOWED_GROWTH.items())


async def throughput(stack, runs, workers):
    fleet = await open_fleet(stack, FULL_RUN, database_url=stack.enter_context(new_database()))
    await fleet.council.records.put("slack:T1", Rules(caps=Caps()))
    processes = await asyncio.gather(*(fleet.start("worker") for _ in range(workers)))
    front = await fleet.here(COUNCIL_BOT_WORKS="false")
    await front.council.recover(["slack"])
    await eventually(lambda: front.council.workers == workers, "every worker")
    where = {"platform": "slack", "workspace": "slack:T1"}
    ended = []

    async def ask(numbers):
        for number in numbers:
            asker = Person(member=f"slack:T1:U{number % 500}", **where)
            run = await front.ask(asker=asker, place=Place(channel="C1", **where))
            ended.append((run.status, run.ended_at - run.created_at))

    await ask(range(workers))  # what only a first run does is not counted
    ended.clear()
    before = [await use_of(fleet, process) for process in processes]
    began, front_began, numbers = time.monotonic(), time.process_time(), iter(range(runs))
    await asyncio.gather(*(ask(numbers) for _ in range(IN_FLIGHT_PER_WORKER * workers)))
    seconds, front_cpu = time.monotonic() - began, time.process_time() - front_began
    after = [await use_of(fleet, process) for process in processes]
    for number, use in enumerate(after):
        show(f"worker {number + 1}", use)
    cpu = sum(new["CPU s"] - old["CPU s"] for old, new in zip(before, after, strict=True))
    answered = sum(status == "answered" for status, _ in ended)
    median = sorted(took for _, took in ended)[runs // 2]
    print(f"{answered} of {runs} answered in {seconds:.1f} s; the median run took {median:.1f} s")
    print(f"{runs / seconds / workers:.1f} runs a second per worker")
    print(f"CPU per run: {cpu / runs * 1000:.0f} ms in a worker, ", end="")
    print(f"{front_cpu / runs * 1000:.0f} ms in the front before any delivery")
    return answered == runs


async def main(runs, workers):
    async with AsyncExitStack() as stack:
        if workers:
            return await throughput(stack, runs or 1000, workers)
        return await soak(stack, runs or 20_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--runs", type=int)
    parser.add_argument("--workers", type=int, default=0)
    sys.exit(not uvloop.run(main(**vars(parser.parse_args()))))
