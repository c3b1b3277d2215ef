from functools import partial

import pytest

from bot.commands import signing_in
from engine.providers.sign_in import chatgpt
from tests.bot.terminal import KEY, QUESTION
from tests.standins.chatgpt import ChatGptStandIn

OTHER_KEY = KEY[:-4] + "9999"


async def test_a_piped_key_is_checked_saved_and_never_shown(terminal, provider):
    added = await terminal.ok("keys", "add", "openrouter", "--label", "work", stdin=f' "{KEY}"\r\n')
    listed = await terminal.ok("keys", "list")
    assert all(part in listed.out for part in ("sk-or…cdef", "work", "working"))
    assert KEY not in added.out + added.err + listed.out
    assert not any(KEY.encode() in path.read_bytes() for path in terminal.data.iterdir())
    await terminal.ok("ask", QUESTION)
    assert {call.key for call in provider.calls} == {KEY}


@pytest.mark.parametrize(
    ("name", "secret"),
    [("openrouter", KEY + "bad"), ("groq", KEY), ("openai", ""), ("nobody", KEY)],
)
async def test_a_wrong_key_is_not_saved(terminal, name, secret):
    result = await terminal("keys", "add", name, stdin=secret)
    assert result.code == 1 and KEY not in result.err
    assert "No keys" in (await terminal.ok("keys", "list")).out


async def test_a_replaced_key_keeps_its_seats(terminal, provider):
    await terminal.ok("keys", "add", "openrouter", "--label", "work", stdin=KEY)
    for seat in ("thinker1", "thinker2", "judge"):
        await terminal.ok("seats", "set", seat, "openrouter", "ada", "--key", "work")
    await terminal.ok("keys", "add", "openrouter", "--replace", "work", stdin=OTHER_KEY)
    await terminal.ok("ask", QUESTION)
    assert {call.key for call in provider.calls} == {OTHER_KEY}


async def test_removing_never_guesses(terminal):
    await terminal.ok("keys", "add", "openrouter", "--label", "work", stdin=KEY)
    await terminal.ok("keys", "add", "openrouter", "--label", "home", stdin=OTHER_KEY)
    assert "Several" in (await terminal("keys", "remove", "openrouter")).err
    assert "--yes" in (await terminal("keys", "clear")).err
    await terminal.ok("keys", "remove", "work")
    listed = (await terminal.ok("keys", "list")).out
    assert "home" in listed and "work " not in listed
    await terminal.ok("keys", "clear", "--yes")
    assert "No keys" in (await terminal.ok("keys", "list")).out


async def test_a_key_from_the_environment_is_removed_there(terminal):
    terminal.export(OPENROUTER_API_KEY=KEY)
    result = await terminal("keys", "remove", "openrouter")
    assert result.code == 1 and "OPENROUTER_API_KEY" in result.err


async def test_signing_in_with_openrouter_saves_a_working_key(terminal, provider, monkeypatch):
    def approve(url):
        terminal.pipe_in(provider.approve(url))

    monkeypatch.setattr(signing_in, "show_link", approve)
    assert "working" in (await terminal.ok("keys", "sign-in", "openrouter")).out
    await terminal.ok("ask", QUESTION)


async def test_a_chatgpt_plan_funds_the_terminal(terminal, monkeypatch):
    openai = await ChatGptStandIn().start()
    try:
        terminal.export(OPENAI_BASE_URL=openai.api_url)
        monkeypatch.setattr(chatgpt, "sign_in", partial(chatgpt.sign_in, issuer=openai.url))
        monkeypatch.setattr(signing_in, "show_link", openai.browse)
        assert "never for Slack" in (await terminal.ok("keys", "sign-in", "openai")).err
        assert "signed in" in (await terminal.ok("doctor")).out
        await terminal.ok("ask", QUESTION)
        assert len(openai.bodies) >= 3
    finally:
        await openai.close()


async def test_replacing_with_no_key_changes_only_what_was_named(terminal):
    await terminal.ok("keys", "add", "gemini", "--free-tier", stdin="AIza" + "g" * 31 + "mine")
    edit = ("keys", "add", "gemini", "--replace", "gemini")
    relabelled = await terminal.ok(*edit, "--label", "study", stdin="")
    assert "mine, study): working, free tier" in relabelled.out
    assert "study): working." in (await terminal.ok(*edit, "--no-free-tier", stdin="")).out
