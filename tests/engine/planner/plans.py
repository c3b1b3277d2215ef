"""Reads proposals in tests."""

from engine.seats import THINKERS


def thinkers(plan):
    return [row for row in plan.seats if row.seat in THINKERS]


def row(plan, seat):
    return next(row for row in plan.seats if row.seat == seat)


def models(plan):
    return {row.seat: row.target.model for row in plan.seats}


def line_up(plan):
    return row(plan, "judge").target.model, *sorted(row.target.model for row in thinkers(plan))
