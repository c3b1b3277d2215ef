"""Who sits in each seat. Runs and the seats screen read the same result."""

import time
from dataclasses import dataclass, replace
from decimal import Decimal

from engine.catalog.catalog import Catalog
from engine.funding.profile import Profile
from engine.funding.routes import RouteMaker, runs_locally, stand_ins, why_barred
from engine.funding.routing import Choice, choose_route
from engine.funding.rules import Rules
from engine.funding.troubles import Troubles
from engine.keys import Key
from engine.plan import PlannedSeat, SeatSource
from engine.planner import Proposal, default_council
from engine.providers.table import PROVIDERS
from engine.seats import (
    ANGLES,
    BUILT_IN,
    FEWEST_THINKERS,
    JUDGE,
    STAFF,
    THINKERS,
    Binding,
    Target,
)


@dataclass(frozen=True)
class SeatView:
    name: str
    source: SeatSource | None = None
    """None when the seat is unavailable."""
    planned: PlannedSeat | None = None
    why_not: str = ""
    key: Key | None = None
    binding: Binding | None = None
    """What it was set to, or would be if it were set by hand as it stands."""


@dataclass(frozen=True)
class Lineup:
    seats: list[SeatView]
    troubles: Troubles
    is_default: bool = False

    def view(self, name: str) -> SeatView:
        found = (seat for seat in self.seats if seat.name == name)
        return next(found, None) or SeatView(name, why_not="it is empty")

    def seat(self, name: str) -> PlannedSeat | None:
        return self.view(name).planned

    @property
    def thinkers(self) -> list[PlannedSeat]:
        return [seat.planned for seat in self.seats if seat.planned and seat.name in THINKERS]

    @property
    def is_ready(self) -> bool:
        return len(self.thinkers) >= FEWEST_THINKERS and self.seat(JUDGE) is not None

    @property
    def readiness(self) -> str:
        seated = sum(seat.name in THINKERS for seat in self.seats)
        return f"Judge {'✓' if self.seat(JUDGE) else '✗'}, Thinkers {len(self.thinkers)}/{seated}"

    @property
    def warnings(self) -> list[str]:
        routes = [seat.own for seat in (*self.thinkers, self.seat(JUDGE)) if seat]
        on_one_key = len({route.key_id for route in routes}) == 1
        if len(routes) > 1 and on_one_key and all(route.is_free for route in routes):
            return [
                f"All seats share one free {PROVIDERS[routes[0].provider].name} quota, and a "
                f"question takes {len(routes)} calls. A second provider's free key spreads them."
            ]
        return []

    def next_choice(self, seat: PlannedSeat) -> Choice | None:
        """Who would serve this seat if a question came now."""
        return choose_route(seat.routes, self.troubles, time.time(), is_needed=seat.name == JUDGE)


def bindings_from(proposal: Proposal, council: str) -> list[Binding]:
    return [
        Binding(council=council, seat=row.seat, source="auto", target=row.target, reason=row.reason)
        for row in proposal.seats
        if not row.is_pinned
    ]


def default_keys(keys: list[Key], rules: Rules) -> list[Key]:
    """Local and cloud models are never mixed unless the payer asks for it."""
    allowed = [key for key in keys if not why_barred(rules, key)]
    return [key for key in allowed if not runs_locally(key)] or allowed


def default_plan(catalog: Catalog, keys: list[Key], rules: Rules) -> Proposal | None:
    chosen = default_keys(keys, rules)
    return default_council(catalog, chosen) if chosen else None


def resolve_lineup(
    profile: Profile, council: str, keys: list[Key], rules: Rules, catalog: Catalog, room: int
) -> Lineup:
    maker = RouteMaker(catalog, keys, rules, profile.settings(council), profile.boost, room)
    bindings = profile.bindings_of(council)
    lineup = Lineup(_seat_all(maker, bindings), profile.troubles)
    if not bindings and not lineup.is_ready and (plan := default_plan(catalog, keys, rules)):
        bindings = {binding.seat: binding for binding in bindings_from(plan, council)}
        return Lineup(_seat_all(maker, bindings, "default"), profile.troubles, is_default=True)
    return lineup


def _seat_all(
    maker: RouteMaker, bindings: dict[str, Binding], source: SeatSource | None = None
) -> list[SeatView]:
    has_plan = any(binding.source == "auto" for binding in bindings.values())
    angles = iter([a for a in ANGLES if all(a != b.specialty for b in bindings.values())])
    seats = []
    for name in THINKERS:
        binding = bindings.get(name)
        if name in BUILT_IN and not maker.settings.built_ins and not (binding and has_plan):
            continue
        if binding:
            seats.append(_seat(maker, binding, source or binding.source))
        elif name in BUILT_IN and not has_plan:
            provider = PROVIDERS[BUILT_IN[name]]
            target = Target(provider=provider.id, model=provider.default_model or "")
            seats.append(_seat(maker, Binding(seat=name, target=target), "own provider"))
    seats = [
        _revised(seat, specialty=next(angles), has_default_angle=True)
        if seat.planned and not seat.planned.specialty
        else seat
        for seat in seats
    ]
    thinkers = [seat for seat in seats if seat.planned]
    cheapest = _cheapest_target(maker, thinkers)
    for name in STAFF:
        if binding := bindings.get(name):
            seat = _seat(maker, binding, source or binding.source)
        elif cheapest:
            seat = _seat(maker, Binding(seat=name, target=cheapest), "cheapest provider")
        else:
            seat = SeatView(name, why_not="no thinker has a provider to share")
        if name == JUDGE and seat.planned:
            spare = stand_ins(seat.planned, [t.planned for t in thinkers if t.planned])
            seat = _revised(seat, routes=(*seat.planned.routes, *spare))
        seats.append(seat)
    return seats


def _seat(maker: RouteMaker, binding: Binding, source: SeatSource) -> SeatView:
    key = maker.key_for(binding.target)
    if isinstance(key, str):
        return SeatView(binding.seat, why_not=key, binding=binding)
    planned = PlannedSeat(
        name=binding.seat,
        source=source,
        specialty=binding.specialty,
        supercharge=binding.supercharge,
        routes=maker.routes(binding, key),
    )
    return SeatView(binding.seat, source, planned, key=key, binding=binding)


def _revised(seat: SeatView, **changes: object) -> SeatView:
    assert seat.planned
    return replace(seat, planned=seat.planned.model_copy(update=changes))


def _cheapest_target(maker: RouteMaker, thinkers: list[SeatView]) -> Target | None:
    offers = []
    for seat in thinkers:
        assert seat.planned and seat.key
        own = seat.planned.own
        default = PROVIDERS[own.provider].default_model
        # A provider's default model may cost money where the thinker's does not.
        model = default if default and not own.is_free and not own.is_local else own.model
        price = maker.catalog.info(seat.key, model).price
        cost = price.input + price.output if price else Decimal("Infinity")
        target = Target(provider=own.provider, model=model, key_id=own.key_id)
        offers.append(((cost, -(own.quality or 0)), target))
    return min(offers, key=lambda offer: offer[0])[1] if offers else None
