"""Benchmarks rely on the scripted provider as a program."""

import asyncio
import sys
from pathlib import Path

from tests.standins.provider import draw


async def test_the_program_replies_as_drawn_and_logs_it(ask, http, key_for):
    program = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.standins.provider", "--seed", "7"),
        stdout=asyncio.subprocess.PIPE,
        cwd=Path(__file__).parents[3],
    )
    try:
        key = key_for(base_url=(await program.stdout.readline()).decode().strip())
        questions = (f"Q-{number}" for number in range(1000))
        unlucky = next(q for q in questions if "status" in draw(7, "ada", q, faults=True))
        messages = [{"role": "user", "content": unlucky}]
        failed = await ask(key=key, model="x/ada~mix=1", messages=messages)
        await ask(key=key, model="bob~tokens=3")
        log = await http.get_json(key, "/_log", root=True)
    finally:
        program.kill()
        await program.wait()

    assert failed.failure.kind == "unavailable"
    assert [(entry["key"], entry["words"]) for entry in log] == [
        ("Bearer a-good-secret", 0),
        ("Bearer a-good-secret", 3),
    ]
