"""The ledgers that a run counts against, and what to say when one is full."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from engine.errors import Refused
from engine.funding.payer import Payer
from engine.people import Person
from engine.store.ledger import Allowance, Overdrawn
from engine.wording import clock, money


class CapReached(Refused):
    def __init__(self, message: str, allowance: Allowance | None = None) -> None:
        super().__init__(message)
        self.allowance = allowance


def daily_ledger(member: str, shared_by: str | None, now: float) -> str:
    """`shared_by` is the workspace whose shared keys pay; None for the member's own."""
    return f"{shared_by or 'own'}|{member}|{datetime.fromtimestamp(now, UTC):%Y-%m-%d}"


def monthly_ledger(account: str, now: float) -> str:
    return f"{account}|{datetime.fromtimestamp(now, UTC):%Y-%m}"


@dataclass(frozen=True)
class CapCheck:
    payer: Payer
    asker: Person
    now: float

    @property
    def allowances(self) -> tuple[Allowance, Allowance]:
        caps, member = self.payer.caps, self.asker.member
        shared_by = self.asker.workspace if self.payer.is_shared else None
        return (
            Allowance(daily_ledger(member, shared_by, self.now), caps.daily_questions, caps.daily),
            Allowance(monthly_ledger(shared_by or member, self.now), dollars=caps.monthly),
        )

    def ceiling(self, upper: Decimal, spare: Decimal) -> Decimal | None:
        """What to reserve; None when no cap on money applies."""
        caps = self.payer.caps
        limits = [cap for cap in (caps.per_run, caps.daily, caps.monthly) if cap is not None]
        if caps.per_run is not None and upper > caps.per_run:
            raise CapReached(
                f"This question could cost up to {money(upper)}, more than the cap of "
                f"{money(caps.per_run)} per run. Ask with less input, fewer options or a cheaper "
                f"council. {self._way_out}"
            )
        return max(upper, min(upper + spare, *limits)) if limits else None

    def refusal(self, overdrawn: Overdrawn, ceiling: Decimal | None) -> CapReached:
        allowance = overdrawn.allowance
        is_daily = allowance == self.allowances[0]
        today = datetime.fromtimestamp(self.now, UTC).replace(hour=0, minute=0, second=0)
        next_month = (today.replace(day=1) + timedelta(days=32)).replace(day=1)
        resets = clock((today + timedelta(days=1) if is_daily else next_month).timestamp())
        if allowance.questions is not None and overdrawn.questions >= allowance.questions:
            cause = f"You have reached the daily cap of {allowance.questions} questions."
        else:
            whose = "this workspace's" if self.payer.is_shared and not is_daily else "your"
            cause = (
                f"This question could cost up to {money(ceiling or Decimal(0))}, and "
                f"{money(overdrawn.spent)} of {whose} {'daily' if is_daily else 'monthly'} cap of "
                f"{money(allowance.dollars)} is spent or held for running questions."
            )
        return CapReached(f"{cause} The cap resets at {resets}. {self._way_out}", allowance)

    @property
    def _way_out(self) -> str:
        if self.payer.is_shared:
            return "To go on now, add your own key with `/council keys`."
        return "It is the cap that you set on your own keys, and you can change it."
