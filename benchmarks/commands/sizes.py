"""How large things are, and text and stored runs of those sizes."""

import time
from dataclasses import astuple, dataclass

from benchmarks.store import AT_ONCE, record
from engine.council.prompts import HELPER
from engine.people import Person
from engine.store.tallies import DAY
from tests.samples import ANSWER, sample_run
from tests.standins.provider import Say

SECTION = f"""\
## Where the queue should live

{ANSWER}

- A failure retries **one customer**, and not the whole export.
- A unique key on `(customer_id, day)` makes [overlaps](https://example.com/docs) harmless.

| Option | Jobs a second | To run |
|---|--:|---|
| PostgreSQL | 5,000 | Nothing new |
| Redis | 50,000 | One more server |

```sql
SELECT id FROM jobs WHERE run_at < now()
ORDER BY run_at LIMIT 10 FOR UPDATE SKIP LOCKED;
```

"""
FILE = ("A line of a log, such as people attach to their questions.\n" * 300).encode()
DAYS = 30


@dataclass(frozen=True)
class Size:
    answer: int = 3000
    """Characters, in each draft too."""
    posts: int = 20
    turns: int = 5
    attachments: int = 1
    members: int = 100
    runs: int = 500

    def __mul__(self, factor):
        return Size(*(factor * figure for figure in astuple(self)))

    def __str__(self):
        return (
            f"{self.answer:,} characters in each draft and answer, {self.posts} posts and "
            f"{self.turns} turns in a thread, {self.attachments} × {len(FILE) // 1000} KB "
            f"attached, {self.members:,} members and {self.runs:,} stored runs"
        )

    @property
    def text(self):
        return (SECTION * (self.answer // len(SECTION) + 1))[: self.answer]

    @property
    def files(self):
        return {f"log{number}.txt": FILE for number in range(self.attachments)}

    def script(self, provider):
        def reply(call):
            return Say('{"goal": "Choose a queue."}' if HELPER in call.prompt else self.text)

        provider.script("*", reply)


SIZES = {"usual": Size(), "ten times": Size() * 10}


@dataclass(frozen=True)
class Cost:
    wall_ms: float
    cpu_ms: float
    peak_mb: float


async def fill(store, size, latest, place):
    """Earlier turns of `latest`'s conversation, and a month of runs on the shared keys there.

    Its asker asked one in ten of those.
    """
    asker = latest.question.asker
    start = time.time() - DAYS * DAY
    plan = sample_run().plan.model_copy(
        update={"payer": place.workspace, "payer_kind": "workspace"}
    )

    def member(number):
        account = f"{place.workspace}:U{number:08}"
        return Person(platform=place.platform, member=account, workspace=place.workspace)

    def run(number):
        return sample_run(
            created_at=start + (DAYS - 1) * DAY * number / size.runs,
            asker=member(number % size.members) if number % 10 else asker,
            place=place.model_copy(update={"thread": str(number)}),
            plan=plan,
        )

    for first in range(0, size.runs, AT_ONCE):
        await record(store, [run(n) for n in range(first, min(first + AT_ONCE, size.runs))])
    same = {"conversation": latest.conversation, "asker": asker, "place": latest.question.place}
    earlier = (latest.created_at - 60 * turn for turn in range(1, size.turns))
    await record(store, [sample_run(**same, answer=size.text, created_at=at) for at in earlier])
