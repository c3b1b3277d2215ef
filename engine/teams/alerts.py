"""Tells admins once when a monthly cap is 80% spent, and once when it is reached."""

import time
from decimal import Decimal

from engine.funding.caps import CapCheck, monthly_ledger, next_month
from engine.funding.payer import shared_caps
from engine.funding.profile import Profiles
from engine.outbox import Notice, Outbox
from engine.people import OPERATOR
from engine.store.ledger import Overdrawn
from engine.store.opening import Store
from engine.values import Record, new_id
from engine.wording import clock, money

NEARLY, REACHED = 80, 100
LOOK_BACK = 600
"""Seconds. Several times the pause between two checks."""


class Warned(Record):
    kind = "warned"

    ledger: str
    cap: Decimal
    level: int
    by: str
    """Tells whoever wrote this from others who tried at the same time."""

    def covers(self, other: "Warned") -> bool:
        """A new month starts afresh, and so does a higher cap."""
        return self.ledger == other.ledger and self.cap >= other.cap and self.level >= other.level


class CapAlerts:
    def __init__(self, store: Store, profiles: Profiles) -> None:
        self._store, self._profiles = store, profiles
        self._outbox = Outbox(store.records)

    async def check(self) -> None:
        """Look at every cap that was spent against lately, in whichever process."""
        now = time.time()
        spenders = await self._store.usage.lately_shared(now - LOOK_BACK)
        accounts = {workspace for workspace, _ in spenders if workspace}
        for account in accounts | {payer for _, payer in spenders}:
            await self._check(account, now)

    async def refused(self, caps: CapCheck, overdrawn: Overdrawn, wanted: Decimal | None) -> None:
        """Reservations keep spend short of a cap, so a refusal is the usual way to reach it."""
        for account in (caps.asker.workspace, OPERATOR):
            if account and overdrawn.allowance.ledger == monthly_ledger(account, caps.now):
                await self._check(account, caps.now, wanted or Decimal(0))

    async def _check(self, account: str, now: float, refused: Decimal = Decimal(0)) -> None:
        profile = await self._profiles.of(account)
        cap = (profile.preferences.caps if account == OPERATOR else shared_caps(profile)).monthly
        if not cap:
            return None
        ledger = monthly_ledger(account, now)
        spent = await self._store.usage.spent(ledger)
        level = _level(spent, cap, refused)
        warning = Warned(ledger=ledger, cap=cap, level=level, by=new_id())
        if not level or not await self._is_first(account, warning):
            return None

        def news(whose: str) -> str:
            state = "is reached" if level == REACHED else f"is past {NEARLY}%"
            return (
                f"Council's monthly cap for {whose} {state}: {money(spent)} of {money(cap)} is "
                f"spent. Questions that do not fit are refused until {clock(next_month(now))}."
            )

        if account == OPERATOR:
            text = f"{news('the keys of the operator')} `council admin caps` changes it."
            return await self._outbox.put(Notice(to=OPERATOR, text=text))
        is_operators = cap != profile.rules.caps.monthly
        fix = "Only the operator can raise it." if is_operators else "`/council admin` changes it."
        text = f"{news(f'your workspace ({account})')} {fix}"
        await self._outbox.put(Notice(to=account, workspace=account, text=text))
        if not profile.keys:
            text = f"{news(account)} Your keys pay there: see `council admin show {account}`."
            await self._outbox.put(Notice(to=OPERATOR, text=text))

    async def _is_first(self, account: str, new: Warned) -> bool:
        def later(old: Warned | None) -> Warned:
            return old if old and old.covers(new) else new

        records = self._store.records
        if later(await records.get(account, Warned)) != new:
            return False
        return await records.change(account, Warned, "", later) == new


def _level(spent: Decimal, cap: Decimal, refused: Decimal) -> int:
    # One very dear question says little about the rest. For a small cap, a twentieth is less
    # than an ordinary question holds.
    left, little = cap - spent, max(cap / 20, min(cap / 5, Decimal(1)))
    if left <= 0 or (left < refused and left <= little):
        return REACHED
    return NEARLY if spent * 100 >= cap * NEARLY else 0
