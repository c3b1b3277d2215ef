"""A key and a question go down every path that fails, or that leads out of the program.

The permissions test does the same for every screen when all goes well.
"""

import json

import aiohttp
import pytest

from adapters.chat.commands import HANDLERS
from engine.funding.rules import Preferences
from engine.funding.troubles import Cooldown, Strikes
from engine.store.backup import back_up
from tests.canaries import bytes_under, debug_log, found_in
from tests.harness import OPERATOR_KEY
from tests.standins.provider import Raw, Refuse
from tests.watching import handled, readable, stored

# The second has no telling prefix, so only knowing it can hide it.
SHAPED, SHAPELESS = "sk-or-v1-" + "c4n4ry5h4p3d" * 5, "Qz7c4n4ryN0Pr3f1xW9vT2mK8sL5dJ3h"
REJECTED = "Qz7badc4n4ryR3j3c73dW9vT2mK8sL5d"
KEYS = (SHAPED[12:-6], SHAPELESS[6:-5], REJECTED[6:-5])  # without the ends, which lists show
WORD = "zanzibarquokka"
QUESTION = f"What is to be done about the {WORD}?"


def provider_faults(key):
    """Each quotes all that the provider was sent."""
    quoted = f"Bearer {key} asked: {QUESTION}"
    error = {"error": {"message": quoted, "code": 400, "metadata": {"raw": quoted}}}
    return [
        *(Refuse(status, error) for status in (400, 403, 404, 429, 500)),
        Refuse(502, f"<html>{quoted}</html>"),
        Refuse(307, quoted, {"Location": f"/elsewhere?key={key}"}),
        Raw(f"data: {{{quoted}\n\n".encode()),
        Raw(f"data: {json.dumps(error)}\n\n".encode()),
        Raw(f"data: {json.dumps({'choices': quoted, 'usage': quoted})}\n\n".encode()),
        Refuse(401, error),
    ]


async def crash(*_, **__):
    raise ValueError(f"{SHAPED} {SHAPELESS} {QUESTION}")


def assert_keys_went_only_to_their_providers(provider):
    sent = [(call.provider, call.key) for call in provider.calls]
    sent += [(path.split("/")[1], key) for path, key in provider.lookups]
    homes = {SHAPED: "openrouter", SHAPELESS: "mistral", REJECTED: "openai"}
    assert {pair for pair in sent if pair[1] in homes} == {(p, key) for key, p in homes.items()}
    assert not found_in(json.dumps([call.body for call in provider.calls]), KEYS)


class Asker:
    def __init__(self, bot):
        self.bot, self.member = bot, bot.chat.person("ana", admin=True)

    async def does(self, act, *arguments, **options):
        async with handled(self.bot):
            await getattr(self.member, act)(*arguments, **options)
        await self.bot.app.replies.drain(15)

    async def adds_key(self, provider, key, label=""):
        await self.does("command", "keys")
        await self.does("click", "Add a key")
        await self.does("submit", {"Provider": provider, "Key": key, "Label": label})


async def misplace_keys(ana):
    for key in (SHAPED, SHAPELESS):
        await ana.does("dm", key)
        await ana.does("command", "history", key)
        await ana.does("command", "boost", f"mistral {key}")
        await ana.does("command", "ask", f"{QUESTION} It fails with {key} in the header.")
        await ana.does("command", "ask", f"{QUESTION} See {key} too.", rounds=9)
        await ana.does("command", "ask", QUESTION, files={f"{WORD}.env": f"KEY={key}".encode()})
        pasted = await ana.member.say(f"The {WORD} job uses {key}")
        await ana.does("say", QUESTION, thread=pasted.id, mention=True)
        await ana.adds_key("Groq", "gsk_" + "a" * 40, label=key if key == SHAPELESS else key[:40])


async def on_the_workspaces_key(ana):
    """Her own key does not pay, and is as much a secret."""
    council, member = ana.bot.council, ana.member
    await council.records.put(member.account, Preferences(shared_in=(member.workspace_account,)))
    files = {"settings.txt": SHAPELESS.encode()}
    await ana.does("command", "ask", f"Why does my program reject {SHAPELESS}?", files=files)
    assert ana.bot.provider.calls[-1].key == OPERATOR_KEY
    await council.records.delete(member.account, Preferences)


async def meet_faults(ana, monkeypatch):
    bot = ana.bot
    await ana.does("command", "ask", QUESTION, files={f"{WORD}.pdf": f"%PDF-1.4 {WORD}".encode()})
    for status in (400, 403, 503):
        bot.chat.fail("post", status=status, after=1)
        await ana.does("command", "ask", QUESTION)
    for target in ("engine.council.runner.deliberate", "engine.service.Council.admit"):
        with monkeypatch.context() as patch:
            patch.setattr(target, crash)
            await ana.does("command", "ask", QUESTION)
    with monkeypatch.context() as patch:
        patch.setitem(HANDLERS.actions, "key_save", crash)
        await ana.adds_key("Mistral", SHAPELESS)
    for fault in provider_faults(SHAPELESS):
        bot.provider.script("ada", fault)
        await ana.does("command", "ask", QUESTION)
        for trouble in (Cooldown, Strikes):  # or the seat would not be tried again
            await bot.council.records.delete(ana.member.account, trouble)
    bot.provider.script("ada", "")


@pytest.mark.timeout(180)
async def test_in_chat(bot, monkeypatch, tmp_path):
    ana, ben, chat = Asker(bot), bot.chat.person("ben"), bot.chat
    account = ana.member.account
    with debug_log(bot.settings) as log:
        await ana.adds_key("OpenRouter", SHAPED)
        await ana.adds_key("Mistral", SHAPELESS)
        await ana.adds_key("OpenAI", REJECTED)
        await bot.seat(account=account)
        await bot.set_seat("thinker1", "ada", account=account, provider="mistral")
        await misplace_keys(ana)
        await on_the_workspaces_key(ana)
        await ana.does("dm", QUESTION)
        await meet_faults(ana, monkeypatch)
        await ana.does("command", "privacy")
        await ana.does("click", "Export everything")
        async with aiohttp.ClientSession() as web, web.get(f"{bot.app.health_url}/metrics") as page:
            metrics = await page.text()
        await back_up(bot.settings.engine, tmp_path / "copy.db")
        at_rest = bytes_under(tmp_path)
        await bot.start()
        before_ben = len(bot.provider.calls)
        elsewhere = await chat.channel("elsewhere")
        async with handled(bot):
            await ben.command("ask", "What was done about the last problem?", channel=elsewhere)
        await bot.app.replies.drain(15)

    assert "run ended" in log.getvalue() and "ValueError" in log.getvalue()
    assert "council_runs" in metrics
    for place in (log.getvalue(), metrics, at_rest):
        assert not found_in(place, (*KEYS, WORD))
    assert_keys_went_only_to_their_providers(bot.provider)
    bens = bot.provider.calls[before_ben:]
    assert bens and not any(WORD in call.prompt for call in bens)
    assert not [request for request in chat.requests if found_in(str(request["body"]), KEYS)]
    written = [(message, readable(message)) for message in chat.messages if message.from_bot]
    assert any(message.files for message, _ in written)
    assert not [text for _, text in written if found_in(text, KEYS)]
    general = await chat.channel("general")
    readers = {m.only_for or m.channel for m, text in written if WORD in text}
    assert readers == {"ana", general}
    runs = [await bot.council.runs.load(row.run_id) for row in await stored(bot.council, "texts")]
    audit = await bot.council.store.audit.page(account, limit=100)
    assert not found_in("".join(value.model_dump_json() for value in (*runs, *audit)), KEYS)
    assert WORD not in str(audit)


async def test_in_the_terminal(terminal, provider, monkeypatch):
    terminal.export(COUNCIL_LOG_LEVEL="debug", COUNCIL_LOG_FORMAT="json")
    results = []

    async def council(*arguments, **options):
        results.append(await terminal(*arguments, **options))
        return results[-1]

    for name, key in (("openrouter", SHAPED), ("mistral", SHAPELESS), ("openai", REJECTED)):
        await council("keys", "add", name, stdin=key)
    for seat, at, model in (
        ("thinker1", "mistral", "ada"),
        ("thinker2", "openrouter", "bob"),
        ("judge", "openrouter", "judy"),
    ):
        await council("seats", "set", seat, at, model)
    await council("keys", "add", "openrouter", SHAPED)
    await council("seats", "set", "helper", "mistral", SHAPELESS)
    await council("keys", "add", "groq", "--label", SHAPELESS, stdin="gsk_" + "a" * 40)
    (terminal.folder / "notes.env").write_text(f"A={SHAPED}\nB={SHAPELESS}")
    asked = await council(
        "ask", f"{QUESTION} {SHAPED} {SHAPELESS}", "--attach", "notes.env", "--json"
    )
    (terminal.folder / "notes.env").unlink()
    for fault in provider_faults(SHAPELESS)[-4:]:
        provider.script("ada", fault)
        faulty = await council("ask", QUESTION, "--json")
        await council("show", faulty.json["run_id"])
    with monkeypatch.context() as patch:
        patch.setattr("engine.council.runner.deliberate", crash)
        await council("ask", QUESTION)
    for form in ("md", "json", "html"):
        await council("export", asked.json["run_id"], "--format", form)
    for arguments in (("history",), ("keys", "list"), ("seats", "list"), ("usage",), ("doctor",)):
        await council(*arguments)
    await council("backup")
    await council("keys", "rotate-master")

    assert not [result for result in results if found_in(result.out + result.err, KEYS)]
    assert any(WORD in result.out for result in results)
    log = "\n".join(line for r in results for line in r.err.splitlines() if '"logger"' in line)
    assert "run ended" in log and "ValueError" in log
    assert not found_in(log, [WORD])
    assert not found_in(bytes_under(terminal.folder), (*KEYS, WORD))
    assert_keys_went_only_to_their_providers(provider)
