"""What the status message shows while a run is under way."""

import math
import time

from adapters.chat.markdown import literal, split
from adapters.chat.outbound import Dialect
from adapters.chat.ui import Block, Button, Buttons, Prepared, Screen, Small, Text, action
from engine import wording
from engine.markdown import closed
from engine.providers.advice import brief
from engine.snapshot import Call, Snapshot

LONGEST_PREVIEW = 1500
WAIT_STEP = 10
SEAT_STATES = {
    "waiting": "○ {} waiting",
    "thinking": "◔ {} thinking",
    "writing": "◑ {} writing",
    "done": "✓ {} done",
    "failed": "✗ {} failed",
    "stopped": "– {} stopped",
    "dropped": "– {} left out",
}


def preview_of(draft: Call, dialect: Dialect) -> str:
    """The draft's start, prepared. It stops changing once it is full, which saves edits."""
    text = draft.text
    if len(text) > LONGEST_PREVIEW:
        text = text[:LONGEST_PREVIEW].rpartition(" ")[0] or text[:LONGEST_PREVIEW]
        text += " …"
    prepared = dialect.prepare(closed(text)).strip()
    return prepared if dialect.fits(prepared) else split(text, dialect)[0]


def stop_button(run: Snapshot) -> Button:
    return Button("Stop", action("stop", run.id), "danger")


def status_screen(run: Snapshot, draft_seat: str = "", preview: str = "") -> Screen:
    seats = (_seat(run, seat.name) for seat in (*run.plan.thinkers, run.plan.judge))
    blocks: list[Block] = [Text(_headline(run)), Small("  ·  ".join(seats))]
    if details := _details(run):
        blocks.append(Small(literal(details)))
    buttons = [stop_button(run)]
    if run.can_answer_now:
        buttons.append(Button("Answer now", action("answer_now", run.id)))
    # Above the preview, so that they do not move away from the pointer as it grows.
    blocks.append(Buttons(buttons))
    if preview:
        blocks.append(Small(f"**Draft** by {literal(draft_seat)}, not the council's answer:"))
        blocks.append(Prepared(preview))
    return Screen(blocks)


def _headline(run: Snapshot) -> str:
    if run.phase == "critiquing":
        headline = (
            f"**Critique round {run.round} of {max(run.plan.options.rounds or 0, run.round)}**"
        )
    elif run.phase == "judging":
        headline = "**The judge is answering**" if run.answer else "**The judge is reading**"
    else:
        headline = "**The council is drafting**" if run.phase == "drafting" else "**Queued**"
    if run.waiting:
        headline += f"\n\n{literal(run.waiting)}"
        if run.waiting_until:
            # Coarse, so that the passing of time alone costs few edits.
            steps = max(1, math.ceil((run.waiting_until - time.time()) / WAIT_STEP))
            headline += f" (up to {wording.seconds(steps * WAIT_STEP)})"
    return headline


def _seat(run: Snapshot, seat: str) -> str:
    call = run.latest_call(seat)
    shown = SEAT_STATES[call.state if call else "waiting"].format(literal(seat))
    if call and call.state == "failed" and call.failure:
        shown += f" ({literal(brief(call.failure))})"
    return shown


def _details(run: Snapshot) -> str:
    details = list(run.question.notes)
    if (rounds := run.plan.options.rounds) and run.phase != "judging":
        cost = wording.cost_range(run.plan.rounds_estimate)
        details.append(f"Extra cost of {wording.count(rounds, 'critique round')}: {cost}")
    return " ".join(details)[:LONGEST_PREVIEW]
