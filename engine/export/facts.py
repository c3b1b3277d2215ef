"""What the formats say about a run, worded once."""

from engine.plan import Attachment
from engine.providers.advice import brief, explain
from engine.snapshot import Call, Snapshot
from engine.wording import UNKNOWN, call_label, money, payer_of, seconds

CALL_COLUMNS = (
    "Call",
    "Round",
    "Model",
    "Host",
    "Time",
    "Tokens in / out",
    "Cost",
    "Payer",
    "Result",
)
UNFINISHED = {
    "stopped": "It was stopped before it finished.",
    "dropped": "The council went on without it.",
}


def notes_of(run: Snapshot) -> list[str]:
    return list(dict.fromkeys((*run.question.notes, *run.notes)))


def problem_of(call: Call) -> str:
    """Why the call's text is missing or incomplete, or ""."""
    if call.failure:
        return explain(call.failure, call.provider, call.model)
    if call.state != "done":
        return UNFINISHED.get(call.state, "It has not finished.")
    return "It was cut off at the model's output limit." if call.cut_off else ""


def byline(call: Call) -> str:
    return " · ".join(filter(None, (call.model, call.specialty)))


def earlier_work(run: Snapshot) -> list[Call]:
    """Every call with words of its own that are not shown as a final draft or as the answer."""
    final = {call.number for call in run.drafts}
    return [
        call
        for call in run.calls
        if call.critique or (call.text and call.number not in final and call.text != run.answer)
    ]


def file_names(attachments: tuple[Attachment, ...]) -> str:
    return ", ".join(attachment.name for attachment in attachments)


def call_row(run: Snapshot, call: Call) -> tuple[str, ...]:
    usage = call.usage
    return (
        call_label(call),
        str(call.round),
        call.model,
        f"{call.host} via {call.provider}" if call.host else call.provider,
        UNKNOWN if call.ended_at is None else seconds(call.ended_at - call.started_at),
        f"{usage.prompt_tokens:,} / {usage.output_tokens:,}" if usage else UNKNOWN,
        money(call.cost),
        "the earlier run" if call.inherited else payer_of(run),
        _result(call),
    )


def _result(call: Call) -> str:
    if call.failure:
        return brief(call.failure) if call.sent else f"not sent: {brief(call.failure)}"
    return "cut off" if call.cut_off else call.state
