"""A stored run in full: answer, drafts and provenance."""

from collections.abc import Iterator

from adapters.terminal.output import say
from adapters.terminal.prose import print_prose
from engine import wording
from engine.export import facts
from engine.snapshot import Call, Snapshot


def closing_lines(run: Snapshot) -> Iterator[tuple[str, str]]:
    """What stands under an answer, each line with its style."""
    if agreement := wording.agreement(run):
        yield agreement, ""
    for source in facts.web_sources(run):
        yield f"Source: {source.title} {source.url}", "dim"
    for note in run.notes:
        yield note, "yellow"
    if run.path_has_failed:
        yield f"To try again: council path {run.id} --retry", "yellow"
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
        if facts.is_thinking(call):
            _print_call(call)
    for title, entries in facts.findings(run):
        _heading(title)
        for entry in entries:
            say(entry.text)
            for detail in entry.details:
                say(f"  {detail}", "dim", indent=4)
    _heading(facts.calls_heading(run))
    for call in run.calls:
        who, figures = facts.call_lines(run, call)
        say(who)
        say(f"  {figures}", "dim", indent=2)


def _heading(text: str) -> None:
    say()
    say(text, "bold underline")


def _print_call(call: Call) -> None:
    _heading(wording.call_label(call))
    say(facts.byline(call), "dim")
    if call.critique:
        print_prose(call.critique)
        say("Revised draft:", "italic")
    if call.text:
        print_prose(call.text)
    if problem := facts.problem_of(call):
        say(problem, "red" if call.failure else "yellow")
