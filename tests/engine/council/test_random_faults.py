"""A thousand runs with random faults, stops and double clicks."""

import asyncio
import random
import re
from collections import Counter

import pytest

from engine.funding.rules import Caps, Preferences
from engine.people import Person, Place
from engine.seats import Boost, Target

RUNS, AT_ONCE, MEMBERS = 1000, 50, 20
FAULTS = (
    *("status=401", "status=402", "status=404", "status=503", "status=429~retry_after=0.01"),
    *("stall=0", "stall=1", "cut=1", "error=1", "tokens=0", "finish=length"),
)


def key_of(number):
    return f"sk-or-v1-{number:064d}"


@pytest.mark.timeout(240)
async def test_every_run_ends_once_on_its_payers_key_and_leaves_nothing_behind(engine, provider):
    patience = {f"COUNCIL_{name}_SECONDS": "0.5" for name in ("STRAGGLER", "LONE")}
    await engine.start(**patience, COUNCIL_REST_SECONDS="0.001")
    council, chance = engine.council, random.Random(5)
    people = [Person(platform="discord", member=f"discord:user:{n}") for n in range(MEMBERS)]
    for number, person in enumerate(people):
        await council.keyring.add(person.member, "openrouter", key_of(number))
        fallback = Target(provider="openrouter", model="fay") if number % 2 else None
        await engine.seat(account=person.member, fallback=fallback)
        boost = Boost(target=Target(provider="openrouter", model="max"), calls_left=number)
        await council.records.put(person.member, boost, Preferences(caps=Caps(daily=1000)))

    def behave(call):
        roll = random.Random(
            f"{re.search(r'Q-[0-9]+', call.prompt)}{call.model}{seen[call.prompt]}"
        )
        seen[call.prompt] += 1
        return "tokens=2~" + (roll.choice(FAULTS) if roll.random() < 0.15 else "ttft=0")

    seen, ends = Counter(), Counter()
    provider.script("*", behave)
    council.observers.append(lambda run: ends.update([run.id]))
    tasks_before = asyncio.all_tasks()
    places = asyncio.Semaphore(AT_ONCE)

    async def one(number, click, when, rounds):
        asked = {
            "asker": people[number % MEMBERS],
            "place": Place(platform="discord", channel=str(number), is_direct=True),
            "trigger": f"event-{number}",
            "options": {"rounds": rounds},
        }
        async with places:
            twice = await asyncio.gather(*(engine.begin(f"Why Q-{number}?", **asked) for _ in "12"))
            (feed,) = filter(None, twice)
            if click:
                await feed.until(lambda run: len(run.calls) >= when or run.has_ended)
                await asyncio.gather(click(feed.snapshot.id), click(feed.snapshot.id))
            return await engine.end(feed)

    clicks = [council.stop, council.answer_now, *[None] * 6]
    runs = await asyncio.gather(
        *(
            one(number, chance.choice(clicks), chance.randrange(5), int(chance.random() < 0.1))
            for number in range(RUNS)
        )
    )

    assert ends == {run.id: 1 for run in runs} and len(ends) == RUNS
    assert {"answered", "degraded", "stopped"} <= {run.status for run in runs}
    for run in runs:
        assert not any(call.is_open for call in run.calls)
        assert not any("error of its own" in note for note in run.notes)
        assert run.answer or run.status == "stopped" or not run.finished_drafts
    assert not await council.store.leases.count_open()
    for call in provider.calls:
        assert call.key == key_of(int(re.search(r"Q-(\d+)", call.prompt)[1]) % MEMBERS)
    await provider.until(lambda: not provider.open_calls)
    ours = [
        t for t in asyncio.all_tasks() - tasks_before if "aiohttp" not in repr(t.get_coro().cr_code)
    ]
    assert (ours, council.running) == ([], 0)
