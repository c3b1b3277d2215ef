"""The ledgers that a run counts against, and what to say when one is full."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import ROUND_UP, Decimal

from engine.errors import Refused
from engine.funding.payer import Payer
from engine.people import OPERATOR, Person
from engine.store.ledger import Allowance, Overdrawn
from engine.wording import clock, count, money

SPARE_SHARE = Decimal("0.25")
"""How much of what a question leaves of a day's or month's cap it may hold for a repeated call."""


class CapReached(Refused):
    pass


def daily_ledger(member: str, shared_by: str | None, now: float) -> str:
    """`shared_by` is the workspace whose shared keys pay; None for the member's own."""
    return f"{shared_by or 'own'}|{member}|{datetime.fromtimestamp(now, UTC):%Y-%m-%d}"


def monthly_ledger(account: str, now: float) -> str:
    return f"{account}|{datetime.fromtimestamp(now, UTC):%Y-%m}"


def rounded_up(dollars: Decimal) -> Decimal:
    """To the digits that are shown, so that a cap set to a quoted figure is enough."""
    return dollars.quantize(Decimal(1).scaleb(min(-2, dollars.adjusted() - 1)), ROUND_UP)


def next_day(now: float) -> float:
    return (_midnight(now) + timedelta(days=1)).timestamp()


def next_month(now: float) -> float:
    return (_midnight(now).replace(day=1) + timedelta(days=32)).replace(day=1).timestamp()


def _midnight(now: float) -> datetime:
    return datetime.fromtimestamp(now, UTC).replace(hour=0, minute=0, second=0, microsecond=0)


@dataclass(frozen=True)
class Limit:
    allowance: Allowance
    name: str
    resets: float


@dataclass(frozen=True)
class CapCheck:
    payer: Payer
    asker: Person
    now: float

    @property
    def allowances(self) -> list[Allowance]:
        return [limit.allowance for limit in self._limits]

    def ceiling(self, upper: Decimal, spare: Decimal) -> Decimal | None:
        """What to reserve; None when no cap on money applies."""
        per_run = self.payer.caps.per_run
        periods = {limit.name: limit.allowance.dollars for limit in self._limits}
        for name, cap in {"the per-run cap": per_run, **periods}.items():
            if cap is not None and upper > cap:
                raise CapReached(
                    f"This question could cost up to {money(rounded_up(upper))}, more than {name} "
                    f"of {money(cap)}, so waiting will not help. Ask with less input, fewer "
                    f"options or a cheaper council. {self._way_out}"
                )
        # A reservation as large as the day's cap would leave room for one question a day.
        room = [(cap - upper) * SPARE_SHARE for cap in periods.values() if cap is not None]
        if per_run is not None:
            room.append(per_run - upper)
        return upper + min(spare, *room) if room else None

    def refusal(self, overdrawn: Overdrawn, ceiling: Decimal | None) -> CapReached:
        allowance = overdrawn.allowance
        limit = next(limit for limit in self._limits if limit.allowance == allowance)
        if allowance.questions is not None and overdrawn.questions >= allowance.questions:
            cause = f"You have reached {limit.name} of {count(allowance.questions, 'question')}."
        else:
            cause = (
                f"This question could cost up to {money(rounded_up(ceiling or Decimal(0)))}, and "
                f"{money(overdrawn.spent)} of {limit.name} of {money(allowance.dollars)} is spent "
                "or held for running questions."
            )
        return CapReached(f"{cause} The cap resets at {clock(limit.resets)}. {self._way_out}")

    @property
    def _limits(self) -> list[Limit]:
        """Longest first, so that a refusal names the later reset."""
        payer, caps, now = self.payer, self.payer.caps, self.now
        shared_by = self.asker.workspace if payer.is_shared else None
        spender = self.asker.member if shared_by else payer.profile.account

        def monthly(account: str, cap: Decimal | None, whose: str) -> Limit:
            allowance = Allowance(monthly_ledger(account, now), dollars=cap)
            return Limit(allowance, f"{whose} monthly cap", next_month(now))

        daily = Allowance(daily_ledger(spender, shared_by, now), caps.daily_questions, caps.daily)
        limits = [
            monthly(shared_by or spender, caps.monthly, "this workspace's" if shared_by else "your")
        ]
        if shared_by and payer.kind == "operator":
            overall = payer.profile.preferences.caps.monthly
            limits.append(monthly(OPERATOR, overall, "the operator's"))
        return [*limits, Limit(daily, "your daily cap", next_day(now))]

    @property
    def _way_out(self) -> str:
        if self.payer.is_shared:
            return self.payer.way_out
        command = "council admin caps" if self.payer.kind == "operator" else "/council caps"
        return f"You set this cap on your own keys, and can change it with `{command}`."
