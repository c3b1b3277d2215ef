"""A report as CSV: one row for each day, member, channel and model."""

import csv
import io
import re
from collections.abc import Mapping

from engine.store.usage import Report, Totals
from engine.usage.figures import FACETS, row_name, rows_by
from engine.wording import UNKNOWN, printable

COUNTS = (
    *("questions", "unanswered", "calls", "failures", "input_tokens", "output_tokens"),
    *("drafts", "drafts_used", "up", "down"),
)
HEADINGS = ("by", "id", "name", "known_cost_usd", "calls_of_unknown_cost", "seconds", *COUNTS)
# Where a semicolon is the list separator, spreadsheets start a cell after each one.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-+=@－＋＝＠])')


def usage_csv(report: Report, names: Mapping[str, str]) -> bytes:
    """With a byte order mark, without which Excel misreads names."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(HEADINGS)
    for facet in FACETS:
        for id_, totals in rows_by(report, facet).items():
            writer.writerow((facet, _inert(id_), _inert(row_name(id_, names)), *_figures(totals)))
    return text.getvalue().encode("utf-8-sig")


def _figures(totals: Totals) -> list[object]:
    cost = UNKNOWN if totals.unknown_costs and not totals.cost else f"{totals.cost:f}"
    seconds = "" if totals.latency is None else f"{totals.latency:.2f}"
    return [cost, totals.unknown_costs, seconds, *(getattr(totals, name) for name in COUNTS)]


def _inert(text: str) -> str:
    return _FORMULA.sub(r"\1'", " ".join(printable(text).split()))
