import csv
import io
from datetime import date

import pytest
from PIL import Image, ImageColor

from engine.store.usage import Report, Totals
from engine.usage.chart import AMBER, BLUE, usage_chart
from engine.usage.figures import spend
from engine.usage.periods import period
from engine.usage.sheet import usage_csv

TODAY = date(2027, 3, 10)
KNOWN = Totals(questions=1, calls=3, micros=120_000)
UNKNOWN = Totals(questions=1, calls=3, unknown_costs=3)


def report_of(totals, name="m"):
    return Report(totals, {TODAY: totals}, {"u": totals}, {"": totals}, {name: totals})


def rows_of(content, **dialect):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig")), **dialect))


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r\n=1", "a;=1", "＝1"])
def test_no_cell_can_act_as_a_formula(name):
    content = usage_csv(report_of(KNOWN, name), {"u": name})
    for delimiter in ",;":
        cells = [cell.strip() for row in rows_of(content, delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(tuple("=+-@＝")) for cell in cells)
    assert len(rows_of(content)) == 5


def test_an_unknown_cost_never_reads_as_zero():
    assert spend(UNKNOWN) == "unknown"
    assert spend(KNOWN._replace(unknown_costs=1)) == "$0.12 + unknown"
    assert {row[3] for row in rows_of(usage_csv(report_of(UNKNOWN), {}))[1:]} == {"unknown"}


@pytest.mark.parametrize("name", ["today", "month", "quarter"])
@pytest.mark.parametrize(
    ("totals", "drawn"), [(KNOWN, {BLUE}), (UNKNOWN, {AMBER}), (Totals(), set())]
)
def test_the_chart_has_bars_for_spend_and_marks_for_unknown_costs(name, totals, drawn):
    image = Image.open(io.BytesIO(usage_chart(report_of(totals), period(name, TODAY))))
    colours = {colour for _, colour in image.getcolors(100_000)}
    assert {colour for colour in (BLUE, AMBER) if ImageColor.getrgb(colour) in colours} == drawn


def test_periods():
    assert period("last-month", TODAY).days == [date(2027, 2, day) for day in range(1, 29)]
    assert [len(period(name, TODAY).days) for name in ("month", "week", "quarter")] == [10, 7, 90]
