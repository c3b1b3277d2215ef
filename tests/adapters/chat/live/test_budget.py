import asyncio
import gc
import random

import pytest

from adapters.chat.live import budget
from adapters.chat.live.budget import Budgets, Urgency
from adapters.chat.outbound import Limit

EDITS = [Limit("edits", 50, 60)]
POSTS = [Limit("posts", 300, 60)]


@pytest.fixture
async def skip(monkeypatch):
    """Moves the loop's clock, which otherwise stands still."""
    loop = asyncio.get_running_loop()
    now = [loop.time()]

    async def skip(seconds):
        now[0] += seconds
        for _ in range(4):
            await asyncio.sleep(0)

    monkeypatch.setattr(loop, "time", lambda: now[0])
    return skip


def granted(turns):
    return [turn for turn in turns if turn.granted.done() and not turn.granted.cancelled()]


async def test_previews_run_out_first_and_final_writes_last():
    budgets = Budgets()
    room = [
        len(granted([budgets.request(EDITS, urgency) for _ in range(60)]))
        for urgency in reversed(Urgency)
    ]
    assert room == [25, 5, 5, 5, 5, 5]


async def test_final_writes_overtake_and_equals_keep_their_order(skip):
    budgets, limits, order = Budgets(), [Limit("channel", 1, 1)], []

    async def write(name, urgency):
        await budgets.take(limits, urgency)
        order.append(name)

    asked = {"a": 5, "b": 5, "c": 2, "d": 0, "e": 2, "f": 0}
    tasks = [asyncio.create_task(write(name, Urgency(level))) for name, level in asked.items()]
    for _ in tasks:
        await skip(1.2)
    assert "".join(order) == "adfceb"


async def test_a_busy_channel_holds_up_no_other():
    budgets = Budgets()
    busy = [budgets.request([Limit("a", 1, 1), *POSTS], Urgency.FINAL) for _ in range(400)]
    other = budgets.request([Limit("b", 1, 1), *POSTS], Urgency.PREVIEW)
    assert granted([*busy, other]) == [busy[0], other]


async def test_a_burst_fills_every_limit_and_passes_none(skip):
    budgets, rng, loop = Budgets(), random.Random(1), asyncio.get_running_loop()
    writes = []

    async def write(channel):
        limits = [Limit(f"channel {channel}", 5, 5), Limit("global", 50, 1)]
        turn = await budgets.take(limits, Urgency.FINAL)
        writes.append((loop.time(), channel))
        turn.done()

    tasks = [asyncio.create_task(write(n % 100)) for n in rng.sample(range(1000), 1000)]
    while len(writes) < len(tasks):
        await skip(0.01)
    times = [at for at, _ in writes]
    assert all(late - early >= 1 for early, late in zip(times, times[50:], strict=False))
    for channel in range(100):
        own = [at for at, name in writes if name == channel]
        assert all(late - early >= 5 for early, late in zip(own, own[5:], strict=False))
    assert times[-1] - times[0] < 1000 / 50 * 1.1


async def test_a_slow_write_counts_from_its_reply(skip):
    budgets, limits = Budgets(), [Limit("channel", 1, 1)]
    slow, waiting = (budgets.request(limits, Urgency.FINAL) for _ in range(2))
    await skip(0.9)
    slow.done()
    await skip(0.9)
    assert not granted([waiting])
    await skip(0.2)
    assert granted([waiting])


async def test_no_more_is_begun_than_can_be_finished(skip):
    budgets = Budgets()
    statuses = [budgets.request(POSTS, Urgency.FIRST_SIGN, later=EDITS) for _ in range(200)]
    assert len(granted(statuses)) == 35
    statuses[0].release()
    assert len(granted(statuses)) == 36
    assert len(granted([budgets.request(EDITS, Urgency.FINAL) for _ in range(50)])) == 50
    await skip(61)
    assert len(granted(statuses)) > 36


async def test_a_429_pauses_the_narrowest_limit_for_everyone(skip):
    budgets, here = Budgets(), [*POSTS, Limit("a", 5, 5)]
    budgets.pause(here, 30)
    same = budgets.request(here, Urgency.FINAL)
    elsewhere = budgets.request([*POSTS, Limit("b", 5, 5)], Urgency.FINAL)
    await skip(29)
    assert granted([same, elsewhere]) == [elsewhere]
    await skip(2)
    assert granted([same])


async def test_an_unused_turn_goes_to_the_next_in_line():
    budgets, limits = Budgets(), [Limit("channel", 1, 60)]
    first, second, third = (budgets.request(limits, Urgency.FINAL) for _ in range(3))
    second.withdraw()
    first.withdraw()
    assert granted([second, third]) == [third]


async def test_quiet_threads_are_forgotten(skip):
    budgets = Budgets()
    for thread in range(3000):
        budgets.request([Limit(f"thread {thread}", 5, 5)], Urgency.FINAL)
        if thread % 100 == 0:
            await skip(6)
    gc.collect()
    assert sum(type(found) is budget._Bucket for found in gc.get_objects()) < 1000
