"""History, the solution path and the deeper options, in the terminal."""

import pytest

from adapters.terminal.live import follow
from tests.bot.terminal import QUESTION
from tests.standins.provider import Say


@pytest.fixture(autouse=True)
async def _seated(terminal):
    await terminal.seat(thinker1="ada", thinker2="bo", judge="jo", helper="hal", categorizer="cat")


async def test_history_lists_searches_and_pages(terminal, provider, monkeypatch):
    monkeypatch.setattr("bot.commands.history.RUNS_A_PAGE", 1)
    assert "no stored questions" in (await terminal.ok("history")).err
    provider.script("cat", Say('{"title": "Fruit", "tags": ["orchard"]}'))
    first = (await terminal.ok("ask", "Explain apples", "--categorize", "--json")).json
    await terminal.ok("ask", "Explain boats")

    newest = await terminal.ok("history")
    assert "boats" in newest.out and "Fruit" not in newest.out and "--page 2" in newest.err
    assert "Fruit" in (await terminal.ok("history", "--page", "2")).out
    found = (await terminal.ok("history", "ORCHARD", "--json")).json
    assert [run["run_id"] for run in found["runs"]] == [first["run_id"]] and not found["has_more"]


async def test_the_solution_path_is_retried_shown_and_cleared(terminal, provider):
    path = '{"goal": "Ship", "decisions": ["Use SQS"], "open_questions": []}'
    provider.script("hal", "status=400", Say(path))
    run_id = (await terminal.ok("ask", QUESTION, "--json")).json["run_id"]
    for _ in range(4):
        asked = await terminal.ok("ask", "And?", "--continue", run_id)
    assert "jo0039" in asked.out and "--retry" in asked.err
    assert "last update failed" in (await terminal("path", run_id)).err

    assert "- Use SQS" in (await terminal.ok("path", run_id, "--retry")).out
    assert len((await terminal.ok("history", "--json")).json["runs"]) == 5
    await terminal.ok("path", run_id, "--clear")
    assert "is empty" in (await terminal.ok("path", run_id)).out


async def test_rounds_supercharge_and_sources_show_in_the_report(terminal, provider):
    provider.script("ada", Say("See this.", sources=[("https://example.com/q", "Queues")]))
    options = ("--rounds", 1, "--supercharge", "judge", "--web-search", "--creative")
    asked = await terminal.ok("ask", QUESTION, *options)
    assert "https://example.com/q" in asked.err and "creative" in asked.err

    shown = (await terminal.ok("show", asked.err.split()[-1])).out

    assert "thinker2 critique, round 1: bo at" in shown and "judge answer, attempt 4" in shown


async def test_going_deeper_names_its_cost_first_and_reuses_the_drafts(terminal, provider):
    run_id = (await terminal.ok("ask", QUESTION, "--json")).json["run_id"]
    unconfirmed = await terminal("deeper", run_id, "--rounds", 2)
    assert "5 calls, cost" in unconfirmed.err and len(provider.calls) == 3

    assert "jo0039" in (await terminal.ok("deeper", run_id, "--yes")).out

    assert ["<council-own-draft>" in call.prompt for call in provider.calls[3:]] == [1, 1, 0]


async def test_an_earlier_answer_is_recalled_by_title(terminal, provider):
    await terminal.ok("seats", "set", "assistant", "openrouter", "asa")
    provider.script("asa", Say('{"relevant": [1]}'))
    await terminal.ok("ask", "Should billing retries go through a queue?")

    async def draft_until_it_is_recalled(feed):
        await feed.until(lambda run: run.recalled)
        provider.release("ada")
        await follow(feed)

    provider.hold("ada")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("adapters.terminal.live.follow", draft_until_it_is_recalled)
        asked = await terminal.ok("ask", "How do we monitor the billing retry queue?")

    shown = (await terminal.ok("show", asked.err.split()[-1])).out
    assert "earlier answers\nShould billing retries" in shown and "assistant memory" in shown
