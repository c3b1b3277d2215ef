"""The admin screens, on both platforms."""

import re
from decimal import Decimal

import pytest

from adapters.chat.commands import HANDLERS
from engine.teams.councils import LONGEST_NAME, MOST_COUNCILS
from engine.teams.policy import MOST_LISTED
from tests.harness import MEMBER_KEY, OPERATOR_KEY, WORKSPACE_KEY
from tests.teams import answered, policy, refused, set_rules, share_a_key


@pytest.fixture
async def ana(bot):
    ana = bot.chat.person("ana", admin=True)
    await share_a_key(bot, ana.workspace_account)
    return ana


async def press(member, *labels):
    """Open `/council admin` and press these in turn."""
    seen = set(member.chat.messages)
    await member.command("admin")
    [screen] = await member.chat.until(
        lambda: [m for m in member.visible() if m not in seen and "Audit log" in m.buttons]
    )
    for label in labels:
        await member.chat.until(lambda: label in screen.buttons, label)  # noqa: B023
        await member.click(label, screen)
    return screen


async def shows(bot, screen, text):
    await bot.chat.until(lambda: text in screen.text.replace("\\", ""), repr(text))


async def rules_of(bot, member):
    return (await bot.council.profiles.of(member.workspace_account)).rules


async def test_the_screen_is_private_and_for_admins_and_the_people_they_name(bot, ana):
    ben = bot.chat.person("ben")
    await ben.command("admin")
    await ben.sees("Only an admin", private=True)

    screen = await press(ana, "Admins")
    assert screen.only_for == "ana" and "25 questions and" in screen.text
    await ana.submit({"Named admins": [ben.account]})
    await shows(bot, screen, "and ben")

    await press(ben, "Admins")
    await ben.submit({"Named admins": []})
    await ben.sees("no longer an admin")


async def test_every_button_on_the_screen_leads_somewhere(bot, ana):
    screen = await press(ana)
    assert {action.split("|")[0] for action in screen.buttons.values()} <= HANDLERS.actions.keys()
    await ana.click("Keys", screen)
    await ana.sees("team", private=True)


async def test_a_per_run_cap_set_to_the_quoted_figure_lets_the_council_run(bot, ana):
    screen = await press(ana, "Caps", "Change caps")
    most = re.search(r"at most \\?(\$[\d.]*\d)", screen.text)[1]
    await ana.submit({"Dollars per run": most, "Dollars per month": "", "Dollars per day": "2,50"})
    await shows(bot, screen, f"{most} per run, 25 questions and $2.50 per member per day. ")
    await answered(bot, ana)

    await ana.click("Change caps", screen)
    await ana.submit({"Dollars per run": "0.001"})
    await shows(bot, screen, "too low for it to run")
    await refused(bot, ana, "per-run cap")


async def test_a_bad_amount_changes_nothing(bot, ana):
    before = await rules_of(bot, ana)
    await press(ana, "Caps", "Change caps")
    await ana.submit({"Dollars per run": "1", "Dollars per month": "NaN"})
    await ana.sees("Dollars per month takes an amount", private=True)
    assert await rules_of(bot, ana) == before


async def test_two_admins_with_the_same_form_open_lose_nothing(bot, ana):
    admins = [ana, *(bot.chat.person(name, admin=True) for name in ("ben", "cy"))]
    screens = [await press(admin, "Caps", "Change caps") for admin in admins]

    await admins[0].submit({"Dollars per day": "5"})
    await shows(bot, screens[0], "$5.00")
    await admins[1].submit({"Dollars per month": "200"})
    await shows(bot, screens[1], "$200.00")
    await admins[2].submit({"Dollars per day": "7"})
    await admins[2].sees("changed while your form was open")

    caps = (await rules_of(bot, ana)).caps
    assert (caps.daily, caps.monthly) == (5, 200)


async def test_admins_cannot_raise_the_operators_limit(bot):
    zoe = bot.chat.person("zoe", workspace="away", admin=True)
    await shows(bot, await press(zoe), f"council admin approve {zoe.workspace_account}")
    await policy(bot, zoe.workspace_account).approve({"monthly": Decimal(10)})

    await press(zoe, "Caps", "Change caps")
    await zoe.submit({"Dollars per month": "500"})
    await zoe.sees("cannot go above 10")


async def test_one_channel_for_one_group_and_the_audit_log_says_who_did_it(bot, ana):
    chat = bot.chat
    helpers, help_channel = chat.group("helpers"), await chat.channel("help")
    ben, bad = (chat.person(name, groups=["helpers"]) for name in ("ben", "bad"))
    cy, dee = chat.person("cy"), chat.person("dee")
    await bot.council.keyring.add(cy.account, "openrouter", MEMBER_KEY)

    screen = await press(ana, "Access")
    await ana.submit(
        {
            "Allowed channels": [help_channel],
            "Allowed roles or groups": [helpers],
            "Allowed people": [dee.account],
            "Blocked people": [bad.account],
        }
    )
    await shows(bot, screen, "helpers, dee, in #help. Blocked: bad.")

    await answered(bot, ben, channel=help_channel)
    await answered(bot, dee, channel=help_channel)
    await refused(bot, ben, "not switched on in this channel")
    await refused(bot, cy, "limited to certain people", channel=help_channel)
    await refused(bot, bad, "limited to certain people", channel=help_channel)

    await ana.click("Audit log", screen)
    await shows(bot, screen, "added bad to blocked people")
    assert "ana" in screen.text and WORKSPACE_KEY not in screen.text


async def test_joining_or_leaving_an_allowed_group_counts_at_once(bot, ana):
    chat, helpers = bot.chat, bot.chat.group("helpers")
    await set_rules(bot, ana.workspace_account, groups=(helpers,))

    async def ben_in(*groups):
        ben = chat.person("ben", groups=groups)
        if chat.name == "slack":  # on Discord, every event brings the member's roles
            await chat.send_events(
                ben.team, {"type": "subteam_members_changed", "subteam_id": helpers}
            )
        return ben

    await refused(bot, await ben_in(), "limited to certain people")
    await answered(bot, await ben_in("helpers"))
    await refused(bot, await ben_in(), "limited to certain people")


async def test_the_audit_log_pages_through_every_change(bot, ana):
    for number in range(12):
        await bot.council.store.audit.append(
            ana.workspace_account, policy(bot).actor, f"c{number}x"
        )
    screen = await press(ana, "Audit log")
    await shows(bot, screen, "c2x")
    assert "c1x" not in screen.text
    await ana.click("Older", screen)
    await shows(bot, screen, "added the OpenRouter key")
    assert "c1x" in screen.text and "c2x" not in screen.text and "Older" not in screen.buttons


async def test_provider_rules(bot, ana):
    screen = await press(ana, "Providers")
    await ana.submit({"Cloud providers": ["Groq"], "Require": ["No-retention routing"]})
    await shows(bot, screen, "Groq. On OpenRouter, only hosts")
    await refused(bot, ana, "does not allow OpenRouter")

    await ana.click("Providers", screen)
    await ana.submit({"Cloud providers": [], "Require": ["Local models only"]})
    await shows(bot, screen, "Local models only.")
    await refused(bot, ana, "local models only")
    await bot.council.seating.clear(ana.workspace_account)  # the default council has no seats
    await refused(bot, ana, "local models only")


async def test_a_strong_council_for_one_channel_only(bot, ana):
    architecture = await bot.chat.channel("architecture")
    screen = await press(ana, "Councils", "New council")
    await ana.submit({"Name": " Deep"})
    await shows(bot, screen, "Created")
    assert screen.buttons["Choose its seats"] == "seats|wdeep"

    screen = await press(ana, "Channels", "Add a channel")
    await ana.submit({"Channel": [architecture], "Default council": "deep"})
    await shows(bot, screen, "deep by default")
    await ana.click("Edit#2", screen)
    await ana.submit({"Funded councils": ["deep"]})
    await ana.sees("has to be among the funded ones")
    await ana.click("Edit#2", screen)
    await ana.submit({"Funded councils": ["main"], "Funded options": []})
    await shows(bot, screen, "funds main; no paid options")

    assert (await answered(bot, ana, channel=architecture)).plan.council == "deep"
    await refused(bot, ana, "only for these councils: main", council="deep")
    await refused(bot, ana, "do not pay for critique rounds", rounds=1)

    await press(ana, "Councils")
    await ana.click("Delete deep")
    await ana.click("Delete")
    await bot.chat.until(lambda: not any("Delete" in m.buttons for m in ana.visible()))
    assert (await answered(bot, ana, channel=architecture)).plan.council == ""

    await ana.click("Edit", screen)
    await ana.submit({"Start over": ["Remove these rules"]})
    await shows(bot, screen, "All channels and DMs")


async def test_channels_choose_among_the_operators_councils_where_those_pay(bot):
    ana = bot.chat.person("ana", admin=True)
    await bot.seat(council="quick")
    screen = await press(ana, "Channels", "Edit")
    await ana.submit({"Default council": "quick"})
    await shows(bot, screen, "quick by default")
    assert (await answered(bot, ana)).plan.council == "quick"


async def test_the_largest_workspace_fits_the_screens(bot, ana):
    team = ana.workspace_account
    people = tuple(bot.chat.person(f"p{n}_{'x' * 28}").account for n in range(MOST_LISTED))
    channels = tuple([await bot.chat.channel(f"c{n}_{'x' * 70}") for n in range(MOST_LISTED)])
    await set_rules(bot, team, channels=channels, members=people, blocked=people, admins=people)
    for number in range(MOST_COUNCILS):
        await bot.council.seating.change(team, str(number) * LONGEST_NAME, lambda new: new)
    for channel in channels[:9]:
        await policy(bot, team).change_channel(channel, lambda _: {"paid_options": ()})

    await press(ana, "Access")
    await ana.sees_form("Who may ask")
    await press(ana, "Councils", "New council")
    await ana.sees_form("New council")
    await ana.submit({"Name": "more"})
    await ana.sees("at most 9 named councils")
    await press(ana, "Channels", "Next", "Previous", "Edit")
    await ana.sees_form("Channel rules")


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
@pytest.mark.parametrize("name", ["main", "two words", "a|b", "x" * 21])
async def test_a_council_name_must_fit_an_action(bot, name):
    ben = bot.chat.person("ben")
    await ben.command("councils")
    await ben.click("New council")
    await ben.submit({"Name": name})
    await ben.sees("already" if name == "main" else "one lowercase word")
    assert not (await bot.council.profiles.of(ben.account)).councils


async def test_a_member_caps_their_own_keys_and_can_use_the_shared_ones_instead(bot):
    ben = bot.chat.person("ben")
    await bot.council.keyring.add(ben.account, "openrouter", MEMBER_KEY)
    await ben.command("caps")
    screen = await ben.sees("no caps", private=True)
    await ben.click("Change my caps")
    await ben.submit({"Questions per day": "1"})
    await shows(bot, screen, "1 question per day")
    await answered(bot, ben)
    await refused(bot, ben, "/council caps")

    await ben.act("use_shared|on", screen)
    await ben.sees("now use the workspace")
    await answered(bot, ben)
    assert bot.provider.calls[-1].key == OPERATOR_KEY
    await ben.click("Use my own keys")
    await ben.sees("now use your own keys")
    await refused(bot, ben, "daily cap of 1 question")


@pytest.mark.parametrize("screen", ["keys", "seats"])
async def test_a_member_gets_back_to_their_own_keys_when_the_shared_ones_are_gone(bot, screen):
    zoe = bot.chat.person("zoe", workspace="away")
    await share_a_key(bot, zoe.workspace_account)
    await bot.council.keyring.add(zoe.account, "openrouter", MEMBER_KEY)
    await zoe.command(screen)
    await zoe.click("Use the workspace's council")
    before = await zoe.sees("now use the workspace")
    await bot.council.keyring.clear(zoe.workspace_account)
    await refused(bot, zoe, "/council keys")

    await zoe.command(screen)
    [now] = await bot.chat.until(
        lambda: [m for m in zoe.visible() if m is not before and "Use my own keys" in m.buttons]
    )
    await zoe.click("Use my own keys", now)
    await zoe.sees("now use your own keys")

    assert (await answered(bot, zoe)).plan.payer == zoe.account
