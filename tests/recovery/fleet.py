"""Real Council processes on one database, with both platforms and the provider on loopback."""

import asyncio
import itertools
import os
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
from sqlalchemy import select

from engine.store.schema import calls, ledgers, runs
from tests.harness import Harness

ROOT = Path(__file__).parents[2]
THINKERS = ("ada", "bob", "cyd")
PATIENCE = 90


async def eventually(probe, what, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while True:
        found = probe()
        if found := await found if asyncio.iscoroutine(found) else found:
            return found
        assert time.monotonic() < deadline, f"never saw {what}"
        await asyncio.sleep(0.03)


@dataclass
class Asked:
    """A question with a channel and an asker of its own."""

    chat: object
    member: object
    channel: str
    tag: str

    @property
    def messages(self):
        return [message for message in self.chat.public() if message.channel == self.channel]

    @property
    def buttons(self):
        return [label for message in self.messages for label in message.buttons]

    async def send(self):
        await self.member.command("ask", f"Is {self.tag} worth it?", channel=self.channel)

    async def shows(self, text):
        return await eventually(
            lambda: next((m for m in self.messages if text in m.text or text in m.buttons), None),
            f"{text!r} for {self.tag}",
        )

    def calls_to(self, provider, model):
        return [c for c in provider.calls if c.name == model and f"{self.tag} " in c.prompt]

    def assert_whole(self, words=40):
        """The question once, and in its thread the answer once, and nothing else."""
        seen = [(m.thread, m.text[:60], m.text[-60:], list(m.buttons)) for m in self.messages]
        question, *answer = self.messages
        assert self.tag in question.text, seen
        assert all(m.thread == question.id and "jun" in m.text for m in answer), seen
        shown = re.findall(r"\b[a-z]+\d{4}\b", " ".join(message.text for message in answer))
        assert shown == [f"jun{number:04}" for number in range(words)], seen
        assert self.buttons.count("Follow up") == 1 and "Stop" not in self.buttons, seen
        assert set(answer[-1].buttons) >= {"thinker1", "thinker2", "thinker3"}, seen
        if self.chat.name == "slack":
            assert not any(map(self.chat.is_streaming, answer)), seen


class Fleet:
    def __init__(self, provider, chats, folder, database_url):
        self.provider, self.chats, self._folder = provider, chats, folder
        self._engine = Harness(provider, folder / "data")
        self.env = self._engine.env
        self.env["SLACK_HTTP_PORT"] = "0"  # two bots may be up at once
        self.env |= {"COUNCIL_DATABASE_URL": database_url} if database_url else {}
        self._numbers, self._launches = itertools.count(), itertools.count()
        self._processes, self._harnesses = [], []

    async def open(self):
        """Seat a council. This process keeps a connection, and takes no runs."""
        await self._engine.start()
        await self._engine.seat(*THINKERS, judge="jun")
        self.council = self._engine.council
        return self

    async def close(self):
        for process in self._processes:
            if process.returncode is None:
                process.kill()
            await process.wait()
        for harness in [*reversed(self._harnesses), self._engine]:
            await harness.close()

    async def here(self, chat=None, **env):
        """Another council, or with `chat` a bot, inside this process."""
        self._harnesses.append(harness := Harness(self.provider, self._folder / "data", chat))
        return await harness.start(**self.env | env)

    async def worker_here(self, **env):
        harness = await self.here(**env)
        await harness.council.work()
        return harness

    async def launch(self, *arguments, **env):
        for chat in self.chats if arguments == ("run",) else ():
            env = chat.env | self.env | env
        log = self._folder / f"{arguments[0]}-{next(self._launches)}.log"
        with log.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "bot", *arguments),
                env={"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), **self.env, **env},
                cwd=self._folder,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self._processes.append(process)
        return process

    async def start(self, command, **env):
        process = await self.launch(command, **env)

        def is_ready():
            assert process.returncode is None, process.log.read_text()
            return "is ready" in process.log.read_text()

        await eventually(is_ready, f"`council {command}` start")
        return process

    async def metrics(self, process):
        url = re.search(r"metrics are at (http://[\d.:]+)", process.log.read_text())[1]
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE) as client:
            lines = (await client.get(f"{url}/metrics")).text.splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in pairs}

    async def question(self, chat=None):
        number = next(self._numbers)
        chat = chat or self.chats[number % len(self.chats)]
        channel = await chat.channel(f"room{number}")
        return Asked(chat, chat.person(f"asker{number}"), channel, f"Q-{number}")

    async def ask(self, chat=None):
        await (asked := await self.question(chat)).send()
        return asked

    async def rows(self, query=None):
        return await self.council.store.database.rows(runs.select() if query is None else query)

    async def all_delivered(self, count):
        async def probe():
            rows = await self.rows()
            return len(rows) == count and all(row.ended_at and row.delivered for row in rows)

        await eventually(probe, f"{count} runs delivered")

    async def assert_settled(self):
        """Each ledger holds what its runs were charged, and nothing is still reserved."""
        charges = await self.rows(select(calls.c.run_id, calls.c.charge))
        rows, books = await self.rows(), await self.rows(select(ledgers))
        assert books and any(row.reserved for row in rows)
        for ledger in books:
            ids = {row.id for row in rows if ledger.id in row.ledgers}
            made = [call for call in charges if call.run_id in ids]
            assert ledger.spent == sum(call.charge for call in made)
            assert ledger.questions == len({call.run_id for call in made})
