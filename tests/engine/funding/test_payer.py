"""Nobody spends another's money unasked, case by case, on both platforms."""

import pytest

from engine.errors import Refused
from engine.people import OPERATOR, Standing
from tests.harness import MEMBER_KEY, OPERATOR_KEY, QUESTION, WORKSPACE_KEY
from tests.teams import answered, as_member, policy, refused, set_rules, share_a_key


def keys_used(bot):
    keys = {call.key for call in bot.provider.calls}
    bot.provider.calls.clear()
    return keys


async def test_the_asker_pays_then_the_workspace_then_the_operator(bot):
    ana = bot.chat.person("ana")
    await answered(bot, ana)
    assert keys_used(bot) == {OPERATOR_KEY}
    await share_a_key(bot, ana.workspace_account)
    await answered(bot, ana)
    assert keys_used(bot) == {WORKSPACE_KEY}
    await bot.council.keyring.add(ana.account, "openrouter", MEMBER_KEY)
    await answered(bot, ana)
    assert keys_used(bot) == {MEMBER_KEY}
    await answered(bot, bot.chat.person("ben"))
    assert keys_used(bot) == {WORKSPACE_KEY}


async def test_a_key_that_fails_or_is_missing_is_never_made_up_for_by_another_payer(bot):
    ana = bot.chat.person("ana")
    await share_a_key(bot, ana.workspace_account)
    await bot.council.keyring.add(ana.account, "deepseek", "sk-" + "broke" * 7)
    await ana.command("ask", QUESTION)
    await ana.sees(button="Retry")
    assert keys_used(bot) == {"sk-" + "broke" * 7}

    await bot.seat(account=ana.account)  # on OpenRouter, where only the others hold keys
    await refused(bot, ana, "no OpenRouter key")


async def test_a_guest_needs_a_key_of_their_own(bot):
    guest = bot.chat.person("gus", guest=True)
    await refused(bot, guest, "do not pay for guests")
    await share_a_key(bot, guest.workspace_account)
    await refused(bot, guest, "do not pay for guests")

    await bot.council.keyring.add(guest.account, "openrouter", MEMBER_KEY)
    await answered(bot, guest)
    assert keys_used(bot) == {MEMBER_KEY}
    await bot.seat(account=guest.workspace_account, council="deep")
    await refused(bot, guest, "do not pay for guests", council="deep")


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_slack_outsiders_and_askers_who_cannot_be_checked_are_not_funded(bot):
    outsider = bot.chat.person("otto")
    outsider.origin = "TOTHER"
    await refused(bot, outsider, "do not pay for guests")

    bot.chat.fail("users.info", status=200, error="user_not_found", times=99)
    await refused(bot, bot.chat.person("ana"), "could not check")


@pytest.mark.parametrize("rules", [{}, {"groups": ("S1",)}])
async def test_an_unchecked_asker_is_told_to_try_again(engine, rules):
    await set_rules(engine, **rules)
    unchecked = Standing(membership="unchecked", at_operators_home=True)
    with pytest.raises(Refused, match=r"could not check.*Try again"):
        await engine.ask(**as_member(standing=unchecked))


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_in_a_discord_dm_the_operators_keys_pay_for_the_operator_alone(bot):
    admin = bot.chat.person("ana", admin=True)
    await share_a_key(bot, admin.workspace_account)
    await refused(bot, admin, "your own key", channel="dm")

    run = await answered(bot, bot.chat.owner, channel="dm")
    assert run.plan.payer == OPERATOR


async def test_another_workspace_is_funded_only_while_approved_and_within_the_approval(bot):
    zoe = bot.chat.person("zoe", workspace="away", admin=True)
    away = policy(bot, zoe.workspace_account)
    await share_a_key(bot, bot.chat.person("ana").workspace_account)
    await refused(bot, zoe, "No API key pays")
    await refused(bot, zoe, "key", channel="dm")

    await away.approve({"daily_questions": 1})
    await away.change_shared_caps(lambda _: {"daily_questions": None})
    await answered(bot, zoe)
    assert keys_used(bot) == {OPERATOR_KEY}
    await refused(bot, zoe, "daily cap of 1 question")

    await away.revoke()
    await refused(bot, bot.chat.person("yan", workspace="away"), "No API key pays")


async def test_whoever_follows_up_pays_for_it(bot):
    ana, ben = bot.chat.person("ana"), bot.chat.person("ben")
    await bot.council.keyring.add(ana.account, "openrouter", MEMBER_KEY)
    await answered(bot, ana)
    keys_used(bot)

    await ben.click("Follow up")
    await ben.submit({"Question": "And at scale?"})
    await ben.sees("the operator's key", button="Follow up")
    assert keys_used(bot) == {OPERATOR_KEY}


async def test_a_thread_follows_its_channels_rules(bot):
    ana = bot.chat.person("ana")
    team, design = ana.workspace_account, await bot.chat.channel("design")
    await share_a_key(bot, team)
    await bot.seat(account=team, council="deep", judge="deepjudge")
    await set_rules(bot, team, channels=(design,))
    await policy(bot, team).change_channel(design, lambda _: {"default_council": "deep"})

    elsewhere = await ana.say("Some talk")
    await ana.say(QUESTION, thread=elsewhere.id, mention=True)
    await ana.sees("not switched on in this channel")
    assert not bot.provider.calls

    starter = await ana.say("Some talk", channel=design)
    await ana.say(QUESTION, thread=starter.id, mention=True)
    await ana.sees("deep council", button="Follow up")
    assert bot.calls_to("deepjudge")
