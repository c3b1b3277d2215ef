"""Measures the whole bot through the Slack and Discord stand-ins, under their real rate limits.

    python -m benchmarks.chat [--parts calm faults burst] [--platforms slack discord] [--seeds 101]

See docs/performance.md.
"""

import argparse
import asyncio
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import uvloop

from benchmarks import limits, workload
from benchmarks.contenders.council import environment, seat
from benchmarks.figures import (
    Measure,
    conditions,
    median,
    percentile,
    publish,
    rows_of,
    spread,
    table,
)
from benchmarks.workload import CACHE, JUDGE, THINKERS, WORD, Part
from bot.settings import load_settings
from engine.service import open_council
from tests.standins.discord import DiscordStandIn
from tests.standins.slack import SlackStandIn

PLATFORMS = {
    "slack": (SlackStandIn, limits.on_slack),
    "discord": (partial(DiscordStandIn, check_schema=False), limits.on_discord),
}
PARTS = {"calm": Part(8, None), "faults": Part(34, 3, faults=True), "burst": Part(200, 0)}
CHANNELS = 20
PATIENCE = 240
DRAFT_MARK = "not the council's answer"

MEASURES = (
    Measure("calm", "draft_lag", "First draft words, after the fastest model's first token"),
    Measure("calm", "judge_starts", "Judge's first word, one question at a time"),
    Measure("calm", "judge_over_floor", "… over the floor", "%", 1),
    Measure("faults", "judge_starts_p95", "Judge's first word with faults, 95th percentile"),
    Measure("faults", "answered", "Answered with faults, of {questions}", "", 0),
    Measure("burst", "answered", "Answered, of {questions} at once", "", 0),
    Measure("burst", "ack_p99_ms", "Acknowledged, 99th percentile", " ms", 0),
    Measure("burst", "refused", "Requests answered 429", "%", 1),
    Measure("burst", "peak_mb", "Peak memory", " MB", 0),
    Measure("burst", "cpu_ms", "CPU per answer", " ms", 0),
    Measure("burst", "judge_starts", "Judge's first word, median"),
    Measure("burst", "delivered", "Whole answer, median"),
    Measure("burst", "limit", "… an ideal schedule under the rate limits"),
    Measure("burst", "delivered_last", "Whole answer, the last"),
    Measure("burst", "limit_last", "… an ideal schedule under the rate limits"),
)


@asynccontextmanager
async def bot_on(platform, part, seed):
    """The stand-in, and `council run` in a process of its own, connected to it."""
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE)))
        url = await stack.enter_async_context(
            workload.provider(seed, faults=part.faults, home=home)
        )
        env = environment(url, home)
        async with open_council(load_settings(env).engine) as council:
            await seat(council, THINKERS, JUDGE)
        chat = PLATFORMS[platform][0]()
        await chat.start()
        stack.push_async_callback(chat.close)
        log = stack.enter_context((CACHE / f"{platform}-{part.questions}-{seed}.log").open("w"))
        env |= chat.env | {"COUNCIL_HEALTH_PORT": "0"}
        bot = await stack.enter_async_context(
            workload.program("bot", home=home, env=env, stdout=log, stderr=log)
        )
        await chat.connected()
        yield chat, psutil.Process(bot.pid)


def threads_of(chat):
    """The bot's messages under each question, by the question's number."""
    replies, numbers = defaultdict(list), {}
    for message in chat.messages:
        if message.from_bot and not message.only_for:
            if message.thread:
                replies[message.thread].append(message)
            elif found := re.search(r"Q\\?-(\d+)", message.text):
                numbers[message.id] = int(found[1])
    return {number: replies[thread] for thread, number in numbers.items()}


async def ended(chat, count):
    """Polls, because a probe after each of a burst's writes would slow the stand-in."""
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            while sum("More" in message.buttons for message in chat.public()) < count:
                await asyncio.sleep(0.25)


def timings(thread, asked_at, seed, number):
    versions = sorted(version for message in thread for version in message.versions)
    with_words = [(at - asked_at, text) for at, text in versions if WORD.search(text)]
    standing = [message for message in thread if not message.deleted]
    answer = "\n".join(message.text for message in standing if DRAFT_MARK not in message.text)
    has_footer = any("Follow up" in message.buttons for message in standing)
    if not (has_footer and workload.is_whole(answer, seed, number)):
        return dict.fromkeys(("first_words", "judge_starts", "delivered"))
    return {
        "first_words": with_words[0][0],
        "judge_starts": next(at for at, text in with_words if DRAFT_MARK not in text),
        "delivered": max(m.versions[-1][0] for m in standing if DRAFT_MARK not in m.text)
        - asked_at,
    }


async def trial(platform, part, seed, chat, bot):
    channels = [await chat.channel(f"team-{n % CHANNELS}") for n in range(part.questions)]
    members = [chat.person(f"member{n}") for n in range(part.questions)]
    await asyncio.sleep(1)  # for the bot to hear of the channels
    chat.requests.clear()
    cpu_before, began, asked_at = sum(bot.cpu_times()[:2]), time.time(), []
    async with asyncio.TaskGroup() as asking:
        for n, text in enumerate(workload.questions(part.questions)):
            if part.gap is None:
                await ended(chat, n)
            elif part.gap:
                await asyncio.sleep(began + n * part.gap - time.time())
            asked_at.append(time.time())
            asking.create_task(members[n].command("ask", text, channel=channels[n]))
    await ended(chat, part.questions)

    threads = threads_of(chat)
    asked = [timings(threads.get(n, []), at, seed, n) for n, at in enumerate(asked_at, 1)]
    floors = [workload.floor(seed, n + 1) for n in range(part.questions)]
    limit = PLATFORMS[platform][1](channels, [floor.judge_ends for floor in floors])
    statuses = Counter(request["status"] for request in chat.requests)
    assert not chat.violations, chat.violations[:3]
    return summary(asked, floors) | {
        "limit": median(limit),
        "limit_last": max(limit),
        "ack_p99_ms": 1000 * percentile(chat.ack_seconds, 0.99),
        "refused": 100 * statuses[429] / statuses.total(),
        "peak_mb": peak_memory(bot) / 1e6,
        "cpu_ms": 1000 * (sum(bot.cpu_times()[:2]) - cpu_before) / part.questions,
        "requests": Counter(request["name"] for request in chat.requests),
        "asked": asked,
    }


def peak_memory(process):
    if sys.platform != "linux":
        return process.memory_info().rss  # after the burst, which is near its peak
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def summary(asked, floors):
    pairs = [
        (times, floor) for times, floor in zip(asked, floors, strict=True) if times["delivered"]
    ]
    assert pairs, f"no question was answered; the bot's log is in {CACHE}"
    return {
        "answered": len(pairs),
        "draft_lag": median(times["first_words"] - floor.first_token for times, floor in pairs),
        "judge_over_floor": median(
            100 * (times["judge_starts"] / floor.judge_starts - 1) for times, floor in pairs
        ),
        "judge_starts": median(times["judge_starts"] for times in asked),
        "judge_starts_p95": percentile([times["judge_starts"] for times in asked], 0.95),
        "delivered": median(times["delivered"] for times in asked),
        "delivered_last": percentile([times["delivered"] for times in asked], 1),
    }


async def measure(parts, seeds, platforms):
    """By part and platform, one summary for each seed. Only bursts run alone."""
    CACHE.mkdir(parents=True, exist_ok=True)
    entries = [(name, p, seed) for name in parts for p in platforms for seed in seeds]
    bursts = [[entry] for entry in entries if entry[0] == "burst"]
    results = {name: {platform: [] for platform in platforms} for name in parts}
    for heat in filter(None, [[entry for entry in entries if entry[0] != "burst"], *bursts]):
        print(", ".join(dict.fromkeys(f"{name} on {p}" for name, p, _ in heat)), flush=True)
        async with AsyncExitStack() as stack:
            setups = [(platform, parts[name], seed) for name, platform, seed in heat]
            bots = [await stack.enter_async_context(bot_on(*setup)) for setup in setups]
            trials = (trial(*setup, *bot) for setup, bot in zip(setups, bots, strict=True))
            for (name, platform, _), result in zip(
                heat, await asyncio.gather(*trials), strict=True
            ):
                results[name][platform].append(result)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    options, parts = workload.parse_options(parser, PARTS)
    note = conditions(options.seeds)
    results = uvloop.run(measure(parts, options.seeds, options.platforms))
    rows = [
        [title, *(spread(seeds, measure.unit, measure.digits) for seeds in figures.values())]
        for measure, title, figures in rows_of(MEASURES, results, parts)
    ]
    text = table(["Measure", *map(str.title, options.platforms)], rows)
    publish(CACHE / "chat", f"{text}\n\n{note}", {"conditions": note, "parts": results})


if __name__ == "__main__":
    main()
