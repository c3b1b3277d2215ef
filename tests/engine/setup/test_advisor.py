import asyncio

from engine.people import OPERATOR, TERMINAL
from engine.service import open_council
from engine.setup.editor import Editor
from engine.setup.smart import SmartSetup


async def test_advice_that_a_crash_cut_off_is_closed_and_never_put_to_the_council(engine, provider):
    smart = SmartSetup(Editor(engine.council))
    provider.hold("*")
    advising = asyncio.create_task(smart.advised(await smart.draft()))
    await provider.until(lambda: provider.open_calls)

    async with open_council(engine.settings.engine) as successor:
        [left_open] = await successor.store.leases.open_runs([TERMINAL])
        await successor.recover([TERMINAL])
        await successor.settled(left_open.id)
        assert (await successor.runs.row(left_open.id)).status == "failed"
        assert not await successor.runs.ids_of(OPERATOR)
    assert len(provider.calls) == 1
    advising.cancel()
    await asyncio.wait([advising])
