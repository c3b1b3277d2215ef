import pytest

from tests.bot.terminal import KEY, QUESTION


async def test_a_seat_runs_as_it_is_listed(terminal, provider):
    await terminal.seat()
    fallback = ("--fallback-provider", "openrouter", "--fallback-model", "spare")
    await terminal.ok(
        "seats", "set", "thinker1", "openrouter", "gone~status=404", "--specialty", "tax", *fallback
    )
    listed = (await terminal.ok("seats", "list")).out
    assert "tax; fallback spare" in listed and "Judge ✓" in listed
    await terminal.ok("ask", QUESTION)
    assert "tax" in next(call for call in provider.calls if call.model == "spare").prompt
    assert "gone" not in (await terminal.ok("seats", "clear", "thinker1")).out


async def test_a_plan_changes_nothing_until_applied_and_keeps_manual_seats(terminal, provider):
    await terminal.seat(judge="jo")
    before = (await terminal.ok("seats", "list")).out
    dials = ("--budget", "high", "--reasoning", "standard")
    plan = (await terminal.ok("seats", "plan", *dials, "--json")).json
    assert all(seat["reason"] and seat["provider"] == "openrouter" for seat in plan["seats"])
    assert (await terminal.ok("seats", "list")).out == before

    assert "Cost per run" in (await terminal.ok("seats", "plan", *dials, "--apply")).out
    await terminal.ok("ask", QUESTION)
    thinkers = [seat["model"] for seat in plan["seats"] if seat["seat"].startswith("thinker")]
    assert sorted(call.model for call in provider.calls) == sorted([*thinkers, "jo"])
    assert (await terminal.ok("seats", "plan", "--json")).json["budget"] == "high"
    assert (await terminal.ok("seats", "clear", "--auto")).out == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("set jugde openrouter ada", "judge"),
        ("set judge openrouter ada --effort lots", "high"),
        ("set judge openrouter ada --key absent", "No such key"),
        ("set judge openrouter ada --fallback-model bo", "--fallback-provider"),
        ("list --council absent", "No council"),
        ("clear jugde", "judge"),
        ("plan --budget custom", "cost"),
        ("plan --budget low --max-cost 1", "--budget custom"),
        ("plan --max-cost 0", "positive"),
    ],
)
async def test_bad_input_names_the_fix(terminal, arguments, cause):
    terminal.export(OPENROUTER_API_KEY=KEY)
    result = await terminal("seats", *arguments.split())
    assert result.code == 1 and cause in result.err
