"""Every chat handler, from the event until the last write. The stand-ins share the process."""

import sqlite3
import time
import tracemalloc
from contextlib import AsyncExitStack, closing
from functools import partial
from unittest.mock import patch

from adapters.chat.commands import HANDLERS
from benchmarks.chat import PLATFORMS
from benchmarks.commands.sizes import Cost, fill
from bot import collector
from engine.planned_retry import PlannedRetry
from engine.solution_path import SolutionPath
from engine.store.location import sqlite_path
from tests.adapters.chat.permissions.scene import Scene, any_form
from tests.adapters.chat.permissions.table import (
    ADMIN,
    ASKER,
    ASKERS,
    AUDIT,
    CONVERSATION,
    TABLE,
    USAGE,
)
from tests.adapters.chat.permissions.test_permissions import MISTAKES, REFUSALS
from tests.harness import QUESTION, Harness
from tests.standins.provider import ScriptedProvider
from tests.watching import handled

NO_RATE_LIMITS = 0.0001
REPEATS = 2
PATIENCE = 120


class TimedScene(Scene):
    async def enlarge(self, size):
        bot, records = self.bot, self.council.records
        size.script(bot.provider)
        run, old = await bot.ask(**self._asked), self.names["run"]
        await self.council.runs.save_reply(run.id, {}, delivered=True)
        await records.put(
            run.id, *[await records.get(old, kind) for kind in (SolutionPath, PlannedRetry)]
        )
        self.names["run"] = run.id
        await fill(self.council.store, size, run, self.place)
        for number in range(size.members):
            self.chat.person(f"member{number}")
        self.thread = (await self.asker.say("Queue or cron?")).id
        for _ in range(size.posts):
            await self.asker.say("One more remark about it. " * 8, thread=self.thread)
        self._messages = list(self.chat.messages)
        self._copy, self._copied_at = sqlite3.connect(":memory:"), time.time()
        with self._database() as database:
            database.backup(self._copy)

    def jobs(self, size):
        """Each one's name, and what times it once."""
        for row in TABLE:
            if role := next((one for one in (ASKER, ADMIN) if one in row.allowed), None):
                yield row.action, partial(self._row, row, self.people[role])
        say = partial(self.asker.say, QUESTION, mention=True)
        yield "a mention in a thread", partial(self._time, partial(say, thread=self.thread))
        yield "a mention with files", partial(self._time, partial(say, files=size.files))

    async def _row(self, row, member):
        names = dict(self.names)
        if "{live}" in row.action:
            names["live"] = await self._begin_live()
        elif "code}" in str(row.values):
            names |= {f"{w}_code": self.bot.provider.approve(u) for w, u in self._sign_ins.items()}
        values = {name: value.format(**names) for name, value in row.values.items()}
        act = partial(self._act, member, row.action.format(**names), values)
        return await self._time(act, is_awaited=True, changes=row.changes)

    async def _act(self, member, action, values=()):
        await super()._act(member, action, values)
        if action == "any_form":  # which only sets up a submit
            self._start()

    def _start(self):
        tracemalloc.clear_traces()
        self._began = time.perf_counter(), time.process_time()

    async def _time(self, act, *, is_awaited=False, changes=(USAGE,)):
        chat = self.chat
        versions = {message: len(message.versions) for message in chat.messages}
        self._start()
        async with AsyncExitStack() as stack:
            if not is_awaited:
                await stack.enter_async_context(handled(self.bot))
            await act()
        await self.bot.app.replies.drain(PATIENCE)
        for run_id in set(self.council._runner.sessions):
            await self.council.settled(run_id)
        wall, cpu = time.perf_counter() - self._began[0], time.process_time() - self._began[1]
        cost = Cost(1000 * wall, 1000 * cpu, tracemalloc.get_traced_memory()[1] / 1e6)

        shown = "\n".join(m.text for m in chat.messages if len(m.versions) > versions.get(m, 0))
        assert not any(words in shown for words in (*MISTAKES, *REFUSALS)), shown
        self.bot.provider.release("cy")
        self.bot.provider.calls.clear()
        chat.messages[:] = self._messages
        chat.requests.clear()
        getattr(chat, "nonces", {}).clear()
        if changes:
            await self._undo(changes)
        return cost

    async def _undo(self, changes):
        """Copying the whole database back is slow, so it is left for changes to earlier runs."""
        await self.council.store.database.write(lambda _: None)  # after any that is queued
        with self._database() as database:
            database.execute("PRAGMA synchronous = OFF")
            if ASKERS in changes or {CONVERSATION, AUDIT} <= {*changes}:
                self._copy.backup(database)
            else:
                database.execute("DELETE FROM runs WHERE created_at > ?", [self._copied_at])
                for table in ("records", "ledgers"):
                    database.execute(f"DELETE FROM {table}")
                    for row in self._copy.execute(f"SELECT * FROM {table}"):
                        slots = ",".join("?" * len(row))
                        database.execute(f"INSERT INTO {table} VALUES ({slots})", row)
                database.commit()
            database.execute("PRAGMA wal_checkpoint")  # or the next job would pay for it

    def _database(self):
        return closing(sqlite3.connect(sqlite_path(self.bot.settings.engine), timeout=PATIENCE))


async def measure(platform, size, home, is_wanted):
    """Each job's cost: the quicker of two tries, and the memory that a third allocates."""
    async with AsyncExitStack() as stack:
        stack.enter_context(patch("bot.jobs.JOBS", ()))
        stack.enter_context(patch("tests.watching.PATIENCE", PATIENCE))
        stack.enter_context(patch.dict(HANDLERS.actions, any_form=any_form))
        provider = await ScriptedProvider().start()
        stack.push_async_callback(provider.close)
        chat = PLATFORMS[platform][0](time_scale=NO_RATE_LIMITS)
        await chat.start()
        stack.push_async_callback(chat.close)
        bot = Harness(provider, home, chat)
        stack.push_async_callback(bot.close)
        scene = TimedScene(await bot.start())
        await scene.set_up()
        await scene.enlarge(size)
        collector.started()  # as `council run` does
        costs = {}
        for name, job in scene.jobs(size):
            if is_wanted(name):
                best = min([await job() for _ in range(REPEATS)], key=lambda cost: cost.cpu_ms)
                tracemalloc.start()
                costs[name] = Cost(best.wall_ms, best.cpu_ms, (await job()).peak_mb)
                tracemalloc.stop()
        assert not chat.violations, chat.violations[:3]
        return costs
