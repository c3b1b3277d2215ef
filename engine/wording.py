"""Figures and facts about a run, as plain text that reads the same in every interface."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from engine.plan import Estimate
from engine.snapshot import Call, Snapshot

UNKNOWN = "unknown"
PAYERS = {"workspace": "the workspace's key", "operator": "the operator's key"}
PURPOSES = {"path": "solution path"}
# Control codes, marks that reorder text, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot drive a terminal and always encodes."""
    return UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def money(dollars: Decimal | None) -> str:
    """Cents, or two significant digits where cents would hide the amount."""
    if dollars is None:
        return UNKNOWN
    if not dollars:
        return "$0"
    whole, _, fraction = f"{dollars:,.{max(2, 1 - dollars.adjusted())}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def seconds(duration: float) -> str:
    if duration < 9.95:
        return f"{max(duration, 0):.1f} s"
    minutes, rest = divmod(round(duration), 60)
    hours, minutes = divmod(minutes, 60)
    units = ((hours, "h"), (minutes, "min"), (0 if hours else rest, "s"))
    return " ".join(f"{amount} {unit}" for amount, unit in units if amount)


def clock(timestamp: float) -> str:
    moment = datetime.fromtimestamp(timestamp, UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


def cost_range(estimate: Estimate) -> str:
    if not estimate.high:
        return "free" if estimate.complete else UNKNOWN
    low, high = money(estimate.low), money(estimate.high)
    span = f"about {high}" if low == high else f"{low}–{high}"
    return span if estimate.complete else f"{span} + {UNKNOWN}"


def calls_and_cost(estimate: Estimate) -> str:
    return f"{count(estimate.calls, 'call')}, cost {cost_range(estimate)}"


def cost_of(run: Snapshot) -> str:
    if run.cost is None and run.known_cost:
        return f"{money(run.known_cost)} + {UNKNOWN}"
    return money(run.cost)


def payer_of(run: Snapshot) -> str:
    if run.plan.payer_kind != "member":
        return PAYERS[run.plan.payer_kind]
    return f"{' '.join(run.question.asker.name.split()) or 'the asker'}'s key"


def receipt(run: Snapshot) -> str:
    plan = run.plan
    parts = [
        "" if run.ended_at is None else seconds(run.ended_at - run.created_at),
        f"cost {UNKNOWN}" if (cost := cost_of(run)) == UNKNOWN else cost,
        payer_of(run),
        "default council"
        if plan.is_default_council
        else plan.council and f"{plan.council} council",
        "creative" if plan.options.creative else "",
        *dict.fromkeys(run.detours),
    ]
    return " · ".join(" ".join(part.split()) for part in parts if part)


def agreement(run: Snapshot) -> str:
    """How many drafts agreed and where they differed, or "" when the judge did not say."""
    verdict = run.verdict
    if verdict is None or verdict.drafts < 2:
        return ""
    agreed = len(set(verdict.agreed))
    # An empty list may only mean that the judge left the line out.
    tally = f"{agreed} of {verdict.drafts} thinkers agreed." if agreed else ""
    dissent = " ".join(verdict.dissent.split())
    return f"{tally} {dissent and 'Disagreement: ' + dissent}".strip()


def call_label(call: Call) -> str:
    """Such as "gemini draft" or "thinker1 critique, round 2, attempt 3 (fallback)"."""
    label = f"{call.seat} {PURPOSES.get(call.purpose, call.purpose)}"
    if call.purpose == "critique":
        label += f", round {call.round}"
    elif call.purpose == "path" and call.round:
        label += f", review {call.round}"
    if call.attempt:
        label += f", attempt {call.attempt}"
    return label if call.via == "own" else f"{label} ({call.via})"
