"""What the exports, the provenance and the history say about a run, worded once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from engine.markdown import WEB_ADDRESS
from engine.plan import Attachment
from engine.providers.advice import brief, explain
from engine.providers.exchange import Source
from engine.providers.table import PROVIDERS
from engine.snapshot import Call, Claim, Snapshot
from engine.wording import UNKNOWN, call_label, clock, money, payer_of, seconds

if TYPE_CHECKING:
    from engine.store.search import Found, Results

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


class Entry(NamedTuple):
    text: str
    details: Sequence[str] = ()


def findings(run: Snapshot) -> list[tuple[str, list[Entry]]]:
    """The provenance apart from sources and calls, by section."""
    proposals = [call for call in run.calls if call.proposal and call.attempt is None]
    sections = {
        "Claims": [*map(_claim, run.verdict.claims if run.verdict else ())],
        "Recalled from earlier answers": [Entry(earlier.title) for earlier in run.recalled],
        "Proposed for the solution path": [Entry(f"{c.seat}: {c.proposal}") for c in proposals],
    }
    return [(title, entries) for title, entries in sections.items() if entries]


def _claim(claim: Claim) -> Entry:
    stances = (("supports", claim.support), ("disputes", claim.dispute))
    return Entry(
        claim.text,
        [
            f"{item.seat} {stance}" + (f": “{item.quote}”" if item.quote else " (no quote found)")
            for stance, items in stances
            for item in items
        ],
    )


def web_sources(run: Snapshot) -> list[Source]:
    return [source for source in run.sources if WEB_ADDRESS.match(source.url)]


def is_thinking(call: Call) -> bool:
    """A draft, a critique with its revision, or a Supercharge attempt."""
    return call.purpose in ("draft", "critique") or call.attempt is not None


def writings(run: Snapshot) -> list[Call]:
    return [call for call in run.calls if is_thinking(call) and call.text.strip()]


def when_and_how(found: "Found") -> str:
    status = "" if found.status == "answered" else found.status or "running"
    return " · ".join(filter(None, (clock(found.created_at), status, ", ".join(found.digest.tags))))


def nothing_found(results: "Results", *, is_search: bool) -> str:
    if results.stopped_short:
        return "Nothing so far. There are older questions to search."
    return "No question of yours matches." if is_search else "You have no stored questions."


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
    # A finished reply from the judge or the staff is shown as what was read out of it.
    work = (call for call in run.calls if is_thinking(call) or call.state != "done")
    return [
        call
        for call in work
        if call.critique or (call.text and call.number not in final and call.text != run.answer)
    ]


def file_names(attachments: tuple[Attachment, ...]) -> str:
    return ", ".join(attachment.name for attachment in attachments)


def call_row(run: Snapshot, call: Call) -> tuple[str, ...]:
    usage, provider = call.usage, PROVIDERS[call.provider].name
    return (
        call_label(call),
        str(call.round if call.purpose == "critique" else 0),
        call.model,
        f"{call.host} via {provider}" if call.host else provider,
        UNKNOWN if call.ended_at is None else seconds(call.ended_at - call.started_at),
        f"{usage.prompt_tokens:,} / {usage.output_tokens:,}" if usage else UNKNOWN,
        money(call.cost),
        "the earlier run" if call.inherited else payer_of(run),
        _result(call),
    )


def calls_heading(run: Snapshot) -> str:
    return f"Calls, on {payer_of(run)}"


def call_lines(run: Snapshot, call: Call) -> tuple[str, str]:
    """`call_row`, where there is no room for a table. The label names the round."""
    label, _, model, host, took, tokens, cost, payer, result = call_row(run, call)
    figures = (
        f"time {took}" if took == UNKNOWN else took,
        f"tokens {tokens}" if tokens == UNKNOWN else f"{tokens.replace(' / ', ' in, ')} out",
        f"cost {cost}" if cost == UNKNOWN else cost,
        f"paid for by {payer}" if call.inherited else "",
        "" if result == "done" else result,
    )
    return f"{label}: {model} at {host}", " · ".join(filter(None, figures))


def _result(call: Call) -> str:
    if call.failure:
        return brief(call.failure) if call.sent else f"not sent: {brief(call.failure)}"
    return "cut off" if call.cut_off else call.state
