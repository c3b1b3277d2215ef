"""Turns a snapshot into table rows, and back."""

from collections.abc import Iterable
from typing import Any

from engine.conversation import digest_of, exchange_of
from engine.people import Place
from engine.plan import Plan, Question
from engine.snapshot import Call, Progress, Recalled, Snapshot
from engine.store.database import AnyRow
from engine.store.schema import to_micros
from engine.store.vault import Vault
from engine.values import Frozen

Values = dict[str, Any]
COUNTED_BY_THE_PARENT: Values = {
    "longest_silence": None,
    "input_tokens": 0,
    "output_tokens": 0,
    "cost": 0,
    "charge": 0,
}


class _Request(Frozen):
    question: Question
    plan: Plan


def place_values(place: Place) -> Values:
    return {"channel": place.channel, "audience": place.audience, "spot": place.spot}


def new_run_values(run: Snapshot) -> Values:
    question = run.question
    return {
        **place_values(question.place),
        **state_values(run),
        "id": run.id,
        "trigger": question.trigger,
        "parent_id": question.parent_id,
        "copied_from": None if question.relation == "follow up" else question.parent_id,
        "conversation": run.conversation,
        "platform": question.place.platform,
        "workspace": question.place.workspace,
        "message_id": question.message_id,
        "member": question.asker.member,
        "payer": run.plan.payer,
        "created_at": run.created_at,
        "revision": 0,
        "crashes": 0,
        "stop_requested": False,
        "answer_now": False,
        "erase_requested": False,
        "delivered": not run.is_question,
    }


def state_values(run: Snapshot) -> Values:
    return {
        "phase": run.phase,
        "status": run.status,
        "first_word_at": run.first_word_at,
        "ended_at": run.ended_at,
    }


def new_text_values(vault: Vault, run: Snapshot) -> Values:
    request = vault.seal(run, "request", run.id, only={"question", "plan"})
    return {**text_values(vault, run), "run_id": run.id, "request": request}


def text_values(vault: Vault, run: Snapshot) -> Values:
    if run.recalled:  # a title is another run's text, and must go when that run is erased
        untitled = tuple(Recalled(run_id=other.run_id, title="") for other in run.recalled)
        run = run.model_copy(update={"recalled": untitled})
    return {
        "progress": vault.seal(run, "progress", run.id, only=set(Progress.model_fields)),
        "digest": vault.seal(digest_of(run), "digest", run.id),
        "exchange": vault.seal(exchange_of(run), "exchange", run.id) if run.has_ended else None,
    }


def call_values(vault: Vault, run_id: str, call: Call) -> Values:
    values = {
        "run_id": run_id,
        "number": call.number,
        "seat": call.seat,
        "purpose": call.purpose,
        "provider": call.provider,
        "model": call.model,
        "state": call.state,
        "started_at": call.started_at,
        "ended_at": call.ended_at,
        "longest_silence": call.longest_silence,
        "input_tokens": call.usage and call.usage.prompt_tokens,
        "output_tokens": call.usage and call.usage.output_tokens,
        "cost": None if call.cost is None else to_micros(call.cost),
        "charge": to_micros(call.charge),
        "body": vault.seal(call, "call", run_id, call.number),
    }
    return values | COUNTED_BY_THE_PARENT if call.inherited else values


def snapshot_from(vault: Vault, run: AnyRow, calls: Iterable[AnyRow]) -> Snapshot:
    request = vault.open(_Request, run.request, "request", run.id)
    return Snapshot(
        **dict(vault.open(Progress, run.progress, "progress", run.id)),
        id=run.id,
        conversation=run.conversation,
        created_at=run.created_at,
        question=request.question,
        plan=request.plan,
        calls=[vault.open(Call, row.body, "call", run.id, row.number) for row in calls],
    )
