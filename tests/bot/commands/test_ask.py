import signal

import pytest

from bot.settings import load_settings
from engine.providers.table import PROVIDERS
from engine.store.opening import open_store
from tests.bot.terminal import KEY, QUESTION, outcome
from tests.samples import new_run
from tests.standins.provider import Say

ANSWER = " ".join(f"jo{number:04d}" for number in range(40))


@pytest.mark.parametrize("name", PROVIDERS)
async def test_one_provider_in_the_env_file_is_enough(terminal, provider, name):
    secret = (PROVIDERS[name].prefixes or ("",))[0] + "0123456789" * 4
    line = f"{name.upper()}_API_KEY={secret}"
    if not PROVIDERS[name].needs_key:
        line, secret = f"{name.upper()}_BASE_URL={provider.base_url(name)}", ""
    (terminal.folder / ".env").write_text(line)
    provider.script("*", Say("Use SQLite."))
    result = await terminal.ok("ask", QUESTION)
    assert result.out == "Use SQLite.\n" and "default council" in result.err
    assert len(provider.calls) >= 3
    assert {(call.provider, call.key) for call in provider.calls} == {(name, secret)}


async def test_json_has_the_public_shape_and_the_run_counts_as_delivered(terminal):
    await terminal.seat()
    run = (await terminal.ok("ask", QUESTION, "--json")).json
    assert (run["status"], run["answer"].strip(), run["notes"]) == ("answered", ANSWER, [])
    assert run["cost_usd"] > 0
    drafts = [(d["seat"], d["provider"], d["model"], d["error"]) for d in run["drafts"]]
    assert drafts == [
        ("thinker1", "openrouter", "ada", None),
        ("thinker2", "openrouter", "bo", None),
    ]
    async with open_store(load_settings().engine) as store:
        assert (await store.runs.row(run["run_id"])).delivered


async def test_standard_input_files_and_a_follow_up_reach_the_models(terminal, provider):
    await terminal.seat()
    (terminal.folder / "load.txt").write_text("Peak load is 40 writes a second.")
    piped = "\ufeffSELECT 'naïve';\r\n"
    asked = await terminal.ok("ask", "Review:", "-", "--attach", "load.txt", "--json", stdin=piped)
    assert "Review: SELECT 'naïve';" in provider.calls[0].prompt
    assert "40 writes" in provider.calls[0].prompt
    provider.calls.clear()
    await terminal.ok("ask", "--continue", asked.json["run_id"], "--no-memory", stdin="Why?")
    assert "Why?" in provider.calls[0].prompt and "jo0039" in provider.calls[0].prompt


async def test_options_change_how_the_council_deliberates(terminal, provider):
    await terminal.seat()
    result = await terminal.ok(
        "ask", QUESTION, "--rounds", 1, "--creative", "--supercharge", "Judge,thinker2"
    )
    assert [call.model for call in provider.calls].count("ada") == 2
    assert [call.model for call in provider.calls].count("bo") == 6
    assert [call.model for call in provider.calls].count("jo") == 5
    assert "creative" in result.err


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["Hi"], "", "5 characters"),
        ([], "", "5 characters"),
        ([], "x" * 100_001, "100,000"),
        ([], "x" * 1_000_001, "too long"),
        ([], QUESTION.encode("utf-16"), "UTF-8"),
        ([QUESTION, "--rounds", "6"], "", "0 to 5"),
        (["--memory", "off", QUESTION], "", "--no-memory"),
        (["--memory", "false", "Why", "not?"], "", "--no-memory"),
        ([QUESTION, "--attach", "absent.pdf"], "", "absent.pdf"),
        ([QUESTION, "--attach", "."], "", "not an ordinary file"),
        ([QUESTION, "--continue", "0" * 12], "", "names no run"),
        ([QUESTION, "--council", "absent"], "", "council"),
        ([QUESTION, "--supercharge", "jugde"], "", "seat"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_bad_input_is_refused_as_json_and_spends_nothing(
    terminal, provider, arguments, stdin, cause
):
    terminal.export(OPENROUTER_API_KEY=KEY)
    result = await terminal("ask", "--json", *arguments, stdin=stdin)
    assert (result.code, result.json["status"], result.json["drafts"]) == (1, "refused", [])
    assert cause in result.json["notes"][0] and not provider.calls


async def test_with_no_key_it_says_how_to_add_one(terminal):
    result = await terminal("ask", QUESTION)
    assert (result.code, result.out) == (1, "") and "council keys" in result.err


async def test_a_chat_run_cannot_be_continued_here(terminal, provider):
    terminal.export(OPENROUTER_API_KEY=KEY)
    async with open_store(load_settings().engine) as store:
        await store.runs.open(run := new_run(), "a bot")
    result = await terminal("ask", QUESTION, "--continue", run.id)
    assert result.code == 1 and "asked in chat" in result.err and not provider.calls


async def test_no_answer_exits_1_with_the_cause(terminal, provider):
    await terminal.seat()
    provider.script("*", "status=402")
    result = await terminal("ask", QUESTION)
    assert (result.code, result.out) == (1, "") and "credit" in result.err


async def test_a_pipe_gets_one_inert_answer_even_if_the_judge_breaks_off(terminal, provider):
    await terminal.seat(thinker1="ada", thinker2="bo", judge="jo~error=5")
    for thinker in ("ada", "bo"):
        provider.script(thinker, Say("Use \x1b[2JSQLite."))
    result = await terminal.ok("ask", QUESTION)
    assert result.out == "Use \ufffd[2JSQLite.\n"


async def test_a_terminal_shows_a_draft_then_the_answer_and_ctrl_c_keeps_it(terminal, provider):
    await terminal.seat()
    provider.hold("bo")
    provider.hold("jo", after=20)
    screen = await terminal.on_screen("ask", QUESTION)
    await screen.sees("Draft from thinker1, not the answer")
    provider.release("bo")
    await screen.sees("jo0010")
    screen.process.send_signal(signal.SIGINT)
    await screen.sees("the operator's key")
    assert await screen.ends() == 130
    await provider.until(lambda: not provider.open_calls)
    kept = (await terminal.ok("show", screen.text.split()[-1], "--json")).json
    assert kept["status"] == "stopped" and "jo0010" in kept["answer"]


async def test_sigterm_still_prints_the_json(terminal, provider):
    await terminal.seat()
    provider.hold("*")
    process = await terminal.spawn("ask", QUESTION, "--json")
    await provider.until(lambda: len(provider.open_calls) == 2, timeout=40)
    process.terminate()
    result = await outcome(process)
    assert (result.code, result.json["status"], result.err) == (130, "stopped", "")
