import asyncio
import time
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from engine.errors import Refused
from engine.funding.caps import CapReached, daily_ledger, monthly_ledger, next_day, next_month
from engine.people import OPERATOR
from engine.providers.table import PROVIDERS
from engine.wording import clock
from tests.engine.catalog.fixtures import real_entries
from tests.harness import MEMBER_KEY
from tests.teams import (
    PRICED,
    PRICED_JUDGE,
    TEAM,
    as_member,
    bill,
    policy,
    set_caps,
    set_rules,
    share_a_key,
)

CLOUD = [provider.id for provider in PROVIDERS.values() if provider.needs_key]


@pytest.fixture
async def team(engine):
    await share_a_key(engine)
    return engine


async def used(engine, ledger=None):
    """Questions and dollars, reservations included; by default the workspace's this month."""
    ledger = ledger or monthly_ledger(TEAM, time.time())
    return (await engine.council.runs.used([ledger]))[ledger]


async def test_200_questions_at_once_never_pass_a_nearly_spent_cap(database_url, engine):
    team = await engine.start(COUNCIL_DATABASE_URL=database_url)
    await share_a_key(team)
    bill(team.provider, 99.5)
    first = await team.ask(**as_member("U0"))
    for model in PRICED:
        team.provider.hold(model)

    asks = (team.begin(**as_member(f"U{number}")) for number in range(1, 201))
    results = await asyncio.gather(*asks, return_exceptions=True)
    feeds = [result for result in results if not isinstance(result, Exception)]
    assert all(isinstance(r, CapReached) for r in results if r not in feeds)
    ceiling = feeds[0].snapshot.plan.ceiling
    assert len(feeds) == (100 - first.cost) // ceiling < 200
    assert 100 - ceiling < (await used(team))[1] <= 100

    await team.provider.until(lambda: len(team.provider.open_calls) == 2 * len(feeds))
    for feed in feeds:
        await team.council.stop(feed.snapshot.id)
    runs = [await team.end(feed) for feed in feeds]
    charged = sum(call.charge for run in (first, *runs) for call in run.calls)
    assert first.cost < charged <= 100
    assert await used(team) == (1 + len(feeds), pytest.approx(charged, abs=Decimal("0.001")))


async def test_a_reservation_is_settled_to_what_was_billed(team):
    run = await team.ask(**as_member())
    assert 0 < run.cost < run.plan.ceiling
    assert await used(team) == (1, run.cost)
    assert await used(team, daily_ledger(f"{TEAM}:U1", TEAM, time.time())) == (1, run.cost)


async def test_stopped_and_failed_calls_count(team):
    team.provider.hold(PRICED[0], after=3)
    team.provider.hold(PRICED[1], after=3)
    feed = await team.begin(**as_member())
    await team.provider.until(lambda: len(team.provider.open_calls) == 2)
    await team.council.stop(feed.snapshot.id)
    stopped = await team.end(feed)
    questions, after_stop = await used(team)
    assert stopped.cost is None and questions == 1 and after_stop > 0

    for model in PRICED:
        team.provider.release(model)
        team.provider.script(model, "cut=3")
    failed = await team.ask(**as_member())
    questions, after_failure = await used(team)
    assert failed.status == "failed" and questions == 2 and after_failure > after_stop


async def test_helper_calls_count(team):
    await team.set_seat("categorizer", "damson/dot-mini", account=TEAM)
    run = await team.ask(**as_member(), options={"categorize": True})
    [helped] = [call.cost for call in run.calls if call.seat == "categorizer"]
    assert helped and (await used(team))[1] == sum(call.cost for call in run.calls)


async def test_a_price_that_no_list_gives_is_looked_up_before_the_run_is_reserved(engine):
    await engine.council.keyring.add(TEAM, "openai", "sk-proj-" + "a1" * 16)
    await engine.seat("o1-pro", "gpt-4o", judge="gpt-4o", account=TEAM, provider="openai")

    with pytest.raises(CapReached, match=r"daily cap of \$2"):
        await engine.ask(**as_member())
    assert not engine.provider.calls


async def test_a_model_of_unknown_price_is_bounded_by_the_question_cap(engine):
    await engine.council.keyring.add(TEAM, "deepseek", "sk-" + "a1" * 16)
    await engine.seat(account=TEAM, provider="deepseek")
    await set_caps(engine, daily_questions=2)
    for _ in range(2):
        assert (await engine.ask(**as_member())).cost is None

    with pytest.raises(CapReached) as refusal:
        await engine.ask(**as_member())
    for part in ("daily cap of 2 questions", clock(next_day(time.time())), "/council keys"):
        assert part in str(refusal.value)
    assert (await engine.ask(**as_member("U2"))).status == "answered"


@pytest.mark.parametrize(
    ("caps", "named", "resets"),
    [
        ({"daily": 5}, "your daily cap of $5.00", next_day),
        ({"daily": None, "monthly": 5}, "this workspace's monthly cap of $5.00", next_month),
        ({"daily": 5, "monthly": 5}, "monthly cap", next_month),
    ],
)
async def test_a_refusal_names_the_cap_its_reset_and_the_way_out(team, caps, named, resets):
    await set_caps(team, **caps)
    bill(team.provider, 4.99)
    await team.ask(**as_member())
    with pytest.raises(CapReached) as refusal:
        await team.ask(**as_member())
    assert all(
        part in str(refusal.value) for part in (named, clock(resets(time.time())), "own key")
    )

    await team.council.keyring.add(f"{TEAM}:U1", "openrouter", MEMBER_KEY)
    assert (await team.ask(**as_member())).plan.payer_kind == "member"
    assert (await used(team))[0] == 1


@pytest.mark.parametrize("cap", ["per_run", "daily", "monthly"])
async def test_a_question_dearer_than_a_whole_cap_is_not_told_to_wait(team, cap):
    await set_caps(team, **{cap: "0.001"})
    with pytest.raises(CapReached, match="waiting will not help"):
        await team.ask(**as_member())
    assert not team.provider.calls


async def test_a_cap_that_barely_fits_a_question_still_fits_the_next(team):
    first = await team.ask(**as_member("U0"))
    await set_caps(team, daily=round(first.plan.ceiling, 6))
    for _ in range(3):
        assert (await team.ask(**as_member())).status == "answered"


async def test_the_operators_monthly_cap_covers_every_workspace_that_they_fund(engine):
    await engine.seat(*PRICED, judge=PRICED_JUDGE)
    await policy(engine, OPERATOR).change_own_caps(lambda _: {"monthly": Decimal(1)})
    bill(engine.provider, 0.999)
    await engine.ask(**as_member())

    with pytest.raises(CapReached, match="the operator's monthly cap"):
        await engine.ask(**as_member("U2"))
    with pytest.raises(CapReached, match="council admin caps"):
        await engine.ask()


async def test_the_rules_for_other_channels_cover_every_channel_without_its_own(team):
    await team.seat(*PRICED, account=TEAM, council="deep")
    await policy(team).change_channel("C9", lambda _: {"default_council": "deep"})
    await policy(team).change_channel("", lambda _: {"councils": ("",), "paid_options": ()})

    assert (await team.ask(**as_member(channel="C9"), options={"rounds": 1})).plan.council == "deep"
    with pytest.raises(Refused, match="only for these councils: main"):
        await team.ask(**as_member(), council="deep")
    for option in ({"rounds": 1}, {"supercharge": ("judge",)}, {"web_search": True}):
        with pytest.raises(Refused, match="do not pay for"):
            await team.ask(**as_member(), options=option)
    await team.set_seat("judge", PRICED_JUDGE, account=TEAM, supercharge=True)
    assert len((await team.ask(**as_member())).calls) == 3


async def test_provider_rules_hold_for_members_own_keys_and_their_fallbacks(engine):
    member = f"{TEAM}:U1"
    await engine.council.keyring.add(member, "openrouter", MEMBER_KEY)
    await engine.council.keyring.add(member, "deepseek", "sk-" + "a1" * 16)
    await engine.seat(account=member)
    spare = {"provider": "deepseek", "model": "spare"}
    await engine.set_seat("thinker3", "down~status=503", account=member, fallback=spare)
    await engine.set_seat("thinker4", "ada:online", account=member)

    await set_rules(engine, providers=("openrouter",), no_retention=True)
    await engine.ask(**as_member())
    assert not engine.calls_to("ada:online")
    assert {call.provider for call in engine.provider.calls} == {"openrouter"}
    assert all(call.body["provider"]["zdr"] for call in engine.provider.calls)

    await set_rules(engine, local_only=True)
    with pytest.raises(Refused, match="local models only"):
        await engine.ask(**as_member())


async def runs_under_the_default_caps(engine):
    """Two questions at once by one member, and a follow-up."""
    feeds = await asyncio.gather(engine.begin(**as_member()), engine.begin(**as_member()))
    for feed in feeds:
        run = await engine.end(feed)
        assert run.status == "answered" and run.plan.ceiling is not None
    follow_up = await engine.ask(**as_member(), parent_id=run.id)
    assert follow_up.status == "answered"
    return run


@pytest.mark.parametrize("name", CLOUD)
async def test_the_default_caps_let_each_providers_default_council_run(engine, name):
    await engine.council.keyring.add(TEAM, name, "a-good-secret-of-some-length")
    await runs_under_the_default_caps(engine)


async def test_the_default_caps_let_the_default_council_of_the_real_catalogue_run(engine):
    engine.provider.models["openrouter"] = real_entries()
    assert (await runs_under_the_default_caps(engine)).plan.estimate.complete


def test_caps_reset_at_midnight_utc_also_across_a_year():
    now = datetime(2026, 12, 31, 23, 59, 59, 500, tzinfo=UTC).timestamp()
    assert next_day(now) == next_month(now) == datetime(2027, 1, 1, tzinfo=UTC).timestamp()
    assert monthly_ledger(TEAM, now) != monthly_ledger(TEAM, now + 1)
    assert daily_ledger("m", TEAM, now) != daily_ledger("m", TEAM, now + 1)
