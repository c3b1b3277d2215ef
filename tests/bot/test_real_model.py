"""A real, tiny model in every seat. It proves the plumbing, never the answers' quality.

Run tools/fetch_model.sh once, then `pytest -m real_model`.
"""

import re
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from bot.app import running
from bot.settings import load_settings
from engine.seats import STAFF
from tests.bot.terminal import ROOT
from tests.standins import chat as chat_stand_in

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(600)]

SERVER, MODEL = ROOT / ".cache/llama/bin/llama-server", ROOT / ".cache/model.gguf"
SERVER_KEY = "a-key-for-the-test-server"
THINKERS = ["thinker1", "thinker2", "thinker3"]
QUESTION = "What is the capital of France, and what is it known for?"
OPEN_QUESTION = "Should we use a queue or cron?"


@pytest.fixture(scope="module")
def server_url(tmp_path_factory):
    assert SERVER.exists() and MODEL.exists(), "run tools/fetch_model.sh first"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -np 3 -c 12288 -t 1 --cache-ram 0 --offline --no-ui"
    options += f" --alias smol --temp 0 --repeat-penalty 1.1 --api-key {SERVER_KEY}"
    log = tmp_path_factory.mktemp("llama") / "log"
    with log.open("w") as output:
        command = [SERVER, "-m", MODEL, *options.split()]
        server = subprocess.Popen(command, stderr=output)
    try:
        while not is_healthy(f"http://127.0.0.1:{port}"):
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def is_healthy(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False


@pytest.fixture(autouse=True)
async def _seated(terminal, server_url, monkeypatch):
    monkeypatch.setattr(chat_stand_in, "PATIENCE", 180)
    terminal.export(COUNCIL_MAX_OUTPUT_TOKENS="32")
    await terminal.ok("keys", "add", "custom", "--base-url", server_url, stdin=SERVER_KEY)
    for seat in (*THINKERS, *STAFF):
        await terminal.ok("seats", "set", seat, "custom", "smol")


@pytest.mark.parametrize("rounds", [0, 1])
async def test_in_the_terminal(terminal, rounds):
    run = (await terminal.ok("ask", QUESTION, "--rounds", rounds, "--categorize", "--json")).json
    assert run["answer"].strip() and run["cost_usd"] == 0
    assert [draft["seat"] for draft in run["drafts"] if draft["text"].strip()] == THINKERS
    shown = (await terminal.ok("show", run["run_id"])).out
    assert "Paris" in shown
    assert re.search(r"^judge answer: smol at .*\n.* out · \$0( · cut off)?$", shown, re.M), shown
    assert ("critique, round 1" in shown) == bool(rounds)


async def test_an_evaluation_scores_every_contender_and_resumes(terminal):
    quiz = terminal.folder / "quiz.csv"
    quiz.write_text("question,answer\nWhat is the capital of France?,Paris\nWhat is 2 + 2?,4\n")
    scores = (await terminal.ok("eval", quiz, "--json")).json["scores"]
    assert [s["contender"] for s in scores] == ["council", *THINKERS, "judge alone", "vote"]
    assert {(s["questions"], s["failed"], s["cost_usd"]) for s in scores} == {(2, 0, 0)}, scores
    again = await terminal.ok("eval", quiz, "--json")
    assert "0 questions to ask" in again.err and again.json["scores"] == scores


@pytest.mark.parametrize("rounds", [0, 1])
async def test_in_chat(terminal, chat, rounds):
    terminal.export(**chat.env)
    async with running(load_settings()) as app:
        ended = []
        app.council.observers.append(ended.append)
        await chat.connected()
        member = chat.person("Ada")
        await member.command("ask", OPEN_QUESTION, rounds=rounds)
        answer = await member.sees(button="Follow up")
        await member.click("thinker1", answer)
        draft = await member.sees("smol", private=True)
        await member.click("Provenance", answer)
        trail = await member.sees("judge answer", private=False)
    (run,) = ended
    judged = run.latest_call("judge")
    assert judged.state == "done", (judged.failure, judged.text)
    assert len(run.finished_drafts) == 3
    assert longest_word(run.answer) in answer.text and len(answer.versions) > 1
    assert longest_word(run.draft_of("thinker1").text) in draft.text
    assert any(call.purpose == "critique" for call in run.calls) == bool(rounds)
    assert ("critique, round 1" in trail.text) == bool(rounds) and "council-" not in run.answer
    assert chat.violations == []


def longest_word(text):
    return max(re.findall("[A-Za-z]+", text), key=len)
