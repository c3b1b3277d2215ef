"""Runs to show, store and export, without running a council."""

import time
from decimal import Decimal

from engine.catalog.models import Price
from engine.people import Person, Place
from engine.plan import Estimate, Plan, PlannedSeat, Question, Route
from engine.providers.exchange import Usage
from engine.snapshot import Call, Claim, Evidence, Snapshot, Verdict
from engine.values import new_id

ASKER = Person(platform="slack", member="slack:T1:U1", name="Ada", workspace="slack:T1")
PLACE = Place(platform="slack", workspace="slack:T1", channel="C1")
KEY_ID = "0123456789ab"
QUESTION = "Should our job queue live in PostgreSQL or in Redis?"
ANSWER = (
    "**Use PostgreSQL.** A job and the data it belongs to then commit together.\n\n"
    "Move to Redis only when you pass a few thousand jobs a second."
)
MODELS = {
    "gemini": "google/gemini-3.1-flash-lite",
    "deepseek": "deepseek/deepseek-flash",
    "gptoss": "openai/gpt-oss-120b",
    "judge": "anthropic/claude-sonnet-5",
}
SPECIALTIES = {"gemini": "practice", "deepseek": "first principles", "gptoss": "risks"}
DRAFTS = {
    "gemini": "Keep it in PostgreSQL: one system to run, and jobs commit with your data.",
    "deepseek": "PostgreSQL is enough. SKIP LOCKED serves thousands of jobs a second.",
    "gptoss": "Choose Redis, because a busy queue bloats a PostgreSQL table.",
}


def sample_seat(name):
    route = Route(
        provider="openrouter",
        model=MODELS[name],
        key_id=KEY_ID,
        max_tokens=4096,
        price=Price(input=Decimal(1), output=Decimal(2)),
    )
    return PlannedSeat(
        name=name, source="manual", specialty=SPECIALTIES.get(name, ""), routes=(route,)
    )


def sample_call(number=1, seat="gemini", **changes):
    """A finished draft, or for the judge a finished answer."""
    started_at = changes.get("started_at", time.time())
    fields = {
        "purpose": "answer" if seat == "judge" else "draft",
        "provider": "openrouter",
        "model": MODELS.get(seat, "acme/small"),
        "key_id": KEY_ID,
        "specialty": SPECIALTIES.get(seat, ""),
        "state": "done",
        "text": DRAFTS.get(seat, ANSWER),
        "started_at": started_at,
        "first_word_at": started_at + 1,
        "ended_at": started_at + 4,
        "usage": Usage(prompt_tokens=200, completion_tokens=400, total_tokens=600),
        "cost": Decimal("0.001"),
        "charge": Decimal("0.001"),
    }
    return Call(number=number, seat=seat, **fields | changes)


def new_run(place=PLACE, asker=ASKER, text=QUESTION, **changes):
    """A queued run with an id and a trigger of its own, paid for by its asker."""
    run_id = changes.get("id", new_id())
    fields = {
        "id": run_id,
        "conversation": run_id,
        "created_at": time.time(),
        "question": Question(text=text, asker=asker, place=place, trigger=f"trigger-{run_id}"),
        "plan": Plan(
            payer=asker.member,
            payer_kind="operator" if asker.member == "operator" else "member",
            thinkers=tuple(map(sample_seat, DRAFTS)),
            judge=sample_seat("judge"),
            estimate=Estimate(low=Decimal("0.002"), high=Decimal("0.01"), calls=4),
        ),
    }
    return Snapshot(**fields | changes)


def sample_run(**changes):
    """An answered run that took 8 s and $0.004. It takes `new_run`'s arguments too."""
    start = changes.get("created_at", time.time() - 8)
    claim = Claim(
        text="PostgreSQL can carry the queue.",
        support=(
            Evidence(seat="gemini", quote="jobs commit with your data"),
            Evidence(seat="deepseek", quote="PostgreSQL is enough"),
        ),
        dispute=(Evidence(seat="gptoss", quote="a busy queue bloats a PostgreSQL table"),),
    )
    fields = {
        "created_at": start,
        "phase": "ended",
        "status": "answered",
        "answer": ANSWER,
        "first_word_at": start + 5,
        "ended_at": start + 8,
        "calls": [
            *(sample_call(n, seat, started_at=start) for n, seat in enumerate(DRAFTS, 1)),
            sample_call(4, "judge", started_at=start + 4),
        ],
        "verdict": Verdict(
            drafts=3,
            agreed=("gemini", "deepseek"),
            used=("gemini", "deepseek"),
            dissent="gptoss prefers Redis, to avoid table bloat.",
            claims=(claim,),
        ),
    }
    return new_run(**fields | changes)
