"""A run for scripts to read."""

import json
from decimal import Decimal
from typing import Any

from engine.export.facts import notes_of, problem_of
from engine.snapshot import Call, Snapshot
from engine.wording import UNPRINTABLE


def summary(run: Snapshot) -> dict[str, Any]:
    """What `council ask --json` prints. Scripts depend on these names."""
    return {
        "run_id": run.id,
        "status": run.status,
        "answer": run.answer,
        "notes": [note for note in (run.warning, *notes_of(run)) if note],
        "cost_usd": _dollars(run.cost),
        "drafts": [
            call.model_dump(include={"seat", "provider", "model", "text"}) | {"error": _error(call)}
            for call in run.drafts
        ],
    }


def as_json(run: Snapshot) -> str:
    """The summary and the whole trail. Of attached files it holds only the names."""
    whole = summary(run) | {
        "question": run.question.text,
        "asker": run.question.asker.name,
        "attachments": [attachment.name for attachment in run.question.attachments],
        "parent_id": run.question.parent_id,
        "payer": run.plan.payer_kind,
        "options": run.plan.options.model_dump(mode="json", exclude_none=True),
        **run.model_dump(
            mode="json",
            include={"title", "tags", "created_at", "ended_at", "detours", "verdict", "recalled"},
        ),
        "calls": [
            call.model_dump(exclude={"key_id", "charge", "cost", "failure", "usage"})
            | {
                "usage": call.usage and call.usage.model_dump(exclude={"cost"}),
                "cost_usd": _dollars(call.cost),
                "error": _error(call),
            }
            for call in run.calls
        ],
    }
    text = json.dumps(whole, indent=2, ensure_ascii=False)
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def _dollars(cost: Decimal | None) -> float | None:
    return None if cost is None else float(cost)


def _error(call: Call) -> dict[str, str] | None:
    if call.state == "done":
        return None
    return {"kind": call.failure.kind if call.failure else call.state, "message": problem_of(call)}
