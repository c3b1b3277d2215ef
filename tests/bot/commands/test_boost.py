import pytest

from tests.bot.terminal import KEY, QUESTION


async def test_a_boost_runs_on_its_own_key_and_counts_down(terminal, provider):
    await terminal.seat()
    own_key = "gsk_" + "b" * 40
    await terminal.ok("keys", "add", "groq", stdin=own_key)
    await terminal.ok("boost", "groq", "strong", "--next", "2", "--seats", "judge")
    assert "served by strong for now (boost)" in (await terminal.ok("seats", "list")).out

    await terminal.ok("ask", QUESTION)
    assert [call.key for call in provider.calls if call.model == "strong"] == [own_key]
    assert "next 1 call:" in (await terminal.ok("boost")).out
    assert "is off" in (await terminal.ok("boost", "--off")).out
    assert "until it is turned off" in (await terminal.ok("boost", "groq", "strong")).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("openrouter", "and a model"),
        ("openrouter strong --off", "--off alone"),
        ("openrouter strong --next 0", "1 to"),
        ("openrouter strong --next 2 --once", "not both"),
        ("groq strong", "No Groq key"),
    ],
)
async def test_a_bad_boost_names_the_fix(terminal, arguments, cause):
    terminal.export(OPENROUTER_API_KEY=KEY)
    result = await terminal("boost", *arguments.split())
    assert result.code == 1 and cause in result.err
