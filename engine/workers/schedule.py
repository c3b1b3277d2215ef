"""Lets one process, of all that would do a scheduled job, do it each time that it is due."""

import time

from engine.store.records import Records
from engine.values import Record

SCHEDULE = "schedule"
EARLY = 0.05
"""The part of its interval by which a job may come early, since no timer is exact."""


class LastTime(Record):
    kind = "last time"

    job: str
    at: float

    @property
    def record_id(self) -> str:
        return self.job


async def claim_turn(records: Records, job: str, every: float) -> bool:
    """True for exactly one of those who ask within `every` seconds."""
    mine = LastTime(job=job, at=time.time())

    def edit(last: LastTime | None) -> LastTime:
        return last if last and abs(mine.at - last.at) < every * (1 - EARLY) else mine

    return await records.change(SCHEDULE, LastTime, job, edit) == mine
