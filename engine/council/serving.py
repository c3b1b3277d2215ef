"""Calls a seat: tries its routes until one answers or none is left."""

import asyncio
import time
from decimal import Decimal

from engine.council import health
from engine.council.calls import ModelCall, new_call, upper_cost
from engine.council.fitting import Fitted, fit, size_of
from engine.council.job import Job
from engine.council.session import Session
from engine.events import CallChanged, Waiting
from engine.funding.costs import most_a_call_costs
from engine.funding.routing import Choice, choose_route
from engine.keys import Key
from engine.plan import Route
from engine.providers.exchange import Failure, RequestFailed
from engine.providers.sign_in import current_key
from engine.seats import JUDGE
from engine.snapshot import Call

LOOK_UP_EVERY = 0.25
FITS_ANY_WINDOW = 1500
SMALLEST_OLLAMA_WINDOW = 2048
WINDOW_GUESS = 0.6
"""How much of a refused prompt to keep when the provider names no smaller window."""


async def call_seat(session: Session, job: Job) -> Call:
    """The call that answered, or the last that failed. Finished work is never asked for again."""
    return job.done_among(session.run.calls) or await _Serving(session, job).serve()


class _Serving:
    def __init__(self, session: Session, job: Job) -> None:
        self._session, self._job = session, job
        self._routes = list(job.routes)
        self._failed: list[tuple[Route, Failure]] = []
        self._refitted: set[str] = set()

    async def serve(self) -> Call:
        call = None
        while (choice := self._choose()) and await self._wait_for(choice):
            route = choice.route
            call = await self._try(route) or call
            if call and not call.failure:
                self._name_detour(call)
                break
            is_silent = call and call.failure and call.failure.kind == "silent"
            if is_silent and self._job.stakes.can_do_without():
                break
        return call or self._never_called()

    def _choose(self) -> Choice | None:
        return choose_route(
            self._routes,
            self._session.payer.troubles,
            time.time(),
            self._failed,
            is_needed=self._job.stakes.is_needed(),
            is_judge=self._job.seat.name == JUDGE,
        )

    async def _wait_for(self, choice: Choice) -> bool:
        """False if the route is not worth the wait."""
        session, patience = self._session, self._session.means.config.patience
        until = choice.not_before
        if until <= time.time():
            if self._failures_of(choice.route) not in ([], ["silent"]):
                await asyncio.sleep(patience.retry)
            return True
        try:
            while (left := until - time.time()) > 0:
                can_go_on = self._job.stakes.can_do_without()
                if left > (patience.straggler if can_go_on else patience.longest_wait):
                    return False
                if not session.run.waiting and self._job.purpose in ("draft", "critique", "answer"):
                    session.publish(Waiting(f"{self._job.seat.name} is rate limited", until))
                await asyncio.sleep(min(left, LOOK_UP_EVERY))
            return True
        finally:
            if session.run.waiting_until == until:
                session.publish(Waiting())

    async def _try(self, route: Route) -> Call | None:
        """None if this changed what is left to try, but made no call."""
        session, job = self._session, self._job
        try:
            key = await self._key_of(route)
        except RequestFailed as error:
            return self._unsent(route, error.failure)
        if route.is_local and not route.context and size_of(job.prompt) > FITS_ANY_WINDOW:
            patience = session.means.config.patience.deep_thinker
            context = await session.means.catalog.loaded_context(key, route.model, patience)
            route = self._revise(route, route.model_copy(update={"context": context}))
        if not (fitted := fit(job.prompt, route)):
            return self._unsent(
                route, Failure(kind="context_overflow", context_limit=route.context)
            )
        async with session.means.gates.through(key.id):
            await session.confirm_ownership()
            # A call under way counts at its upper bound, and leaves room as it ends.
            await session.feed.until(
                lambda _: self._can_afford(route, fitted) or not session.watches
            )
            if not self._can_afford(route, fitted):
                session.note(f"A call for {job.seat.name} was left out to stay within the cap.")
                self._routes.remove(route)
                return None
            is_retry = bool(self._failures_of(route))
            call = await ModelCall(session, job, route, key, fitted, is_retry).make()
            is_crowded = call.failure and call.failure.kind == "too_many_at_once"
            if is_crowded and session.means.gates.narrow(key.id):
                session.note(detour="fewer calls at once")
                return call
        health.remember(session, route, key, call)
        if not call.failure:
            self._say_what_it_missed(route, fitted)
        elif not self._adapt(route, fitted, call.failure):
            self._failed.append((route, call.failure))
        return call

    async def _key_of(self, route: Route) -> Key:
        session = self._session
        key = next((key for key in session.payer.keys if key.id == route.key_id), None)
        if key is None:
            raise RequestFailed(Failure(kind="bad_key", message="The key has been removed."))
        return await current_key(session.means.http, session.means.store.records, key)

    def _can_afford(self, route: Route, fitted: Fitted) -> bool:
        run, job = self._session.run, self._job
        cost = upper_cost(self._session, job, route, fitted)
        if run.plan.ceiling is None or not cost:
            return True
        if job.seat.name != JUDGE and not run.answer:
            cost += most_a_call_costs(run.plan.judge.own, size_of(self._session.asked))
        return sum(call.charge for call in run.calls) + cost <= run.plan.ceiling

    def _adapt(self, route: Route, fitted: Fitted, failure: Failure) -> bool:
        """Take what a refusal teaches about the model, if asking differently can help."""
        learned: dict[str, object]
        is_too_long = failure.kind == "context_overflow" or failure.context_limit
        if failure.kind == "no_images" and route.sees_images is not False:
            learned = {"sees_images": False}
        elif is_too_long and route.model not in self._refitted:
            self._refitted.add(route.model)
            sent, named = fitted.tokens + fitted.max_tokens, failure.context_limit
            learned = {"context": named if named and named < sent else int(sent * WINDOW_GUESS)}
        else:
            return False
        adapted = route.model_copy(update=learned)
        if not fit(self._job.prompt, adapted):
            return False
        self._revise(route, adapted)
        return True

    def _revise(self, route: Route, revised: Route) -> Route:
        self._routes[self._routes.index(route)] = revised
        self._failed = [(revised if old == route else old, why) for old, why in self._failed]
        return revised

    def _failures_of(self, route: Route) -> list[str]:
        return [failure.kind for tried, failure in self._failed if tried == route]

    def _say_what_it_missed(self, route: Route, fitted: Fitted) -> None:
        seat, prompt = self._job.seat.name, fitted.prompt
        if fitted.cuts:
            cuts = ", ".join(dict.fromkeys(fitted.cuts))
            self._session.note(f"To fit its window, {seat} did not get {cuts}.")
        is_unmeasured = route.provider == "ollama" and route.is_local and not route.context
        if is_unmeasured and fitted.tokens > SMALLEST_OLLAMA_WINDOW:
            self._session.note(
                f"Ollama did not tell the window of {route.model}, and may have cut what {seat} "
                "read. Update Ollama, and check its context length."
            )
        files = (*prompt.files, *(file for turn in prompt.history for file in turn.files))
        if route.sees_images is False and any(file.image for file in files):
            self._session.note(f"{seat} cannot see images, and answered from the text.")

    def _name_detour(self, call: Call) -> None:
        seat = self._job.seat.name
        if any(route.via == "boost" for route, _ in self._failed):
            self._session.note(detour=f"{seat}: boost failed")
        if call.via != "own":
            self._session.note(detour=f"{seat}: {call.via} {call.model}")
        elif any(route.via == "own" for route, _ in self._failed):
            self._session.note(detour=f"{seat}: retried")

    def _never_called(self) -> Call:
        """Record why nothing was sent."""
        route, troubles, now = self._job.seat.own, self._session.payer.troubles, time.time()
        if cooldown := troubles.cooling(route, now):
            failure = cooldown.failure.model_copy(update={"retry_after": cooldown.until - now})
        elif strikes := troubles.resting(route, now):
            failure = strikes.failure
            self._session.note(detour=f"{self._job.seat.name}: resting")
        else:
            failure = Failure(kind="over_cap")
        return self._unsent(route, failure)

    def _unsent(self, route: Route, failure: Failure) -> Call:
        call = new_call(self._session, self._job, route)
        call.state, call.failure, call.ended_at = "failed", failure, call.started_at
        call.sent, call.cost = False, Decimal(0)
        self._session.publish(CallChanged(call))
        self._failed.append((route, failure))
        return call
