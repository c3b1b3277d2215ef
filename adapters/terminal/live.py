"""A run as it happens: the seats, a draft to read meanwhile, then the answer."""

import sys

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.segment import SegmentLines
from rich.table import Column, Table

from adapters.terminal.output import console, plain, remark
from adapters.terminal.prose import Prose, finished_length, print_prose
from adapters.terminal.report import closing_lines
from engine import wording
from engine.events import Feed
from engine.plan import PlannedSeat
from engine.snapshot import Call, Snapshot

FRAME = 0.08
PREVIEW_LINES = 8
LONGEST_RENDERED_TAIL = 4000
MARKS = {
    "waiting": ("○", "dim"),
    "thinking": ("◐", "yellow"),
    "writing": ("●", "cyan"),
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
    "stopped": ("■", "dim"),
    "dropped": ("–", "dim"),
}


async def follow(feed: Feed) -> None:
    """Show the run until it ends."""
    if sys.stdout.isatty():
        await _watch(feed)
    else:
        if (plan := feed.snapshot.plan).options.rounds:
            remark(f"Critique rounds add {wording.calls_and_cost(plan.rounds_estimate)}.")
        # A pipe cannot take text back, and a stand-in judge may start over: so wait for all of it.
        run = await feed.until(lambda run: run.has_ended or bool(run.outcome))
        if run.warning:
            remark(run.warning, "yellow")
        if run.answer:
            print_prose(run.answer)
            sys.stdout.flush()
    run = await feed.ended()
    for line, style in closing_lines(run):
        remark(line, style)
    if not run.answer and any(draft.text for draft in run.drafts):
        remark(f"What the thinkers wrote is kept: council show {run.id}")


async def _watch(feed: Feed) -> None:
    view = View(console())
    with Live(console=view.console, auto_refresh=False, transient=True) as live:
        while not feed.snapshot.has_ended:
            version = feed.version
            live.update(view.frame(feed.snapshot), refresh=True)
            await feed.changed(version, FRAME)
        live.update("")
    view.finish(feed.snapshot)


class View:
    """Prints the answer's finished blocks for good, so that a frame holds only what can change."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._attempt = 0
        self._warning = ""
        self._printed = 0

    def frame(self, run: Snapshot) -> RenderableType:
        self._begin_answer(run)
        if not run.answer:
            return self._status(run)
        self._print(run, finished_length(run.answer[self._printed :]))
        tail = run.answer[self._printed :]
        is_short = len(tail) <= LONGEST_RENDERED_TAIL
        shown = Prose(tail) if is_short else plain(tail[-LONGEST_RENDERED_TAIL:])
        return self._last_lines(shown, self.console.height - 2)

    def finish(self, run: Snapshot) -> None:
        self._begin_answer(run)
        self._print(run, len(run.answer) - self._printed)
        if not run.answer and (draft := run.first_draft):
            self.console.print(_draft_heading(draft), Prose(draft.text), "")

    def _begin_answer(self, run: Snapshot) -> None:
        if run.answer_attempt != self._attempt:
            if self._printed:
                self.console.rule("That answer broke off. Disregard it.", style="yellow")
            self._attempt, self._printed = run.answer_attempt, 0
        if run.warning and run.warning != self._warning:
            self._warning = run.warning
            self.console.print(plain(f"{run.warning}\n", "yellow"))

    def _print(self, run: Snapshot, length: int) -> None:
        if text := run.answer[self._printed : self._printed + length]:
            self.console.print(Prose(text), "")
            self._printed += length

    def _status(self, run: Snapshot) -> RenderableType:
        seats = Table.grid(*(Column(no_wrap=True) for _ in range(3)), padding=(0, 2))
        for seat in (*run.plan.thinkers, run.plan.judge):
            seats.add_row(*_seat_cells(run, seat))
        parts: list[RenderableType] = [plain(_headline(run), "bold"), seats]
        if draft := run.first_draft:
            text = plain(draft.text[-PREVIEW_LINES * self.console.width :].strip(), "dim")
            parts += ["", _draft_heading(draft), self._last_lines(text, PREVIEW_LINES)]
        return Group(*parts)

    def _last_lines(self, renderable: RenderableType, count: int) -> RenderableType:
        lines = self.console.render_lines(renderable, pad=False)
        return SegmentLines(lines[-max(count, 1) :], new_lines=True)


def _headline(run: Snapshot) -> str:
    if run.waiting:
        until = f" Until {wording.clock(run.waiting_until)}." if run.waiting_until else ""
        return f"{run.waiting}{until}"
    if run.phase == "critiquing":
        headline = f"Critique round {run.round} of {run.plan.options.rounds}"
    else:
        headline = run.phase.capitalize()
    if run.plan.options.rounds:
        headline += f" · rounds add {wording.cost_range(run.plan.rounds_estimate)}"
    return f"{headline} · default council" if run.plan.is_default_council else headline


def _seat_cells(run: Snapshot, seat: PlannedSeat) -> list[RenderableType]:
    call = run.latest_call(seat.name)
    state = call.state if call else "waiting"
    mark, style = MARKS[state]
    model = call.model if call else seat.routes[0].model
    return [plain(f"{mark} {seat.name}", style), plain(f"{state:8}", style), plain(model, "dim")]


def _draft_heading(draft: Call) -> RenderableType:
    return plain(f"Draft from {draft.seat}, not the answer:", "italic")
