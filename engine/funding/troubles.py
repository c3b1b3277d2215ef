"""What is remembered about keys and models that failed."""

from engine.plan import Route
from engine.providers.exchange import Failure
from engine.values import Record

FREE_MODELS, WHOLE_KEY = "*free", "*"


class Cooldown(Record):
    """A rate limit that has not reset yet."""

    kind = "cooldown"

    key_id: str
    subject: str
    """A model, FREE_MODELS or WHOLE_KEY."""
    until: float
    failure: Failure

    @property
    def record_id(self) -> str:
        return f"{self.key_id}/{self.subject}"

    def covers(self, route: Route) -> bool:
        subjects = (route.model, WHOLE_KEY, FREE_MODELS if route.is_free else None)
        return self.key_id == route.key_id and self.subject in subjects


class Strikes(Record):
    """Failures in a row of one model on one key."""

    kind = "strikes"

    key_id: str
    model: str
    count: int
    last_at: float
    failure: Failure
    rests_until: float = 0

    @property
    def record_id(self) -> str:
        return f"{self.key_id}/{self.model}"


class Troubles:
    def __init__(self, records: list[Record]) -> None:
        self.cooldowns = {r.record_id: r for r in records if isinstance(r, Cooldown)}
        self.strikes = {r.record_id: r for r in records if isinstance(r, Strikes)}

    def cooling(self, route: Route, now: float) -> Cooldown | None:
        active = [c for c in self.cooldowns.values() if c.until > now and c.covers(route)]
        return max(active, key=lambda cooldown: cooldown.until, default=None)

    def strikes_of(self, route: Route) -> Strikes | None:
        return self.strikes.get(f"{route.key_id}/{route.model}")

    def resting(self, route: Route, now: float) -> Strikes | None:
        strikes = self.strikes_of(route)
        return strikes if strikes and strikes.rests_until > now else None
