"""Keys, models and seats as plain text that reads the same in chat and in the terminal."""

import time
from typing import TYPE_CHECKING

from engine.catalog.models import Host, ModelInfo, Price
from engine.keys import Key
from engine.plan import Route
from engine.providers.advice import brief
from engine.providers.table import PROVIDERS
from engine.seats import Boost, CouncilSettings
from engine.wording import clock, count, money

if TYPE_CHECKING:  # the command line imports this module before it knows what it needs
    from engine.catalog.catalog import Catalog
    from engine.funding.lineup import Lineup, SeatView

FREE_DETOURS = {
    "other_free_models": "When a free model is busy, try other free ones",
    "free_router": "After those, try OpenRouter's free router",
}
OFF_ON_FREE_QUOTAS = ("memory", "solution_path")


def key_name(key: Key) -> str:
    details = ", ".join(filter(None, (key.masked, key.label)))
    return f"{PROVIDERS[key.provider].name} ({details})"


def key_state(key: Key) -> str:
    return f"{key.state}, free tier" if key.free_tier else key.state


def price_of(price: Price | None) -> str:
    if price is None:
        return "price unknown"
    return "free" if price.is_free else f"{money(price.input)}/{money(price.output)}"


def limits(context: int | None, max_output: int | None = None) -> list[str]:
    figures = ((context, "context"), (max_output, "output"))
    return [f"{_tokens(tokens)} {name}" for tokens, name in figures if tokens]


def model_facts(model: ModelInfo) -> list[str]:
    marks = ["text only"] if model.sees_images is False else []
    return [price_of(model.price), *limits(model.context), *marks]


def host_facts(host: Host) -> list[str]:
    marks = ["unreliable now"] if host.is_degraded else []
    return [price_of(host.price), *limits(host.context, host.max_output), *marks]


def seat_settings(seat: "SeatView") -> list[str]:
    """What has been set besides the model and the specialty."""
    if not (seat.planned and seat.binding):
        return []
    own, fallback = seat.planned.own, seat.binding.fallback
    has_fallback = any(route.via == "fallback" for route in seat.planned.routes)
    settings = (
        own.effort and f"effort {own.effort}",
        own.host and f"host {own.host}",
        seat.planned.supercharge and "supercharged",
        fallback and f"fallback {fallback.model}{'' if has_fallback else ' (no usable key)'}",
    )
    return [setting for setting in settings if isinstance(setting, str)]


def seat_state(lineup: "Lineup", seat: "SeatView", catalog: "Catalog") -> str:
    """How a call to the seat would go just now; empty when it would simply go to its model."""
    if not (seat.planned and seat.key):
        return ""
    own, choice = seat.planned.own, lineup.next_choice(seat.planned)
    states = [_trouble(lineup, own)]
    if seat.key.state == "rejected":
        states.append("its key was rejected")
    if catalog.is_retired(seat.key, own.model):
        states.append(f"{PROVIDERS[own.provider].name} does not list this model, or has retired it")
    if choice is None:
        states.append("skipped for now")
    elif choice.route != own:
        states.append(f"served by {choice.route.model} for now ({choice.route.via})")
    return "; ".join(filter(None, states))


def boost_state(boost: Boost | None) -> str:
    if not (boost and boost.is_active):
        return "Boost is off."
    lasts = "until it is turned off"
    if boost.one_question:
        lasts = "for the next question"
    elif boost.calls_left is not None:
        lasts = f"for the next {count(boost.calls_left, 'call')}"
    seats = ", ".join(boost.seats) or "every thinker and the judge"
    provider = PROVIDERS[boost.target.provider].name
    return f"Boost is on {lasts}: {boost.target.model} at {provider}, for {seats}."


def default_state(settings: CouncilSettings, name: str) -> str:
    """The saved default of an option, or a free-model switch."""
    value = getattr(settings if name in FREE_DETOURS else settings.options, name)
    if value is None and name in OFF_ON_FREE_QUOTAS:
        return "on, except on free quotas"
    if name == "rounds":
        return str(value or 0)
    if isinstance(value, tuple) and value:
        return ", ".join(value)
    return "on" if value else "off"


def _trouble(lineup: "Lineup", route: Route) -> str:
    if cooldown := lineup.troubles.cooling(route, time.time()):
        return f"rate limited until {clock(cooldown.until)}"
    if strikes := lineup.troubles.resting(route, time.time()):
        return f"resting until {clock(strikes.rests_until)} ({brief(strikes.failure)})"
    return ""


def _tokens(tokens: int) -> str:
    if tokens >= 1_000_000:
        return f"{tokens / 1_000_000:.2g}M"
    return f"{tokens // 1000}k" if tokens >= 1000 else str(tokens)
