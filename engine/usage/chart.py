"""Spend and questions by day, as a PNG."""

import io
import math
from collections.abc import Callable, Sequence
from decimal import Decimal

from PIL import Image, ImageDraw, ImageFont

from engine.store.usage import Report, Totals
from engine.usage.figures import spend
from engine.usage.periods import Period
from engine.wording import money

WIDTH, HEIGHT, LEFT, RIGHT = 1200, 700, 140, 1150
SPEND_ROWS, QUESTION_ROWS = (100, 380), (490, 630)
INK, QUIET, GRID, BLUE, GREY, AMBER = (
    "#1d2330",
    "#5d6675",
    "#e3e6eb",
    "#2f6fde",
    "#98a4b8",
    "#b45309",
)
MOST_DATES = 8
WIDEST_BAR = 70


def usage_chart(report: Report, period: Period) -> bytes:
    """Takes tens of milliseconds, so call it in a thread."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    days = [report.by_day.get(day, Totals()) for day in period.days]
    chart = _Chart(ImageDraw.Draw(image), len(days))
    chart.heading(SPEND_ROWS, f"Spend by day (UTC): {spend(report.total)}")
    tops = chart.bars(SPEND_ROWS, [day.cost for day in days], BLUE, money, Decimal("0.0001"))
    for place, day in enumerate(days):
        if day.unknown_costs:
            chart.write((chart.middle(place), tops[place] - 6), "?", "ms", AMBER)
    if report.total.unknown_costs:
        chart.write((RIGHT, SPEND_ROWS[0] - 45), "? some costs are unknown", "rs", AMBER)
    chart.heading(QUESTION_ROWS, f"Questions: {report.total.questions:,}")
    questions = [Decimal(day.questions) for day in days]
    chart.bars(QUESTION_ROWS, questions, GREY, "{:,.0f}".format, Decimal(1), lines=2)
    for place in range(0, len(days), math.ceil(len(days) / MOST_DATES)):
        date = period.days[place]
        chart.write((chart.middle(place), QUESTION_ROWS[1] + 36), f"{date.day} {date:%b}", "ms")
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


class _Chart:
    def __init__(self, draw: ImageDraw.ImageDraw, days: int) -> None:
        self._draw = draw
        self._slot = (RIGHT - LEFT) / days
        self._small, self._large = ImageFont.load_default(22), ImageFont.load_default(30)

    def middle(self, place: int) -> float:
        return LEFT + (place + 0.5) * self._slot

    def write(self, at: tuple[float, float], text: str, anchor: str, colour: str = QUIET) -> None:
        self._draw.text(at, text, colour, self._small, anchor)

    def heading(self, rows: tuple[int, int], text: str) -> None:
        self._draw.text((LEFT, rows[0] - 45), text, INK, self._large, "ls")

    def bars(
        self,
        rows: tuple[int, int],
        values: Sequence[Decimal],
        colour: str,
        label: Callable[[Decimal], str],
        finest: Decimal,
        lines: int = 4,
    ) -> list[float]:
        """Returns where each bar ends."""
        top, bottom = rows
        step = _round_up(max(max(values) / lines, finest))
        for line in range(lines + 1 if any(values) else 1):
            y = bottom - (bottom - top) * line / lines
            self._draw.line((LEFT, y, RIGHT, y), GRID, 2)
            self.write((LEFT - 14, y), label(step * line), "rm")
        half = min(self._slot * 0.75, WIDEST_BAR) / 2
        tops = [bottom - (bottom - top) * float(value / (step * lines)) for value in values]
        for place, value in enumerate(values):
            if value:
                x = self.middle(place)
                self._draw.rectangle(
                    (x - half, min(tops[place], bottom - 2), x + half, bottom), colour
                )
        return tops


def _round_up(step: Decimal) -> Decimal:
    steps = (Decimal(digit).scaleb(step.adjusted()) for digit in (1, 2, 3, 5, 10))
    return next(round_step for round_step in steps if round_step >= step)
