"""Remembers how a call went: cooldowns, rests and the state of its key."""

import time
from typing import Literal

from engine.council.session import Session
from engine.funding.routing import BRIEF_WAIT, FAULTS_OF_THE_QUESTION
from engine.funding.troubles import FREE_MODELS, WHOLE_KEY, Cooldown, Strikes
from engine.keys import Key
from engine.outbox import Notice
from engine.plan import Route
from engine.providers.advice import explain
from engine.providers.exchange import Failure
from engine.snapshot import Call

STRIKES_TO_REST = 3
BUSY_FREE_MODEL = 30
"""Seconds to leave a free model alone when its provider names no time."""


def remember(session: Session, route: Route, key: Key, call: Call) -> None:
    failure = call.failure
    if failure is None:
        _mark_key(session, key, "working")
        if strikes := session.payer.troubles.strikes_of(route):
            del session.payer.troubles.strikes[strikes.record_id]
            records = session.means.store.records
            session.later(records.delete(session.payer.account, Strikes, strikes.record_id))
    elif failure.kind in ("rate_limit", "too_many_at_once") and not failure.hopeless:
        _cool(session, route, failure)
    elif failure.kind not in (*FAULTS_OF_THE_QUESTION, "no_images"):
        if failure.kind == "bad_key":
            _mark_key(session, key, "rejected")
        elif failure.retry_after:
            _cool(session, route, failure)
        session.later(_strike(session, route, key, call, failure))


def _mark_key(session: Session, key: Key, state: Literal["working", "rejected"]) -> None:
    def edit(stored: Key | None) -> Key | None:
        is_same = stored and stored.secret == key.secret
        return stored.model_copy(update={"state": state}) if stored and is_same else stored

    if key.state != state and not key.from_environment:
        session.later(session.means.store.records.change(session.payer.account, Key, key.id, edit))


def _cool(session: Session, route: Route, failure: Failure) -> None:
    seconds = failure.retry_after or (BUSY_FREE_MODEL if route.is_free else 0)
    subject = {"model": route.model, "free_models": FREE_MODELS, "key": WHOLE_KEY}[failure.scope]
    cooldown = Cooldown(
        key_id=route.key_id, subject=subject, until=time.time() + seconds, failure=failure
    )
    session.payer.troubles.cooldowns[cooldown.record_id] = cooldown
    if seconds > BRIEF_WAIT:
        session.later(session.means.store.records.put(session.payer.account, cooldown))


async def _strike(session: Session, route: Route, key: Key, call: Call, failure: Failure) -> None:
    now, rest = time.time(), session.means.config.patience.rest

    def edit(old: Strikes | None) -> Strikes:
        # One outage fails many calls at once, and a retry belongs to its first try.
        if old and old.last_at >= session.run.created_at:
            return old
        count = old.count + 1 if old else 1
        return Strikes(
            key_id=route.key_id,
            model=route.model,
            count=count,
            last_at=now,
            failure=failure,
            rests_until=now + rest if count >= STRIKES_TO_REST else 0,
        )

    account, record_id = session.payer.account, f"{route.key_id}/{route.model}"
    strikes = await session.means.store.records.change(account, Strikes, record_id, edit)
    if not strikes or strikes.last_at != now:
        return
    catalog = session.means.catalog
    if failure.kind == "model_not_found" and not catalog.is_retired(key, route.model):
        # The seats screen offers a replacement once the list shows that the model is gone.
        await catalog.models(key, refresh=True)
    if strikes.count == STRIKES_TO_REST:
        text = (
            f"The {call.seat} seat's model {route.model} has failed in {STRIKES_TO_REST} questions "
            "in a row. Council is resting it, and will try it again now and then. "
            + explain(failure, route.provider, route.model)
        )
        workspace = session.run.question.place.workspace
        await session.means.outbox.put(Notice(to=account, workspace=workspace, text=text))
