"""The engine's front door."""

import time
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager

from engine.catalog.catalog import Catalog
from engine.catalog.shelf import scope_of
from engine.config import EngineConfig
from engine.council.admission import Admission
from engine.council.gates import Gates
from engine.council.runner import Runner
from engine.council.session import Means
from engine.council.silence import Silences
from engine.errors import Refused
from engine.events import Feed
from engine.funding.lineup import Lineup
from engine.funding.payer import AskStanding, Payer
from engine.funding.planning import Planner
from engine.funding.profile import Profiles
from engine.funding.rules import Caps, Rules
from engine.keyring import Keyring
from engine.keys import Key
from engine.outbox import Outbox
from engine.people import OPERATOR
from engine.plan import Plan, Question
from engine.providers.client import ModelClient
from engine.providers.http import Http
from engine.seating import Seating
from engine.seats import Binding
from engine.store.opening import open_store
from engine.values import new_id


class Council:
    def __init__(self, means: Means) -> None:
        self.means = means
        self.config, self.store, self.http = means.config, means.store, means.http
        self.runs, self.records = means.store.runs, means.store.records
        self.catalog, self.outbox = means.catalog, means.outbox
        self.profiles = Profiles(self.records, self.config)
        self.planner = Planner(self.catalog, self.config)
        self.keyring = Keyring(self.store, self.profiles, self.http, self.catalog, self.config)
        self.seating = Seating(self.store, self.profiles, self.catalog, self.config)
        self._runner = Runner(means, self.profiles)
        self._admission = Admission(means, self.profiles, self.planner, self._runner)
        self.observers = self._runner.observers
        self._admitting = 0
        self._is_draining = False

    @property
    def running(self) -> int:
        return self._runner.queue.running

    @property
    def queued(self) -> int:
        return self._runner.queue.waiting

    async def admit(self, question: Question, standing: AskStanding) -> Feed | None:
        """Record the run, to be started or withdrawn. None if its trigger already has one."""
        if self._is_draining:
            raise Refused("Council is restarting. Ask again in a minute; nothing was spent.")
        held = len(self._runner.sessions) + self._admitting
        if held >= self.config.max_running + self.config.max_queued:
            raise Refused(
                f"Council is overloaded: {held:,} questions are running or waiting. Ask again in a "
                "few minutes; nothing was spent."
            )
        self._admitting += 1
        try:
            session = await self._admission.admit(question, standing)
        finally:
            self._admitting -= 1
        if session:
            self._runner.hold(session)
        return session.feed if session else None

    def start(self, feed: Feed) -> None:
        self._runner.start(feed.snapshot.id)

    def withdraw(self, feed: Feed) -> None:
        """End a run whose answer has nowhere to go."""
        self._runner.halt(feed.snapshot.id, "refused")

    async def ask(self, question: Question, standing: AskStanding) -> Feed | None:
        if feed := await self.admit(question, standing):
            self.start(feed)
        return feed

    async def quote(self, question: Question, standing: AskStanding) -> Plan:
        """The plan that the question would get, with its estimate. Nothing is recorded."""
        return (await self._admission.prepare(question, standing)).run.plan

    async def stop(self, run_id: str) -> None:
        self._runner.halt(run_id, "stopped")
        await self.store.leases.request_stop(run_id)

    async def answer_now(self, run_id: str) -> None:
        if session := self._runner.sessions.get(run_id):
            session.wants_answer.set()
        await self.store.leases.request_answer(run_id)

    async def settled(self, run_id: str) -> None:
        """Wait until a run that is going here has ended and is stored."""
        await self._runner.finished(run_id)

    async def feed(self, run_id: str) -> Feed | None:
        """None if there is no such run, or its text was erased."""
        if session := self._runner.sessions.get(run_id):
            return session.feed
        run = await self.runs.load(run_id)
        return Feed(run) if run else None

    async def recover(self, platforms: Collection[str]) -> None:
        """Take up the runs that an earlier process left open."""
        leases = self.store.leases
        for row in await leases.open_runs(platforms):
            if row.id in self._runner.sessions:
                continue
            crashes = await leases.claim(row.id, self.means.owner, seconds=None, force=True)
            if crashes is not None and (run := await self.runs.load(row.id)):
                session = await self._runner.take_up(run, crashes, time.time())
                if row.stop_requested:
                    session.halt("stopped")
                self._runner.start(run.id)

    async def drain(self, grace: float) -> None:
        self._is_draining = True
        await self._runner.drain(grace)

    async def lineup(self, account: str, council: str = "") -> Lineup:
        """An account's own seats, apart from any workspace's rules."""
        profile = await self.profiles.of(account)
        payer = Payer("member", profile, profile.keys, Caps(), Rules())
        return await self.planner.lineup(payer, council)

    async def refresh_models(self) -> None:
        """Reload each model list that somebody holds a key for, and the seated models' hosts."""
        keys = [key for _, key in await self.records.everyone(Key)]
        keys += await self.keyring.keys(OPERATOR)
        for key in {scope_of(key): key for key in keys if key.state != "rejected"}.values():
            await self.catalog.models(key, refresh=True)
        seated = {
            b.target.model: (account, b) for account, b in await self.records.everyone(Binding)
        }
        for account, binding in seated.values():
            await self.seating.load_hosts(account, [binding])


@asynccontextmanager
async def open_council(config: EngineConfig) -> AsyncIterator[Council]:
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(open_store(config))
        http = Http(config.allowed_hosts)
        stack.push_async_callback(http.close)
        catalog = Catalog(http, store.records)
        stack.push_async_callback(catalog.close)
        secrets = (*config.known_secrets, *config.api_keys.values())
        council = Council(
            Means(
                config=config,
                owner=new_id(),
                store=store,
                http=http,
                client=ModelClient(http),
                catalog=catalog,
                outbox=Outbox(store.records),
                silences=Silences(config.patience, await store.runs.recent_silences()),
                gates=Gates(),
                secrets=tuple(secret.get_secret_value() for secret in secrets),
            )
        )
        stack.push_async_callback(council.drain, 0)
        yield council
