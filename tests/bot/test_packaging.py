"""The installed program, away from the checkout. `pytest -m packaging` runs these."""

import subprocess

import pytest

from tests.bot.terminal import KEY, QUESTION, ROOT, logged, outcome

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(600)]


@pytest.mark.parametrize(
    ("source", "chat"), [("wheel", "slack"), ("git", "discord")], indirect=["chat"]
)
async def test_an_installed_council_answers(terminal, monkeypatch, source, chat):
    folder = terminal.folder
    monkeypatch.delenv("PYTHONPATH")
    terminal.export(UV_TOOL_DIR=str(folder / "tools"), UV_TOOL_BIN_DIR=str(folder / "bin"))
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "--quiet", "--out-dir", folder, ROOT], check=True)
        (package,) = folder.glob("*.whl")
    subprocess.run(["uv", "tool", "install", "--quiet", package], check=True)
    program = [folder / "bin" / "council"]
    (folder / ".env").write_text(f"OPENROUTER_API_KEY={KEY}\n")
    (folder / "notes.txt").write_text("We have one server.")

    arguments = ("ask", QUESTION, "--attach", "notes.txt", "--json")
    asked = await outcome(await terminal.spawn(*arguments, program=program))
    assert asked.code == 0 and asked.json["status"] == "answered", asked
    arguments = ("export", asked.json["run_id"], "--format", "html")
    assert QUESTION in (await outcome(await terminal.spawn(*arguments, program=program))).out

    terminal.export(**chat.env)
    bot = await terminal.spawn(program=program)
    await logged(bot, "ready")
    member = chat.person("Ada")
    await member.command("ask", QUESTION)
    await member.sees("0039", button="Follow up")
    bot.terminate()
    assert (await outcome(bot)).code == 0
