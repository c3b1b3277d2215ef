"""Turns a seat's target into the routes that its payer allows, in the order they are tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.catalog.catalog import Catalog
from engine.catalog.effort import choose_effort, output_cap, will_reason
from engine.catalog.entries import OLLAMA_CLOUD
from engine.catalog.local_servers import is_local_server
from engine.funding.rules import Rules
from engine.keys import Key
from engine.plan import PlannedSeat, Route, Via
from engine.providers.addresses import is_local_address
from engine.providers.table import PROVIDERS
from engine.seats import JUDGE, THINKERS, Binding, Boost, CouncilSettings, Target

FREE_ROUTER = "openrouter/free"
MOST_FREE_DETOURS = 2


def runs_locally(key: Key, model: str = "") -> bool:
    """A member's word that some public address is an Ollama does not make it local."""
    is_own_server = is_local_server(key) and not key.public_only
    is_nearby = not PROVIDERS[key.provider].needs_key and is_local_address(key.base_url)
    return (is_own_server or is_nearby) and not model.endswith(OLLAMA_CLOUD)


def why_barred(rules: Rules, key: Key, model: str = "") -> str:
    """Why the workspace's text may not go there; empty if it may."""
    if rules.local_only and not runs_locally(key, model):
        return "this workspace allows local models only"
    if rules.providers and key.provider not in rules.providers:
        return f"this workspace does not allow {PROVIDERS[key.provider].name}"
    if rules.no_retention and key.provider == "openrouter" and "online" in model.split(":")[1:]:
        return "this workspace does not allow web search, which :online switches on"
    return ""


@dataclass(frozen=True)
class RouteMaker:
    catalog: Catalog
    keys: Sequence[Key]
    rules: Rules
    settings: CouncilSettings
    boost: Boost | None
    room: int
    """Output tokens for a draft or an answer."""

    def key_for(self, target: Target) -> Key | str:
        """The key that would pay, or why none can."""
        name = PROVIDERS[target.provider].name
        held = [key for key in self.keys if key.provider == target.provider]
        named = [key for key in held if target.key_id in (None, key.id)]
        if not named:
            return f"its {name} key was removed" if held else f"no {name} key"
        allowed = (key for key in named if not why_barred(self.rules, key, target.model))
        return next(allowed, None) or why_barred(self.rules, named[0], target.model)

    def routes(self, binding: Binding, key: Key) -> tuple[Route, ...]:
        own = self._route("own", binding, key, binding.target.model)
        boost = self.boost
        is_boosted = boost and boost.is_active and boost.covers(binding.seat)
        return (
            *self._to("boost", binding, boost.target if boost and is_boosted else None),
            own,
            *self._free_detours(binding, key, own),
            *self._to("fallback", binding, binding.fallback),
        )

    def _to(self, via: Via, binding: Binding, target: Target | None) -> list[Route]:
        if target and isinstance(key := self.key_for(target), Key):
            return [self._route(via, binding, key, target.model)]
        return []

    def _free_detours(self, binding: Binding, key: Key, own: Route) -> list[Route]:
        if key.provider != "openrouter" or not own.is_free:
            return []
        detours = []
        if self.settings.other_free_models:
            others = [m.id for m in self.catalog.free_models(key) if m.id != own.model]
            # Thinkers start at different places, so that they do not all move to one model.
            start = THINKERS.index(binding.seat) if binding.seat in THINKERS else 0
            for model in (others[start:] + others[:start])[:MOST_FREE_DETOURS]:
                detours.append(self._route("free model", binding, key, model))
        if self.settings.free_router and own.model != FREE_ROUTER:
            detours.append(self._route("free router", binding, key, FREE_ROUTER))
        return detours

    def _route(self, via: Via, binding: Binding, key: Key, model: str) -> Route:
        host = binding.host if via == "own" else None
        info = self.catalog.info(key, model, host)
        wanted = binding.effort if via == "own" else "auto"
        effort = choose_effort(info, wanted, self.settings.dials.reasoning, _role(binding.seat))
        is_local = runs_locally(key, model)
        return Route(
            via=via,
            provider=key.provider,
            model=model,
            key_id=key.id,
            host=host,
            effort=effort,
            max_tokens=output_cap(info, effort, self.room),
            context=info.context,
            price=info.price,
            quality=info.quality,
            sees_images=info.sees_images,
            is_local=is_local,
            is_gateway=is_local and not info.is_local and bool(key.secret.get_secret_value()),
            is_free=(info.is_free or model == FREE_ROUTER) and not is_local,
            thinks_in_silence=_hides_reasoning(key, model) and will_reason(info, effort),
        )


def stand_ins(judge: PlannedSeat, thinkers: Sequence[PlannedSeat]) -> list[Route]:
    """The thinkers that may take the judge's place, strongest first.

    The judge's work never moves from a local model to the cloud, or from a free one to a paid one.
    """
    own = judge.own
    taken = {(route.key_id, route.model) for route in judge.routes}
    found = []
    for thinker in sorted(thinkers, key=lambda seat: -(seat.own.quality or 0)):
        route = thinker.own
        is_dearer = (own.is_local or own.is_free) and not (route.is_local or route.is_free)
        leaves_home = own.is_local and not route.is_local
        if not is_dearer and not leaves_home and (route.key_id, route.model) not in taken:
            taken.add((route.key_id, route.model))
            found.append(route.model_copy(update={"via": "stand-in", "thinker": thinker.name}))
    return found


def _role(seat: str) -> Literal["thinker", "judge", "staff"]:
    return "judge" if seat == JUDGE else "thinker" if seat in THINKERS else "staff"


def _hides_reasoning(key: Key, model: str) -> bool:
    if key.provider == "openrouter":  # it passes on what the model's own maker sends
        maker = PROVIDERS.get(model.partition("/")[0])
        return bool(maker and maker.hides_reasoning) and "gpt-oss" not in model
    return PROVIDERS[key.provider].hides_reasoning
