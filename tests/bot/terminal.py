"""An operator's shell in an empty folder, with every provider's address on loopback."""

import asyncio
import io
import json
import logging
import os
import re
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.logs import OWN_LOGGERS
from bot.main import execute
from bot.settings import settings_model

ROOT = Path(__file__).parents[2]
KEY = "sk-or-v1-" + "0123456789abcdef" * 4
QUESTION = "Should we use SQLite or PostgreSQL?"
PATIENCE = 40
STYLING = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Terminal:
    def __init__(self, provider, folder, monkeypatch, capsys):
        self.folder, self.data = folder, folder / "data"
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self._processes, self._screens = [], []
        for name in list(os.environ):
            if name.lower() in {*settings_model().model_fields, "council_env_file"}:
                monkeypatch.delenv(name)
        monkeypatch.chdir(folder)
        self.export(
            **provider.env,
            COUNCIL_DATA_DIR=str(self.data),
            COUNCIL_HEALTH_PORT="0",
            COUNCIL_RETRY_SECONDS="0.001",
            PYTHONPATH=str(ROOT),
        )

    def export(self, **variables):
        for name, value in variables.items():
            self._monkeypatch.setenv(name, value)

    def pipe_in(self, stdin):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))

    async def __call__(self, *arguments, stdin=b""):
        """Run `council ...` in this process, with pipes all round."""
        self.pipe_in(stdin)
        self._capsys.readouterr()
        code = await execute(list(map(str, arguments)))
        return Result(code, *self._capsys.readouterr())

    async def ok(self, *arguments, **options):
        result = await self(*arguments, **options)
        assert result.code == 0, result
        return result

    async def seat(self, **models):
        self.export(OPENROUTER_API_KEY=KEY)
        for seat, model in (models or {"thinker1": "ada", "thinker2": "bo", "judge": "jo"}).items():
            await self.ok("seats", "set", seat, "openrouter", model)

    async def spawn(self, *arguments, program=(sys.executable, "-m", "bot"), **streams):
        """Run it as a process of its own."""
        pipe = asyncio.subprocess.PIPE
        streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": pipe, "stderr": pipe} | streams
        process = await asyncio.create_subprocess_exec(
            *program, *arguments, start_new_session=True, **streams
        )
        self._processes.append(process)
        return process

    async def on_screen(self, *arguments):
        """Run it as a process, in a pseudo-terminal."""
        self.export(TERM="xterm-256color", COLUMNS="100", LINES="40")
        ours, theirs = os.openpty()
        process = await self.spawn(*arguments, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self._screens.append(Screen(process, ours))
        return self._screens[-1]

    async def close(self):
        for process in self._processes:
            if process.returncode is None:
                process.kill()
            await process.communicate()
        for screen in self._screens:
            screen.close()


class Screen:
    def __init__(self, process, descriptor):
        self.process, self.raw = process, b""
        self._descriptor, self._read_to = descriptor, 0
        self._changed, self._closed = asyncio.Event(), False
        asyncio.get_running_loop().add_reader(descriptor, self._read)

    @property
    def text(self):
        return STYLING.sub("", self.raw.decode(errors="replace"))

    async def sees(self, text):
        """Wait for this text, after whatever was last waited for."""
        while (found := self.text.find(text, self._read_to)) < 0:
            assert not self._closed, f"never saw {text!r} in:\n{self.text[-3000:]}"
            await self._change()
        self._read_to = found + len(text)

    async def answers(self, prompt, answer=""):
        await self.sees(prompt)
        os.write(self._descriptor, f"{answer}\n".encode())

    async def ends(self):
        while not self._closed:
            await self._change()
        return await self.process.wait()

    def close(self):
        asyncio.get_running_loop().remove_reader(self._descriptor)
        os.close(self._descriptor)

    async def _change(self):
        self._changed.clear()
        try:
            await asyncio.wait_for(self._changed.wait(), PATIENCE)
        except TimeoutError:
            raise AssertionError(f"nothing happened after:\n{self.text[-3000:]}") from None

    def _read(self):
        try:
            data = os.read(self._descriptor, 65536)
        except OSError:
            data = b""
        self.raw += data
        if not data:
            self._closed = True
            asyncio.get_running_loop().remove_reader(self._descriptor)
        self._changed.set()


async def outcome(process):
    out, err = await process.communicate()
    return Result(process.returncode, out.decode(), err.decode())


async def logged(process, words):
    """Read the process's log up to a message that has these words."""
    seen = []
    while line := await process.stderr.readline():
        seen.append(line)
        if words in json.loads(line)["message"]:
            return
    raise AssertionError(f"never logged {words!r}: {seen}")


@contextmanager
def logs_restored():
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        yield
    finally:
        root.handlers[:] = handlers
        root.setLevel(level)
        logging.captureWarnings(False)
        logging.raiseExceptions = True
        for name in OWN_LOGGERS:
            logging.getLogger(name).setLevel(logging.NOTSET)
