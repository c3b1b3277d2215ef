"""A report's rows, and their figures as plain text."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from engine.wording import UNKNOWN, count, money, seconds

if TYPE_CHECKING:
    from engine.store.usage import Report, Totals

Facet = Literal["day", "member", "channel", "model"]
FACETS: tuple[Facet, ...] = ("day", "member", "channel", "model")


def rows_by(report: "Report", facet: Facet) -> dict[str, "Totals"]:
    """The latest day first; anything else dearest first."""
    if facet == "day":
        return {day.isoformat(): totals for day, totals in reversed(report.by_day.items())}
    return {"member": report.by_member, "channel": report.by_channel, "model": report.by_model}[
        facet
    ]


def row_name(id_: str, names: Mapping[str, str]) -> str:
    return names.get(id_, id_) if id_ else "direct messages"


def spend(totals: "Totals") -> str:
    if not totals.unknown_costs:
        return money(totals.cost)
    return f"{money(totals.cost)} + {UNKNOWN}" if totals.cost else UNKNOWN


def tokens(totals: "Totals") -> str:
    if totals.unknown_costs and not (totals.input_tokens or totals.output_tokens):
        return UNKNOWN
    return f"{totals.input_tokens:,} in, {totals.output_tokens:,} out"


def latency(totals: "Totals") -> str:
    return "" if totals.latency is None else seconds(totals.latency)


def failures(totals: "Totals") -> str:
    return f"{totals.failures:,} of {count(totals.calls, 'call')}" if totals.failures else ""


def draft_use(totals: "Totals") -> str:
    return f"{totals.drafts_used:,} of {totals.drafts:,}" if totals.drafts else ""


def thumbs(totals: "Totals") -> str:
    return f"{totals.up:,} up, {totals.down:,} down" if totals.up or totals.down else ""


def in_a_line(totals: "Totals", *, is_model: bool = False) -> str:
    """Leaves out what there is none of."""
    figures = (
        ("cost {}" if spend(totals) == UNKNOWN else "{}", spend(totals)),
        ("{}", count(totals.questions, "question")),
        ("tokens {}", tokens(totals)),
        ("{} a call" if is_model else "{} to the first word", latency(totals)),
        ("{} failed", failures(totals)),
        ("{} drafts used", draft_use(totals)),
        ("rated {}", thumbs(totals)),
    )
    return " · ".join(form.format(figure) for form, figure in figures if figure)


def unknown_note(totals: "Totals") -> str:
    if not totals.unknown_costs:
        return ""
    return (
        f"The cost of {count(totals.unknown_costs, 'call')} is unknown: the call was cut short, or "
        "its model has no known price. Where the price is known, caps count the most it could cost."
    )
