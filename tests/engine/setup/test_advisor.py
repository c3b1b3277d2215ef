import asyncio

from engine.people import OPERATOR
from engine.service import open_council
from engine.setup.editor import Editor
from engine.setup.smart import SmartSetup


async def test_advice_that_its_process_left_is_closed_and_never_put_to_the_council(
    engine, provider
):
    smart = SmartSetup(Editor(engine.council))
    provider.hold("*")
    advising = asyncio.create_task(smart.advised(await smart.draft()))
    await provider.until(lambda: provider.open_calls)

    [run_id] = await engine.council.runs.ids_of(OPERATOR)
    await engine.council.store.leases.release(run_id, engine.council.means.owner)
    async with open_council(engine.settings.engine) as successor:
        await successor.recover([])
        await successor.settled(run_id)
        assert (await successor.runs.row(run_id)).status == "failed"
        assert not await successor.runs.ids_of(OPERATOR)
    assert len(provider.calls) == 1
    advising.cancel()
    await asyncio.wait([advising])
