"""One request to a model: watched for silence, priced and recorded."""

import asyncio
import string
import time
from collections.abc import Iterable
from decimal import Decimal

from engine.council.cutoff import Cutoff
from engine.council.fitting import Fitted
from engine.council.job import Job
from engine.council.messages import messages_of
from engine.council.session import Session
from engine.council.silence import Watch
from engine.council.tags import TagFilter
from engine.events import CallChanged, CallWrote
from engine.funding.costs import most_a_call_costs
from engine.keys import SHORTEST_MASKABLE, Key
from engine.masking import mask_keys
from engine.plan import Route
from engine.providers.exchange import Failure, Reply, Request
from engine.providers.think_tags import after_unopened
from engine.snapshot import Call

KEY_CHARACTERS = string.ascii_letters + string.digits + "_-.+/="
LONGEST_KEY = 2000
RETRY_PATIENCE = 2
"""A model that was silent twice may simply be slow, so its second try gets longer."""
BILLED_FAILURES = ("mid_stream", "refusal", "empty", "silent")


def new_call(session: Session, job: Job, route: Route) -> Call:
    return Call(
        number=len(session.run.calls),
        seat=job.seat.name,
        purpose=job.purpose,
        round=job.round,
        attempt=job.attempt,
        via=route.via,
        provider=route.provider,
        model=route.model,
        key_id=route.key_id,
        specialty=job.seat.specialty,
        started_at=time.time(),
    )


def searches(session: Session, job: Job, route: Route) -> bool:
    is_wanted = bool(session.run.plan.options.web_search) and job.purpose == "draft"
    return is_wanted and route.provider == "openrouter" and not job.prompt.drafts


def upper_cost(session: Session, job: Job, route: Route, fitted: Fitted) -> Decimal:
    return most_a_call_costs(route, fitted.tokens, searches=searches(session, job, route))


class _Masker:
    """Masks keys in a stream, by holding back the word that is still being written."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = tuple(known)
        self._held = ""

    def feed(self, piece: str) -> str:
        text = self._held + piece
        ready = text if len(text) > LONGEST_KEY + len(piece) else text.rstrip(KEY_CHARACTERS)
        self._held = text[len(ready) :]
        return mask_keys(ready, self._known) if len(ready) >= SHORTEST_MASKABLE else ready

    def rest(self) -> str:
        held, self._held = self._held, ""
        return mask_keys(held, self._known)


class ModelCall:
    def __init__(
        self, session: Session, job: Job, route: Route, key: Key, fitted: Fitted, is_retry: bool
    ) -> None:
        self._session, self._job, self._route = session, job, route
        self._key, self._fitted, self._is_retry = key, fitted, is_retry
        self._call = new_call(session, job, route)
        self._call.charge = upper_cost(session, job, route, fitted)
        self._masker = _Masker(
            filter(None, (key.secret.get_secret_value(), *session.means.secrets))
        )
        self._listener = job.listen(route) if job.listen else None
        self._tags = TagFilter() if job.purpose in ("draft", "answer") else None
        self._has_started_over = False
        self._cutoff = Cutoff()
        self._watch = Watch(
            self._overdue_after, self._when_overdue, session.means.config.patience.straggler
        )

    async def make(self) -> Call:
        session, call = self._session, self._call
        session.watches[call.number] = self._watch
        session.publish(CallChanged(call))
        reply = Reply(failure=Failure(kind="silent"))
        try:
            async with self._cutoff:
                reply = await session.means.client.complete(self._key, self._request(), self._hear)
        except asyncio.CancelledError:
            self._close()
            self._cut_short()
            raise
        self._close()
        self._take(reply)
        return call

    def _request(self) -> Request:
        route = self._route
        return Request(
            model=route.model,
            messages=messages_of(self._fitted.prompt, route.sees_images is not False),
            max_tokens=self._fitted.max_tokens,
            effort=route.effort,
            host=route.host,
            web_search=searches(self._session, self._job, route),
            no_retention=self._session.run.plan.no_retention,
        )

    def _hear(self, piece: str) -> None:
        self._watch.heard()
        if text := self._masker.feed(piece):
            self._write(text)
        elif not piece and self._call.state == "waiting":
            self._session.feed.publish(CallWrote(self._call.number, ""))

    def _write(self, text: str) -> None:
        if self._tags:
            text = self._tags.feed(text)
        text = self._past_reasoning(text)
        self._session.feed.publish(CallWrote(self._call.number, text))
        if self._listener:
            self._listener(text)

    def _past_reasoning(self, text: str) -> str:
        """Takes back what was written, once it turns out to have been reasoning."""
        call, listen = self._call, self._job.listen
        if not self._has_started_over and (rest := after_unopened(call.text, text)) is not None:
            self._has_started_over, call.text, text = True, "", rest
            self._listener = listen(self._route) if listen else None
        return text.lstrip() if self._has_started_over and not call.text else text

    def _overdue_after(self) -> float:
        silences, has_written = self._session.means.silences, bool(self._call.text)
        return silences.overdue_after(self._route, self._fitted.tokens, has_written)

    def _when_overdue(self, silence: float) -> None:
        stakes, patience = self._job.stakes, self._session.means.config.patience
        has_had_its_time = not self._is_retry or silence >= patience.straggler * RETRY_PATIENCE
        is_hurried = has_had_its_time and stakes.should_hurry(self._route)
        if stakes.can_do_without() or is_hurried or silence >= patience.lone:
            self._cutoff.cut()

    def _close(self) -> None:
        if rest := self._masker.rest():
            self._write(rest)
        if self._tags:
            self._call.text += self._tags.rest()
            self._call.proposal = self._tags.proposal if self._job.may_propose else ""
        self._call.longest_silence = self._watch.close()
        self._call.ended_at = time.time()
        del self._session.watches[self._call.number]

    def _cut_short(self) -> None:
        call, halted = self._call, self._session.halted
        if halted in ("left", "lost"):
            call.state, call.failure = "failed", Failure(kind="interrupted")
        else:
            call.state = "stopped" if halted else "dropped"
        call.longest_silence = None
        self._price()
        self._session.publish(CallChanged(call))

    def _take(self, reply: Reply) -> None:
        call = self._call
        call.failure, call.usage, call.host = reply.failure, reply.usage, reply.host or ""
        call.sources, call.cut_off = tuple(reply.sources), reply.finish_reason == "length"
        if not reply.failure or reply.failure.kind == "silent":
            self._session.means.silences.add(call.provider, call.model, call.longest_silence or 0)
        else:
            call.longest_silence = None
        if reply.model and call.model.startswith("openrouter/"):
            call.model = reply.model  # a router's choice
        is_billed = not reply.failure or reply.failure.kind in BILLED_FAILURES
        if is_billed or call.text or reply.reasoned or reply.usage:
            self._price()
        else:
            call.cost = call.charge = Decimal(0)
        if self._job.finish:
            self._job.finish(call)
        call.state = "failed" if call.failure else "done"
        self._session.publish(CallChanged(call))

    def _price(self) -> None:
        """An unknown cost stays None, and goes on counting against caps at its upper bound."""
        call, price = self._call, self._route.price
        if call.usage and call.usage.cost is not None:
            call.cost = call.usage.cost
        elif price and price.is_free and not call.charge:
            call.cost = Decimal(0)
        elif price and call.usage:
            call.cost = price.of(call.usage.prompt_tokens, call.usage.output_tokens)
        if call.cost is not None:
            call.charge = call.cost


async def price_the_rest(session: Session) -> None:
    """Look up the prices that the plan lacked. It is slow, so it waits for the answer."""
    keys = {key.id: key for key in session.payer.keys}
    for call in session.run.calls:
        if call.cost is not None or not call.usage or call.key_id not in keys:
            continue
        if price := await session.means.catalog.price(keys[call.key_id], call.model):
            call.cost = call.charge = price.of(call.usage.prompt_tokens, call.usage.output_tokens)
            session.publish(CallChanged(call))
