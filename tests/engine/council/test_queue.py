import asyncio

import pytest

from engine.council.queue import FairQueue
from engine.errors import Refused


async def test_workspaces_take_turns_and_so_do_their_members():
    queue, served = FairQueue(1), []

    async def ask(workspace, member):
        async with queue.place(workspace, member):
            served.append(member)
            await asyncio.sleep(0)

    askers = [("big", "a")] * 4 + [("big", "b"), ("small", "c"), ("small", "d")]
    await asyncio.gather(*(ask(*asker) for asker in askers))

    assert "".join(served) == "aacbdaa"
    assert (queue.running, queue.waiting) == (0, 0)


async def test_overload_shows_the_wait_and_then_refuses(engine, provider):
    await engine.start(COUNCIL_MAX_RUNNING="1", COUNCIL_MAX_QUEUED="2")
    provider.hold("*")
    first, second, third = [await engine.begin() for _ in range(3)]

    with pytest.raises(Refused, match="overloaded"):
        await engine.begin()
    await third.until(lambda run: "queue" in run.waiting)
    await engine.council.stop(second.snapshot.id)
    provider.release("*")

    statuses = [(await engine.end(feed)).status for feed in (first, second, third)]
    assert statuses == ["answered", "stopped", "answered"] and not second.snapshot.calls
