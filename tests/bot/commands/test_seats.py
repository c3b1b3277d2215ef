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
        ("set judge groq ada --host northhost", "OpenRouter"),
        ("set judge openrouter ada --council a|b", "name"),
        ("models groq", "No Groq key"),
        ("models openrouter absent", "No listed model"),
        ("hosts absent", "no hosts"),
        ("replace judge", "still listed"),
        ("fill thinker5", "no key"),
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


async def test_models_and_hosts_are_listed_with_their_figures(terminal):
    terminal.export(OPENROUTER_API_KEY=KEY)
    assert "fir/fay:free" in (await terminal.ok("seats", "models", "openrouter")).out
    found = (await terminal.ok("seats", "models", "openrouter", "cyd mini")).out
    assert "$0.10/$0.40, 200k context, text only" in found and "alder" not in found
    assert "8k context" in (await terminal.ok("seats", "hosts", "alder/ada")).out


async def test_one_seat_fills_the_rest_and_a_retired_model_is_replaced(terminal, provider):
    terminal.export(OPENROUTER_API_KEY=KEY)
    listed = await terminal.ok("seats", "set", "thinker1", "openrouter", "fir/fay-old:free")
    assert "seats replace thinker1" in listed.err
    assert "fir/fay:free" in (await terminal.ok("seats", "replace", "thinker1")).out
    assert "gptoss" not in (await terminal.ok("seats", "built-ins", "off")).out
    await terminal.ok("seats", "fill", "thinker1")
    await terminal.ok("ask", QUESTION)
    assert len(provider.calls) >= 3 and all(c.model.endswith(":free") for c in provider.calls)


async def test_the_advisor_is_asked_only_when_wanted(terminal, provider):
    terminal.export(OPENROUTER_API_KEY=KEY)
    advised = await terminal.ok("seats", "plan", "--advisor", "--apply", "--json")
    assert "own plan instead" in advised.err
    assert (await terminal.ok("seats", "plan", "--json")).json["seats"] == advised.json["seats"]
    assert len(provider.calls) == 1


async def test_a_workspace_has_keys_and_seats_of_its_own(terminal):
    there = ("--workspace", "slack:T1")
    await terminal.ok("keys", "add", "openrouter", *there, stdin=KEY)
    await terminal.ok("seats", "plan", "--apply", *there)
    assert "Judge ✓" in (await terminal.ok("seats", "list", *there)).out
    assert "Judge ✗" in (await terminal.ok("seats", "list")).out
    assert "only in the terminal" in (await terminal("keys", "sign-in", "openai", *there)).err


async def test_dials_are_read_as_the_screens_write_them(terminal):
    await terminal.seat()
    plan = await terminal.ok("seats", "plan", "--budget", "Low", "--reasoning", "Maximum", "--json")
    assert (plan.json["budget"], plan.json["reasoning"]) == ("low", "maximum")
    assert "--max-cost" in (await terminal("seats", "plan", "--budget", "Custom")).err
    assert "medium" in (await terminal("seats", "plan", "--budget", "lavish")).err
