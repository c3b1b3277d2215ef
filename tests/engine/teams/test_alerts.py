import asyncio
from decimal import Decimal

import pytest

from engine.funding.caps import CapReached
from engine.people import OPERATOR
from engine.service import open_council
from engine.teams.alerts import CapAlerts
from tests.teams import PRICED, PRICED_JUDGE, TEAM, as_member, bill, policy, set_caps, share_a_key


@pytest.fixture
async def team(engine):
    await share_a_key(engine)
    await set_caps(engine, daily=None)
    return engine


async def spend(engine, dollars):
    bill(engine.provider, dollars)
    await engine.ask(**as_member())


async def news(engine):
    """Check, and empty the outbox."""
    council = engine.council
    await CapAlerts(council.store, council.profiles).check()
    return [(n.to, n.text) for n in await council.outbox.waiting() if await council.outbox.take(n)]


async def test_admins_hear_once_at_each_level_across_processes_and_restarts(database_url, engine):
    team = await engine.start(COUNCIL_DATABASE_URL=database_url)
    await share_a_key(team)
    await set_caps(team, daily=None)
    await spend(team, 79)
    assert await news(team) == []

    await spend(team, 2)
    async with open_council(team.settings.engine) as other:
        councils = (team.council, other) * 3
        await asyncio.gather(*(CapAlerts(c.store, c.profiles).check() for c in councils))
    [(to, text)] = await news(team)
    assert to == TEAM and "past 80%" in text and "of $100.00" in text

    await team.start()
    await spend(team, 1)
    assert await news(team) == []
    await spend(team, 20)
    [(_, text)] = await news(team)
    assert "is reached" in text
    with pytest.raises(CapReached):
        await spend(team, 1)
    assert await news(team) == []

    await set_caps(team, monthly=200)
    await spend(team, 70)
    assert ["of $200.00" in text for _, text in await news(team)] == [True]


async def test_what_running_questions_hold_is_not_spend(team):
    await spend(team, 0.001)
    await set_caps(team, monthly="0.10")
    team.provider.hold(PRICED[0])
    asks = (team.begin(**as_member(f"U{number}")) for number in range(10))
    results = await asyncio.gather(*asks, return_exceptions=True)
    assert {isinstance(result, CapReached) for result in results} == {True, False}
    assert await news(team) == []


async def test_a_refusal_reaches_the_cap_only_when_little_is_left(team):
    await spend(team, 85)
    await news(team)
    dear = ("alder/ada-max",) * 5
    await team.seat(*dear, judge=dear[0], account=TEAM, council="dear", effort="xhigh")
    with pytest.raises(CapReached, match="resets"):
        await team.ask(**as_member(), council="dear", options={"rounds": 3})
    assert await news(team) == []

    await spend(team, 14.99)
    assert await news(team) == []
    with pytest.raises(CapReached):
        await team.ask(**as_member())
    assert ["is reached" in text for _, text in await news(team)] == [True]


async def test_the_operator_hears_too_when_their_keys_pay(engine):
    await engine.seat(*PRICED, judge=PRICED_JUDGE)
    await policy(engine).approve({"monthly": Decimal(10)})
    await spend(engine, 9)
    told = dict(await news(engine))
    assert "Only the operator" in told[TEAM] and TEAM in told[OPERATOR]

    await policy(engine, OPERATOR).change_own_caps(lambda _: {"monthly": Decimal(9)})
    [(to, text)] = await news(engine)
    assert to == OPERATOR and "is reached" in text
