import csv
import io

from tests.harness import MEMBER_KEY
from tests.standins.provider import Say
from tests.teams import PRICED_JUDGE, answered, bill, share_a_key

USED_ONE = 'Use a queue.\n[VERDICT-JSON]{"agreed": [], "used": ["A"]}[/VERDICT-JSON]'


async def file_for(member, suffix):
    def probe():
        files = (item for message in member.visible() for item in message.files.items())
        return [content for name, content in files if name.endswith(suffix)]

    return (await member.chat.until(probe, suffix))[-1]


async def csv_for(member):
    await member.click("CSV")
    return list(csv.DictReader(io.StringIO((await file_for(member, ".csv")).decode("utf-8-sig"))))


async def test_admins_see_the_shared_keys_and_members_only_their_own(bot):
    chat = bot.chat
    ana, ben, cy = chat.person("ana", admin=True), chat.person("=ben"), chat.person("cy")
    await share_a_key(bot, ana.workspace_account)
    await bot.council.keyring.add(cy.account, "openrouter", MEMBER_KEY)
    bill(bot.provider, 0.5)
    runs = [await answered(bot, member) for member in (ana, ben, cy)]

    await ana.command("usage")
    screen = await ana.sees("2 questions", button="By member", private=True)
    assert "$1.00" in screen.text and PRICED_JUDGE in screen.text.replace("\\", "")
    assert (await file_for(ana, ".png")).startswith(b"\x89PNG")
    await ana.click("By channel")
    await ana.sees("general", button="Overview")
    rows = await csv_for(ana)
    members = {row["name"]: row["known_cost_usd"] for row in rows if row["by"] == "member"}
    assert members == {"ana": f"{runs[0].cost:f}", "'=ben": f"{runs[1].cost:f}"}
    await ana.click("Last month")
    await ana.sees("No questions in this period")

    await ben.command("usage")
    own = await ben.sees("1 question", button="CSV", private=True)
    assert [row["id"] for row in await csv_for(ben) if row["by"] == "member"] == [ben.account]
    await ben.act("usage_view|w|month|member", own)
    await ben.sees("Only an admin")


async def test_votes_and_draft_use_show_by_model_and_unknown_costs_are_said(bot):
    ana, ben = bot.chat.person("ana"), bot.chat.person("ben")
    await bot.council.keyring.add(ana.account, "deepseek", "sk-" + "a1" * 16)
    await bot.seat(account=ana.account, provider="deepseek")
    bot.provider.script("judy", Say(USED_ONE))
    run = await answered(bot, ana)
    answer = await ana.sees(button="Follow up")

    for member, vote in ((ana, "down"), (ana, "up"), (ben, "up")):
        await member.act(f"rate|{run.id}|{vote}", answer)
        await member.sees(f"Thumbs {vote} noted", private=True)

    await ana.command("usage")
    text = (await ana.sees("cost unknown", button="CSV")).text
    assert "$0" not in text and "rated 2 up, 0 down" in text
    assert text.count("1 of 1 drafts used") == 1 and text.count("0 of 1 drafts used") == 2
    await ana.command("caps")
    await ana.sees("calls is unknown", button="Change my caps")
