import asyncio
import re
import signal
import time

import pytest
from sqlalchemy import text

from engine.store.schema import calls, texts
from tests.recovery.fleet import ROOT, THINKERS, eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

JOBS = text("SELECT args FROM procrastinate_jobs")


async def test_one_of_three_workers_is_killed_and_no_run_is_lost(postgres_fleet, provider):
    """With the default lease."""
    fleet = postgres_fleet
    fleet.env |= {"COUNCIL_MAX_RUNNING": "8", "COUNCIL_STRAGGLER_SECONDS": "100"}
    _, victim, *_ = await asyncio.gather(
        fleet.start("run", COUNCIL_BOT_WORKS="false"), *(fleet.start("worker") for _ in range(3))
    )
    provider.hold("jun", after=20)
    questions = [await fleet.ask() for _ in range(40)]
    await eventually(lambda: sum(c.words == 20 for c in provider.open_calls) == 24, "full workers")

    async def drafts_are_stored():
        return len(await fleet.rows(calls.select().where(calls.c.state == "done"))) == 24 * 3

    await eventually(drafts_are_stored, "the drafts stored")
    assert all(list(job.args) == ["run_id"] for job in await fleet.rows(JOBS))

    victim.kill()
    killed_at = time.time()
    await eventually(lambda: len(provider.open_calls) == 16, "its calls end")
    provider.release("jun")
    await fleet.all_delivered(40)

    for asked in questions:
        asked.assert_whole()
        assert [len(asked.calls_to(provider, model)) for model in THINKERS] == [1, 1, 1]
    repeats = [call for asked in questions for call in asked.calls_to(provider, "jun")[1:]]
    assert len(repeats) == 8 and max(call.start for call in repeats) - killed_at < 30
    await fleet.assert_settled()

    async def has_no_jobs():
        return not await fleet.rows(JOBS)

    await eventually(has_no_jobs, "the dead worker's jobs go")


async def test_a_frozen_worker_writes_and_spends_nothing_more(postgres_fleet, provider):
    fleet = postgres_fleet
    fleet.env |= {"COUNCIL_LEASE_SECONDS": "4", "COUNCIL_STRAGGLER_SECONDS": "100"}
    _, frozen = await asyncio.gather(
        fleet.start("run", COUNCIL_BOT_WORKS="false"), fleet.start("worker")
    )
    provider.script("jun", "stall=20", "")
    midway = await fleet.ask()
    await midway.shows("jun0010")
    provider.hold("cyd")
    about_to_judge = await fleet.ask()
    await eventually(lambda: about_to_judge.calls_to(provider, "cyd"), "a draft")
    frozen.send_signal(signal.SIGSTOP)
    provider.release("cyd")

    second = await fleet.start("worker")
    await fleet.all_delivered(2)

    async def stored():
        return [sorted(await fleet.rows(table.select()), key=repr) for table in (calls, texts)]

    before, requests = await stored(), len(provider.calls)
    assert len(provider.open_calls) == 1
    frozen.send_signal(signal.SIGCONT)
    await eventually(lambda: frozen.log.read_text().count("another owner") == 2, "it give up")
    await eventually(lambda: not provider.open_calls, "its call end")
    assert await stored() == before and len(provider.calls) == requests

    second.terminate()
    assert await second.wait() == 0
    later = await fleet.ask()
    await fleet.all_delivered(3)
    for asked in (midway, about_to_judge, later):
        asked.assert_whole()
    await fleet.assert_settled()


async def test_a_stopping_worker_finishes_what_fits_and_hands_on_the_rest(postgres_fleet, provider):
    fleet = postgres_fleet
    fleet.env["COUNCIL_STRAGGLER_SECONDS"] = "100"
    _, worker = await asyncio.gather(
        fleet.start("run", COUNCIL_BOT_WORKS="false"),
        fleet.start("worker", COUNCIL_GRACE_SECONDS="5"),
    )
    provider.script("jun", "stall=20", "")
    slow = await fleet.ask()
    await slow.shows("jun0010")
    provider.hold("jun")
    quick = await fleet.ask()
    await eventually(lambda: quick.calls_to(provider, "jun"), "its judge")
    worker.terminate()
    await eventually(lambda: "stopping" in worker.log.read_text(), "it stop")
    provider.release("jun")
    await quick.shows("Follow up")
    late = await fleet.ask()
    assert await worker.wait() == 0 and not late.calls_to(provider, "ada")

    await fleet.start("worker")
    await fleet.all_delivered(3)
    for asked in (slow, quick, late):
        asked.assert_whole()
    assert [row.crashes for row in await fleet.rows()] == [0, 0, 0]
    assert not re.search('"level": "(error|warning)"', worker.log.read_text())


@pytest.fixture
async def own_postgres(postgres_url):
    """A server that this test may stop, and a function that runs `pg_ctl` on it."""
    script = """
        . .ci/postgres || exit; trap stop_postgres EXIT
        echo "$COUNCIL_TEST_POSTGRES_URL"
        while read -r verb; do
            as_postgres_owner "$postgres_bin/pg_ctl" $verb --silent --wait --pgdata=data \\
                --log=log --mode=immediate </dev/null >/dev/null 2>&1
            echo $?
        done
    """
    pipe = asyncio.subprocess.PIPE
    shell = await asyncio.create_subprocess_exec(
        "bash", "-c", script, cwd=ROOT, stdin=pipe, stdout=pipe
    )

    async def control(verb):
        shell.stdin.write(f"{verb}\n".encode())
        assert await shell.stdout.readline() == b"0\n"

    yield (await shell.stdout.readline()).decode().strip(), control
    shell.stdin.close()
    await shell.wait()


async def test_a_database_restart_costs_no_second_call(own_postgres, open_fleet, provider):
    """It is away for longer than a lease, and longer than a write is retried."""
    url, pg_ctl = own_postgres
    async with open_fleet(url) as fleet:
        fleet.env |= {"COUNCIL_LEASE_SECONDS": "10", "COUNCIL_STRAGGLER_SECONDS": "100"}
        processes = await asyncio.gather(
            fleet.start("run", COUNCIL_BOT_WORKS="false"),
            *(fleet.start("worker", COUNCIL_MAX_RUNNING="3") for _ in range(2)),
        )
        provider.hold("cyd")
        questions = [await fleet.ask() for _ in range(8)]
        await eventually(lambda: sum(c.name == "cyd" for c in provider.calls) == 6, "six runs")

        await pg_ctl("stop")
        provider.release("cyd")
        await eventually(lambda: sum(c.name == "jun" for c in provider.calls) == 6, "six judges")
        await asyncio.sleep(12)
        await pg_ctl("restart")

        await fleet.all_delivered(8)
        questions.append(await fleet.ask())
        await fleet.all_delivered(9)
        for asked in questions:
            asked.assert_whole()
        assert len(provider.calls) == 9 * 4
        assert all(process.returncode is None for process in processes)
        await fleet.assert_settled()
