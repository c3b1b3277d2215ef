from tests.bot.terminal import KEY


def faults(result):
    return [line for line in result.out.splitlines() if line.startswith("✗")]


async def test_a_working_installation_passes(terminal, chat):
    terminal.export(OPENROUTER_API_KEY=KEY, **chat.env)
    result = await terminal.ok("doctor")
    assert all(part in result.out for part in ("Database", "Master key", "OpenRouter", "Seats"))
    assert chat.requests and not chat.public()


async def test_a_test_channel_gets_a_sample(terminal, chat):
    terminal.export(**chat.env)
    chat.person("Ada", admin=True)
    await terminal.ok("doctor", f"--{chat.name}-channel", await chat.channel("general"))
    assert any(message.from_bot for message in chat.messages)


async def test_each_fault_comes_with_its_fix(terminal):
    await terminal.seat()
    await terminal.ok("seats", "set", "thinker3", "groq", "ada")
    path = terminal.folder / ".env"
    path.write_text("DISCROD_TOKEN=x\nXAI_API_KEY=xai-bad0123456789abcdef\n")
    path.chmod(0o644)
    result = await terminal("doctor")
    fixes = ("chmod 600", "Did you mean DISCORD_TOKEN", "XAI_API_KEY", "seats clear thinker3")
    assert result.code == 1
    assert [fix for fix in fixes if not any(fix in line for line in faults(result))] == []


async def test_a_locked_store_does_not_hide_the_other_checks(terminal):
    await terminal.ok("keys", "list")
    (terminal.data / "master.key").unlink()
    result = await terminal("doctor", "--discord-channel", "1")
    database, discord = faults(result)
    assert "master key" in database and "DISCORD_TOKEN" in discord
