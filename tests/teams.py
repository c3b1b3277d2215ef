"""Sets a workspace up, and asks in it without a chat platform."""

from decimal import Decimal

from engine.people import THE_OPERATOR, Person, Place, Standing
from engine.teams.amounts import read_caps
from engine.teams.policy import Policy
from tests.harness import QUESTION, WORKSPACE_KEY
from tests.standins.provider import Raw

TEAM = "slack:T1"
AT_HOME = Standing(membership="member", at_operators_home=True)
PRICED = ("damson/dot", "elm/eve")
PRICED_JUDGE = "cedar/cyd-mini"


def policy(harness, account=TEAM):
    return Policy(harness.council, account, THE_OPERATOR)


async def set_rules(harness, account=TEAM, **changes):
    await policy(harness, account).change_rules(lambda _: changes)


async def set_caps(harness, account=TEAM, **caps):
    typed = {name: "" if cap is None else str(cap) for name, cap in caps.items()}
    await policy(harness, account).change_shared_caps(lambda _: read_caps(typed))


async def share_a_key(harness, account=TEAM):
    """A workspace key, with seats whose prices are known."""
    await harness.council.keyring.add(account, "openrouter", WORKSPACE_KEY)
    await harness.seat(*PRICED, judge=PRICED_JUDGE, account=account)


def as_member(name="U1", channel="C1", standing=AT_HOME):
    """Keywords for `Harness.ask` and `Harness.begin`."""
    return {
        "asker": Person(platform="slack", member=f"{TEAM}:{name}", name=name, workspace=TEAM),
        "place": Place(platform="slack", workspace=TEAM, channel=channel),
        "standing": standing,
    }


def bill(provider, dollars):
    """Make the next judge's call cost this much, as its provider reports it."""
    usage = f'{{"prompt_tokens": 9, "completion_tokens": 9, "cost": {Decimal(str(dollars))}}}'
    choice = '{"delta": {"content": "Use a queue."}, "finish_reason": "stop"}'
    body = f'data: {{"choices": [{choice}], "usage": {usage}}}\n\ndata: [DONE]\n\n'
    provider.script(PRICED_JUDGE, Raw(body.encode()))


async def answered(bot, member, **options):
    """Ask in chat, and return the run once it is stored."""
    before = set(await bot.council.runs.ids_of(member.account))
    seen = set(bot.chat.messages)
    await member.command("ask", QUESTION, **options)
    await bot.chat.until(
        lambda: any("Follow up" in m.buttons for m in member.visible() if m not in seen),
        "an answer",
    )
    [run_id] = set(await bot.council.runs.ids_of(member.account)) - before
    await bot.council.settled(run_id)
    return await bot.council.runs.load(run_id)


async def refused(bot, member, reason, **options):
    """Ask in chat, and return the private refusal. No model may be called."""
    calls, seen = len(bot.provider.calls), set(bot.chat.messages)
    await member.command("ask", QUESTION, **options)
    [refusal] = await bot.chat.until(
        lambda: [m for m in member.visible() if m not in seen and reason in m.text], repr(reason)
    )
    assert refusal.only_for and len(bot.provider.calls) == calls
    return refusal
