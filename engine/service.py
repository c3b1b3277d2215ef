"""The engine's front door."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager

from engine.catalog.catalog import Catalog
from engine.catalog.shelf import scope_of
from engine.config import EngineConfig
from engine.council.admission import Admission
from engine.council.gates import Gates
from engine.council.path_keeping import retry_update
from engine.council.runner import Runner
from engine.council.session import Means
from engine.council.silence import Silences
from engine.errors import Refused
from engine.events import Feed
from engine.funding.lineup import Lineup
from engine.funding.payer import AskStanding, Payer, find_payer
from engine.funding.planning import Planner
from engine.funding.profile import Profiles
from engine.funding.rules import Caps, Rules
from engine.keyring import Keyring
from engine.keys import Key
from engine.outbox import Outbox
from engine.people import OPERATOR, Person, Place
from engine.plan import Plan, Question
from engine.providers.client import ModelClient
from engine.providers.http import Http
from engine.seating import Seating
from engine.seats import HELPER, Binding
from engine.snapshot import Snapshot
from engine.store.opening import open_store
from engine.values import new_id
from engine.workers.follower import Follower
from engine.workers.keeper import Keeper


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
        self._follower = Follower(self.store)
        self._runner = Runner(means, self.profiles, when_lost=self._follower.follow)
        self._keeper = Keeper(means, self._runner, self._follower)
        self._admission = Admission(means, self.profiles, self.planner, self._runner)
        self.observers = self._runner.observers
        self._admitting = 0
        self._is_draining = False

    @property
    def running(self) -> int:
        return self._runner.queue.running

    @property
    def queued(self) -> int:
        return self._runner.queue.waiting + self._keeper.waiting

    @property
    def workers(self) -> int | None:
        """How many processes take runs from the job queue; None without one."""
        return self._keeper.workers

    async def admit(self, question: Question, standing: AskStanding) -> Feed | None:
        """Record the run, to be started or withdrawn. None if its trigger already has one."""
        if self._is_draining:
            raise Refused("Council is restarting. Ask again in a minute; nothing was spent.")
        ahead = self._admitting
        self._admitting += 1
        try:
            await self._check_load(ahead)
            session = await self._admission.admit(question, standing)
        finally:
            self._admitting -= 1
        if not session:
            return None
        self._follower.let_go(session.run.id)
        self._runner.hold(session)
        return session.feed

    async def _check_load(self, being_admitted: int) -> None:
        workers = self.workers
        held = being_admitted + (
            len(self._runner.sessions) if workers is None else await self.store.leases.count_open()
        )
        if held >= self.config.max_running * (workers or 1) + self.config.max_queued:
            raise Refused(
                f"Council is overloaded: {held:,} questions are running or waiting. Ask again in a "
                "few minutes; nothing was spent."
            )

    def start(self, feed: Feed) -> None:
        self._keeper.start(feed.snapshot.id)

    def withdraw(self, feed: Feed) -> None:
        """End a run whose answer has nowhere to go."""
        self._runner.halt(feed.snapshot.id, "refused")
        self._keeper.take(feed.snapshot.id, "refused", force=True)

    async def ask(self, question: Question, standing: AskStanding) -> Feed | None:
        if feed := await self.admit(question, standing):
            self.start(feed)
        return feed

    async def quote(self, question: Question, standing: AskStanding) -> Plan:
        """The plan that the question would get, with its estimate. Nothing is recorded."""
        return (await self._admission.prepare(question, standing)).run.plan

    async def retry_path(
        self, run: Snapshot, asker: Person, place: Place, standing: AskStanding
    ) -> None:
        """Try again to update the solution path of this run's conversation. The asker pays."""
        named = run.question.council if run.question.asker.member == asker.member else None
        payer = await find_payer(self.profiles, asker, place, standing, named or "")
        lineup = await self.planner.lineup(payer, named or payer.default_council)
        if not (helper := lineup.seat(HELPER)):
            raise Refused(
                "The solution path needs a helper seat, and yours is empty. Fill it first."
            )
        await retry_update(self.means, payer, asker, helper, run.conversation)

    async def stop(self, run_id: str) -> None:
        """Whichever process holds the run stops it; one that nobody holds is ended here."""
        is_here = run_id in self._runner.sessions
        self._runner.halt(run_id, "stopped")
        if await self.store.leases.request_stop(run_id) and not is_here:
            self._keeper.take(run_id, "stopped")

    async def answer_now(self, run_id: str) -> None:
        if session := self._runner.sessions.get(run_id):
            session.wants_answer.set()
        await self.store.leases.request_answer(run_id)

    async def settled(self, run_id: str) -> None:
        """Wait until the run has ended and is stored, whichever process holds it."""
        if feed := await self.feed(run_id):
            await feed.ended()
        await self._runner.finished(run_id)

    async def feed(self, run_id: str) -> Feed | None:
        """Live for as long as the run is open. None if there is no such run, or it was erased."""
        if feed := self._live_feed(run_id):
            return feed
        if not (run := await self.runs.load(run_id)):
            return None
        return self._live_feed(run_id) or self._follower.follow(Feed(run))

    def _live_feed(self, run_id: str) -> Feed | None:
        session = self._runner.sessions.get(run_id)
        return session.feed if session else self._follower.feeds.get(run_id)

    async def recover(self, platforms: Collection[str]) -> None:
        """Become the bot of these platforms, and from now on take up the runs that others leave.

        Any process closes what a killed terminal command has left.
        """
        await self._keeper.serve(platforms)

    async def work(self) -> None:
        """Take runs from the job queue on PostgreSQL, until drained."""
        await self._keeper.join_queue(works=True)

    async def deliveries(self, platforms: Collection[str]) -> dict[str, bool]:
        """The undelivered runs that fall to this process, oldest first. True for each that it has
        just taken over from another."""
        owner = self.means.owner
        adopted = set(await self.store.leases.adopt(owner, platforms, self.config.lease_seconds))
        return {i: i in adopted for i in await self.runs.undelivered(platforms, owner)}

    async def drain(self, grace: float) -> None:
        """Take no new work, finish what fits, and leave the rest to another process."""
        self._is_draining = True
        self._keeper.stop_taking()
        await self._runner.drain(grace)

    async def close(self) -> None:
        self._keeper.stop_taking()
        await self._keeper.finish_chores()
        await self.drain(0)
        await self._keeper.close()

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
        stack.push_async_callback(council.close)
        yield council
