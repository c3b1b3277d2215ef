import pytest

from tests.bot.terminal import KEY, QUESTION

TEAM = "slack:T1"


async def test_a_workspace_is_set_up_from_the_terminal_and_every_change_is_audited(terminal):
    async def admin(words):
        return (await terminal.ok("admin", *words.split())).out

    await terminal.ok("keys", "add", "openrouter", "--workspace", "T1", stdin=KEY)
    assert "deep" in await admin(f"councils {TEAM} --create deep")
    caps = await admin(f"caps {TEAM} --per-run $1.50 --daily none")
    assert "$1.50 per run, 25 questions per member per day" in caps and "at most $" in caps
    await admin(f"access {TEAM} --channels C1,C2 --blocked U2,{TEAM}:U3")
    await admin(f"providers {TEAM} --allow openrouter,groq --no-retention on")
    await admin(f"channel {TEAM} other --councils main --options none")
    shown = await admin(f"channel {TEAM} C1 --default deep --councils all --options web-search")
    for fact in (
        f"in C1, C2. Blocked: {TEAM}:U2, {TEAM}:U3.",
        "OpenRouter, Groq. On OpenRouter",
        "In C1: deep by default; funds every council; web search",
        "DMs: main by default; funds main; no paid options",
    ):
        assert fact in shown

    assert "the workspace's" in await admin("workspaces")
    assert "deep" not in await admin(f"councils {TEAM} --delete deep --yes")
    assert "deep" not in await admin(f"show {TEAM}")
    assert len((await admin(f"audit {TEAM}")).splitlines()) == 1 + 10


async def test_approving_and_revoking(terminal):
    terminal.export(OPENROUTER_API_KEY=KEY)
    approved = await terminal.ok("admin", "approve", "discord:12", "--monthly", "20")
    assert "use the operator's keys" in approved.out and "$20.00 per month" in approved.out
    assert "typos" in approved.err
    assert "approved" in (await terminal.ok("admin", "workspaces")).out
    assert "use the operator's keys" not in (await terminal.ok("admin", "revoke", "12")).out


async def test_the_operators_own_caps_bound_the_terminal(terminal):
    await terminal.seat()
    await terminal.ok("admin", "caps", "--daily-questions", "1")
    await terminal.ok("ask", QUESTION)
    refused = await terminal("ask", QUESTION)
    assert refused.code and "council admin caps" in refused.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "acme"], "slack:T0123ABCD"),
        (["caps", "--daily", "nan"], "Dollars per day"),
        (["caps", "--daily", ""], "without the dollar sign"),
        (["revoke", TEAM], "not approved"),
        (["access", TEAM, "--channels", "#general"], "ids, not names"),
        (["access", TEAM, "--members", ",".join(f"U{n}" for n in range(26))], "at most 25"),
        (["access", TEAM, "--groups", ""], "is blank"),
        (["providers", TEAM, "--allow", "acme"], "openrouter"),
        (["channel", TEAM, "C1", "--default", "deep"], "no such council"),
        (["channel", TEAM, "C1", "--options", "all,more"], "web_search"),
        (["councils", "--delete", "main", "--yes"], "main one stays"),
    ],
)
async def test_bad_input_names_the_fix(terminal, arguments, cause):
    result = await terminal("admin", *arguments)
    assert result.code == 1 and cause in result.err


async def test_usage_as_tables_json_csv_and_chart(terminal):
    assert "no questions" in (await terminal.ok("usage")).out
    await terminal.seat()
    cost = (await terminal.ok("ask", QUESTION, "--json")).json["cost_usd"]

    shown = await terminal.ok("usage", "--csv", "u.csv", "--chart", "u.png")
    assert all(word in shown.out for word in ("Day", "Member", "Channel", "openrouter/jo"))
    assert "openrouter/jo" in (terminal.folder / "u.csv").read_text("utf-8-sig")
    assert (terminal.folder / "u.png").read_bytes().startswith(b"\x89PNG")
    assert (await terminal.ok("usage", "--json")).json["total"]["cost_usd"] == pytest.approx(cost)
    assert "no questions" in (await terminal.ok("usage", "--workspace", TEAM)).out
    assert "named like" in (await terminal("usage", "--member", "U1")).err
    assert "Cannot write" in (await terminal("usage", "--csv", "absent/u.csv")).err


async def test_a_council_is_named_as_in_chat(terminal):
    await terminal.seat()
    for name, model in (("main", "first"), ("Deep", "second")):
        await terminal.ok("seats", "set", "judge", "openrouter", model, "--council", name)
    assert "first" in (await terminal.ok("seats", "list")).out
    assert "second" in (await terminal.ok("seats", "list", "--council", "deep")).out


async def test_the_audit_log_shows_a_key_being_marked_as_free(terminal):
    await terminal.ok("keys", "add", "groq", stdin="gsk_" + "a" * 40)
    await terminal.ok("keys", "add", "groq", "--replace", "groq", "--free-tier")
    assert "edited the free-tier Groq key" in (await terminal.ok("admin", "audit")).out
