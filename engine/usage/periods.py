"""The days that a report covers, in UTC."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal

PeriodName = Literal["month", "last-month", "today", "week", "quarter"]
PERIODS: dict[PeriodName, str] = {
    "month": "This month",
    "last-month": "Last month",
    "today": "Today",
    "week": "The last 7 days",
    "quarter": "The last 90 days",
}


@dataclass(frozen=True)
class Period:
    title: str
    since: date
    until: date

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(n) for n in range((self.until - self.since).days + 1)]


def period(name: PeriodName, today: date | None = None) -> Period:
    today = today or datetime.now(UTC).date()
    first = today.replace(day=1)
    if name == "last-month":
        last = first - timedelta(1)
        return Period(PERIODS[name], last.replace(day=1), last)
    earlier = {"month": today.day - 1, "today": 0, "week": 6, "quarter": 89}[name]
    return Period(PERIODS[name], today - timedelta(earlier), today)
