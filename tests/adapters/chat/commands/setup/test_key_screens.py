"""From nothing to a first answer, and looking after keys."""

import pytest

from engine.keyring import MOST_KEYS
from engine.keys import Key
from engine.setup import signing_in
from tests.adapters.chat.commands.setup.user import User
from tests.harness import MEMBER_KEY, QUESTION, WORKSPACE_KEY
from tests.standins.provider import Refuse

GEMINI_KEY = "AIza" + "g" * 31 + "mine"
NEW_KEY = MEMBER_KEY[:-4] + "next"


async def ask_from_the_screen(user):
    await user.open("Ask")
    user.interactions += 1
    await user.member.submit({"Question": QUESTION})
    return await user.member.sees("ana's key", button="Follow up", private=False)


@pytest.mark.parametrize(
    ("provider_name", "key"), [("OpenRouter", MEMBER_KEY), ("Gemini", GEMINI_KEY)]
)
async def test_one_key_gives_a_first_answer_in_six_interactions(bot, ana, provider_name, key):
    await ana.command("keys")
    form = await ana.open("Add a key")
    assert "passes through" in form.text and "aistudio.google.com" in form.text
    plan = await ana.submit({"Provider": provider_name, "Key": f' "{key}" '})
    assert "Cost per run" in plan and {"Apply", "Ask"} <= ana.screen.buttons.keys()
    assert "Judge ✓" in await ana.click("Apply")
    await ask_from_the_screen(ana)

    assert ana.interactions == 6
    assert {call.key for call in bot.provider.calls} == {key}
    assert all(call.model in plan for call in bot.provider.calls)
    assert not ana.has_seen(key)


async def test_a_free_tier_key_gets_a_free_plan_which_runs_without_apply(bot, ana):
    await ana.command("keys")
    answers = {"Provider": "Gemini", "Key": GEMINI_KEY, "Billing": ["This key is on a free tier"]}
    plan = await ana.fill("Add a key", answers)
    assert "Cost per run: free" in plan
    await ask_from_the_screen(ana)

    assert all(call.model in plan for call in bot.provider.calls)
    assert "share one free Gemini quota" in await ana.command("seats")


async def test_signing_in_outlives_a_restart_and_is_one_persons_alone(bot, ana):
    await ana.command("keys")
    await ana.click("Sign in with OpenRouter")
    code = bot.provider.approve(ana.screen.links["Open OpenRouter"])
    await bot.start()

    ben = User(bot, "ben")
    await ben.command("keys")
    await ben.member.act("sign_in_form|m", ben.screen)
    assert "expired" in await ben.submit({"Code": code})
    assert "Cost per run" in await ana.fill("Enter the code", {"Code": code})
    await ask_from_the_screen(ana)

    assert ana.interactions == 6
    assert not ana.has_seen(bot.provider.calls[0].key)
    assert not await bot.council.records.all(ana.account, signing_in.PendingSignIn)


async def test_a_wrong_or_late_code_saves_nothing(bot, ana, monkeypatch):
    await ana.command("keys")
    await ana.click("Sign in with OpenRouter")
    code = bot.provider.approve(ana.screen.links["Open OpenRouter"])

    assert "did not accept" in await ana.fill("Enter the code", {"Code": "wrong"})
    assert "rotate" in await ana.fill("Enter the code", {"Code": MEMBER_KEY})
    monkeypatch.setattr(signing_in, "LASTS", -1)
    assert "expired" in await ana.fill("Enter the code", {"Code": code})
    await signing_in.forget_expired(bot.council.records)
    assert not await bot.council.records.all(ana.account, signing_in.PendingSignIn)
    assert not (await ana.profile()).keys


async def test_a_key_sent_as_a_message_or_an_argument_leads_to_the_form(bot, kim):
    unprefixed = "Zq7" + "xW4k" * 7 + "p"
    for key in (GEMINI_KEY, unprefixed):
        assert "rotate" in await kim.step(kim.member.dm(f"my key: {key}"))
        assert "rotate" in await kim.step(kim.member.dm(f"/council keys add mistral {key}"))
        assert not any(key in message.text for message in kim.member.visible())
    assert "Key" in (await kim.open("Add a key")).fields
    assert not bot.provider.calls


async def test_a_key_is_checked_before_it_is_saved(bot, ana):
    await ana.command("keys")
    assert "rejected" in await ana.fill(
        "Add a key", {"Provider": "OpenRouter", "Key": MEMBER_KEY + "bad"}
    )
    wrong_company = await ana.fill("Try again", {"Provider": "Groq", "Key": MEMBER_KEY})
    assert "looks like a key for OpenRouter" in wrong_company
    swapped = {"Provider": "OpenRouter", "Key": MEMBER_KEY, "Label": MEMBER_KEY}
    assert "label looks like a key" in await ana.fill("Try again", swapped)
    assert not any(key == MEMBER_KEY for _, key in bot.provider.lookups)
    assert not (await ana.profile()).keys and not ana.has_seen(MEMBER_KEY)

    bot.provider.models["groq"] = Refuse(503)
    saved = await ana.fill("Try again", {"Provider": "Groq", "Key": "unusual-" + "k" * 20})
    assert "could not be checked" in saved and "usually start with gsk" in saved


async def test_editing_keeps_a_blank_key_and_replaces_a_new_one_in_place(bot, kim):
    [key] = (await kim.profile()).keys
    await bot.seat(account=kim.account)
    assert "sk-or…mine" in await kim.command("keys")
    assert "judge" in await kim.click("OpenRouter (sk-or…mine)")
    form = await kim.open("Edit")
    assert MEMBER_KEY not in str(form.raw)
    assert "sk-or…mine, work" in await kim.submit({"Label": "work"})

    await kim.click("OpenRouter (sk-or…mine, work)")
    assert "sk-or…next, work" in await kim.fill("Edit", {"Key": NEW_KEY})
    assert [held.id for held in (await kim.profile()).keys] == [key.id]
    assert {(call.key, call.model) for call in await kim.ask()} == {
        (NEW_KEY, model) for model in ("ada", "bob", "cy", "judy")
    }
    await kim.command("keys")
    await kim.click("OpenRouter (sk-or…next, work)")
    assert "lack a key: thinker1, thinker2, thinker3, judge" in await kim.click("Remove")


async def test_the_most_keys_fit_one_screen_and_clearing_them_is_confirmed(bot, kim):
    address = bot.provider.base_url("openrouter")
    await bot.council.records.put(
        kim.account,
        *(
            Key(provider="openrouter", base_url=address, secret=NEW_KEY, label=f"@everyone {n:030}")
            for n in range(MOST_KEYS - 1)
        ),
    )
    await kim.seat("judge")
    await kim.click("Change model")
    await kim.command("keys")
    assert len(kim.screen.choices) == MOST_KEYS
    assert "at most 25" in await kim.fill("Add a key", {"Provider": "Gemini", "Key": GEMINI_KEY})

    await kim.command("keys")
    await kim.click("OpenRouter (sk-or…mine)")
    assert "Removed" in await kim.click("Remove")
    assert "24 keys" in await kim.click("Clear all")
    await kim.click("Keep them")
    assert len((await kim.profile()).keys) == MOST_KEYS - 1
    await kim.click("Clear all")
    assert "No keys yet" in await kim.click("Remove all keys")


async def test_a_typed_address_must_be_public_https(bot, ana, monkeypatch):
    async def never(_http, key):
        raise AssertionError(f"{key.base_url} got past the guard")

    monkeypatch.setattr("engine.keyring.check_key", never)
    await ana.command("keys")
    button = "Add a server"
    for address, cause in [
        (bot.provider.base_url("custom"), "private network"),
        ("https://10.0.0.8/v1", "private network"),
        ("https://[fe80::1]/v1", "private network"),
        ("http://models.example.com/v1", "https"),
        (f"https://models.example.com/{MEMBER_KEY}", "holds a key"),
        ("models", "not a web address"),
    ]:
        assert cause in await ana.fill(button, {"Base URL": address, "Key": "secret"})
        button = "Try again"
    assert not (await ana.profile()).keys


async def test_an_allowed_server_works_and_moving_it_takes_the_key_again(bot, ana):
    await bot.start(COUNCIL_ALLOWED_HOSTS=bot.provider.url.removeprefix("http://"))
    secret, moved = "server-secret-0123456789", bot.provider.base_url("elsewhere")
    await ana.command("keys")
    answers = {"Base URL": bot.provider.base_url("custom"), "Key": secret}
    assert "working" in await ana.fill("Add a server", answers)
    assert {call.key for call in await ana.ask()} == {secret}

    await ana.command("keys")
    await ana.click("Custom server (serve…6789)")
    assert "enter the key again" in await ana.fill("Edit", {"Base URL": moved})
    assert not any("elsewhere" in path for path, _ in bot.provider.lookups)
    assert [key.public_only for key in (await ana.profile()).keys] == [True]


async def test_the_operator_can_switch_typed_keys_off(bot, ana):
    await ana.command("keys")
    form = await ana.open("Add a key")
    await bot.start(COUNCIL_TYPED_KEYS_OFF=bot.chat.name)

    refusal = await ana.submit({"Provider": "OpenRouter", "Key": MEMBER_KEY}, form=form)
    assert "not saved" in refusal and not (await ana.profile()).keys
    assert "switched off" in await ana.command("keys")
    assert "Add a key" not in ana.screen.buttons and "Sign in with OpenRouter" in ana.screen.buttons
    assert "Key" not in (await ana.open("Add a server")).fields


async def test_hosted_mode_offers_openrouter_only(bot, ana):
    await bot.start(COUNCIL_MODE="hosted")
    await ana.command("keys")
    assert "Add a server" not in ana.screen.buttons
    assert "OpenRouter only" in await ana.act("server_form|m")
    form = await ana.open("Add a key")
    assert "Gemini" not in str(form.raw)
    assert "Cost per run" in await ana.submit({"Key": MEMBER_KEY})
    assert "OpenRouter only" in await ana.command("boost", "gemini gemini-4-carbon")


async def test_only_a_current_admin_changes_the_workspaces_keys(bot, ana):
    boss = User(bot, "boss", admin=True)
    workspace = boss.member.workspace_account
    await boss.command("keys")
    assert "workspace" in await boss.act("keys|w")
    plan = await boss.fill("Add a key", {"Provider": "OpenRouter", "Key": WORKSPACE_KEY})
    assert "the workspace's OpenRouter key" in plan
    await boss.click("Apply")
    assert {call.key for call in await ana.ask()} == {WORKSPACE_KEY}
    entries = await bot.council.store.audit.page(workspace, limit=10)
    assert len(entries) == 2 and boss.account in str(entries[0].actor)

    await boss.click("Keys")
    form = await boss.open("Add a key")
    bot.chat.person("boss", admin=False)
    assert "Only an admin" in await boss.submit(
        {"Provider": "Gemini", "Key": GEMINI_KEY}, form=form
    )
    await ana.command("keys")
    assert "Only an admin" in await ana.act("keys_clear|w")
    [key] = await bot.council.keyring.keys(workspace)
    assert "not there" in await ana.act(f"key_remove|m|{key.id}")
