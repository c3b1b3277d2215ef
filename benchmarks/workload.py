"""What the speed benchmarks ask, the provider that answers, and the floor that it sets."""

import asyncio
import itertools
import os
import re
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tests.standins.provider import draw

ROOT = Path(__file__).parent.parent
CACHE = ROOT / ".cache" / "benchmarks"
THINKERS = ("alder/ada", "birch/bob", "cedar/cyd")
JUDGE = "damson/dot"
WORD = re.compile(r"\b[a-z]{3}\d{4}\b")
"""Of a scripted reply: ada0000 ada0001 and so on."""
REPORT_SEEDS = (101, 102, 103)
"""Nothing was tuned on these. Tune on 1, 2 and 3."""

SITUATIONS = (
    "Our nightly billing export takes six hours and sometimes runs into the next one.",
    "The checkout service times out for about one request in two hundred at lunchtime.",
    "We keep forty million audit rows in PostgreSQL, and the table doubles every year.",
    "Three teams deploy from one repository, and a release now takes most of a day.",
    "Our mobile app drains the battery when it syncs in the background.",
    "Support gets the same ten questions about invoices every week.",
    "The integration tests fail at random about twice a day, so people rerun them unread.",
    "A customer wants their data kept in the EU, and we run in a single US region.",
)
CONSTRAINTS = (
    "We are five engineers, and nobody is on call at night.",
    "There is no budget for new vendors this quarter.",
    "An audit starts in six weeks.",
    "The person who built it has left.",
    "We cannot have more than ten minutes of downtime.",
)
REQUESTS = (
    "What would you try first, and why?",
    "Compare the two best options and pick one.",
    "What is the cheapest fix that lasts a year?",
    "Draft a plan for the next month, with its risks.",
    "What should we measure before we change anything?",
)


@dataclass(frozen=True)
class Part:
    questions: int
    gap: float | None
    """Seconds between questions. With None, each waits for the last one's answer."""
    faults: bool = False


def parse_options(parser, parts):
    """The options, and the parts that they choose."""
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", nargs="+", type=int, default=REPORT_SEEDS)
    parser.add_argument("--questions", type=int, help="in each part, instead of its own number")
    options = parser.parse_args()
    return options, {
        name: replace(part, questions=options.questions or part.questions)
        for name, part in parts.items()
        if name in options.parts
    }


def questions(count):
    """Numbered from 1. The provider draws its delays from the Q-number."""
    texts = itertools.cycle(itertools.product(REQUESTS, CONSTRAINTS, SITUATIONS))
    return [f"Q-{n}: {' '.join(reversed(next(texts)))}" for n in range(1, count + 1)]


@dataclass(frozen=True)
class Floor:
    """Seconds after the question, for a client that costs nothing and meets no fault."""

    first_token: float
    judge_starts: float
    judge_ends: float


def floor(seed, number):
    *drafts, answer = (
        draw(seed, model.partition("/")[2], f"Q-{number}") for model in (*THINKERS, JUDGE)
    )

    def length(call):
        return call["ttft"] + (call["tokens"] - 1) / call["tps"]

    drafted = max(map(length, drafts))
    first_token = min(call["ttft"] for call in drafts)
    return Floor(first_token, drafted + answer["ttft"], drafted + length(answer))


def is_whole(text, seed, number):
    """Whether it holds every word of one reply to that question, once and in order."""
    words = WORD.findall(text)
    name = words[0][:3] if words else ""
    lengths = [draw(seed, name, f"Q-{number}", attempt)["tokens"] for attempt in range(1, 6)]
    return len(words) in lengths and words == [f"{name}{n:04d}" for n in range(len(words))]


@asynccontextmanager
async def program(module, *arguments, home, env=(), python=sys.executable, **streams):
    """A module in a process of its own, which sees none of this machine's keys or settings."""
    process = await asyncio.create_subprocess_exec(
        *(python, "-m", module, *arguments),
        cwd=home,
        env={"HOME": str(home), "PATH": os.defpath, "PYTHONPATH": str(ROOT), **dict(env)},
        **streams,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@asynccontextmanager
async def provider(seed, *, faults, home):
    """Its address. It counts attempts, so each contender needs one of its own."""
    arguments = ("--seed", str(seed), "--defaults", "mix=1" if faults else "mix=calm")
    async with program(
        "tests.standins.provider", *arguments, home=home, stdout=asyncio.subprocess.PIPE
    ) as process:
        address = (await process.stdout.readline()).decode().strip()
        assert address, "the scripted provider did not start"
        yield address.removesuffix("/v1") + "/openrouter/v1"
