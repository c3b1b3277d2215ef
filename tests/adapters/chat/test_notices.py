import asyncio
import logging

from adapters.chat.notices import deliver_notices
from bot.jobs import JOBS
from engine.outbox import Notice
from engine.people import OPERATOR
from tests.harness import MEMBER_KEY
from tests.teams import answered, bill, policy, set_caps, set_rules, share_a_key


async def deliver(bot):
    await deliver_notices(bot.council, bot.app.replies, bot.app.platforms)


def readers(bot, text):
    return sorted(m.only_for or "everyone" for m in bot.chat.messages if text in m.text)


def platform_admin(bot):
    """Discord names only a server's owner."""
    return bot.chat.owner if bot.chat.name == "discord" else bot.chat.person("owner", admin=True)


async def test_each_admin_hears_of_the_cap_once_through_the_scheduled_jobs(bot):
    owner, ben, cy = platform_admin(bot), bot.chat.person("ben"), bot.chat.person("cy")
    team = cy.workspace_account
    await share_a_key(bot, team)
    await set_rules(bot, team, admins=(ben.account, owner.account))
    await set_caps(bot, team, monthly=1)
    bill(bot.provider, 0.85)
    await answered(bot, cy)

    jobs = {job.name: job for job in JOBS}
    for name in ("check monthly caps", "deliver notices") * 2:
        await asyncio.gather(jobs[name].work(bot.app), jobs[name].work(bot.app))
    await ben.sees("past 80")
    assert readers(bot, "past 80") == ["ben", "owner"]


async def test_a_member_hears_that_their_seat_is_resting(bot):
    ana = bot.chat.person("ana")
    await bot.council.keyring.add(ana.account, "openrouter", MEMBER_KEY)
    await bot.seat("ada", "bob", "gone~status=404", account=ana.account)
    for _ in range(3):
        await answered(bot, ana)
    await deliver(bot)
    assert readers(bot, "Council is resting it") == ["ana"]


async def test_the_operator_hears_by_log_and_at_home_through_its_admins(bot, caplog):
    owner, zoe = platform_admin(bot), bot.chat.person("zoe", workspace="away", admin=True)
    await set_rules(bot, zoe.workspace_account, admins=(zoe.account,))
    await policy(bot, zoe.workspace_account).approve({})
    for member in (owner, zoe):
        await answered(bot, member)
        text = f"about {member.name}"
        await bot.council.outbox.put(
            Notice(to=OPERATOR, workspace=member.workspace_account, text=text)
        )

    with caplog.at_level(logging.WARNING, "adapters.chat.notices"):
        await deliver(bot)
    assert readers(bot, "about owner") == ["owner"] and readers(bot, "about zoe") == []
    assert "about owner" in caplog.text and "about zoe" in caplog.text


async def test_a_notice_waits_for_the_process_that_holds_its_platform(bot):
    notice = Notice(to=bot.chat.person("ana").account, text="some news")
    await bot.council.outbox.put(notice)
    await deliver_notices(bot.council, bot.app.replies, {})
    assert await bot.council.outbox.waiting() == [notice]
    await deliver(bot)
    assert readers(bot, "some news") == ["ana"]
