"""A stored run in full: answer, drafts and provenance."""

from collections.abc import Iterator

from adapters.terminal.output import print_table, say
from adapters.terminal.prose import print_prose
from engine import wording
from engine.snapshot import Call, Snapshot


def closing_lines(run: Snapshot) -> Iterator[tuple[str, str]]:
    """What stands under an answer, each line with its style."""
    if agreement := wording.agreement(run):
        yield agreement, ""
    for note in run.notes:
        yield note, "yellow"
    yield f"{wording.receipt(run)} · run {run.id}", "dim"


def print_run(run: Snapshot) -> None:
    say("Question", "bold underline")
    say(run.question.text)
    for attachment in run.question.attachments:
        say(f"Attached: {attachment.name}", "dim")

    _heading(f"Answer ({run.status or run.phase})")
    if run.warning:
        say(run.warning, "yellow")
    print_prose(run.answer or "There is none.")
    say()
    for line, style in closing_lines(run):
        say(line, style)

    for call in run.calls:
        if call.purpose in ("draft", "critique") or call.attempt is not None:
            _print_call(call)
    _print_trail(run)
    _heading("Calls")
    print_table(
        ("Call", "Model", "Host", "State", "Time", "Tokens", "Cost"), map(_call_row, run.calls)
    )
    say(f"Paid with {wording.payer_of(run)}.", "dim")


def _heading(text: str) -> None:
    say()
    say(text, "bold underline")


def _print_call(call: Call) -> None:
    _heading(wording.call_label(call))
    say(" · ".join(filter(None, (call.provider, call.model, call.specialty, call.state))), "dim")
    if call.critique:
        print_prose(call.critique)
        say("Revised draft:", "italic")
    if call.text:
        print_prose(call.text)
    if call.cut_off:
        say("It was cut off at its output limit.", "yellow")
    if call.failure:
        from engine.providers.advice import explain

        say(explain(call.failure, call.provider, call.model), "red")


def _print_trail(run: Snapshot) -> None:
    if run.verdict and run.verdict.claims:
        _heading("Claims")
        for claim in run.verdict.claims:
            say(claim.text)
            for verb, evidence in (("supports", claim.support), ("disputes", claim.dispute)):
                for item in evidence:
                    say(f"  {item.seat} {verb}{f': “{item.quote}”' if item.quote else ''}", "dim")
    if run.recalled:
        _heading("Recalled")
        for earlier in run.recalled:
            say(f"{earlier.title} (run {earlier.run_id})")
    if run.sources:
        _heading("Sources")
        for source in run.sources:
            say(f"{source.title} {source.url}".strip())


def _call_row(call: Call) -> tuple[str, ...]:
    usage = call.usage
    return (
        wording.call_label(call),
        f"{call.provider} {call.model}",
        call.host,
        call.state if call.sent else "not sent",
        wording.seconds(call.ended_at - call.started_at) if call.ended_at else "",
        f"{usage.prompt_tokens} in, {usage.output_tokens} out" if usage else "unknown",
        "paid earlier" if call.inherited else wording.money(call.cost),
    )
