"""The one function that decides who serves a call."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.funding.troubles import Troubles
from engine.plan import Route
from engine.providers.exchange import Failure

MOST_TRIES = 2
BRIEF_WAIT = 3
"""Seconds of rate limit that are better waited out than routed around."""

FAULTS_OF_THE_QUESTION = ("refusal", "blocked", "bad_request", "empty", "context_overflow")
WORTH_A_RETRY = ("unavailable", "rate_limit", "too_many_at_once")
WORTH_A_LAST_RETRY = ("mid_stream", "silent")


@dataclass(frozen=True)
class Choice:
    route: Route
    not_before: float = 0


def choose_route(
    routes: Sequence[Route],
    troubles: Troubles,
    now: float,
    failed: Sequence[tuple[Route, Failure]] = (),
    *,
    is_needed: bool = False,
    is_judge: bool = False,
) -> Choice | None:
    """The route to try next, perhaps after a rate limit resets; None when nothing is left.

    A resting model is passed over unless the seat `is_needed` and has nothing else.
    """
    if not is_judge and any(
        route.via == "own" and failure.kind in FAULTS_OF_THE_QUESTION for route, failure in failed
    ):
        return None  # a thinker's fallback is for when its model cannot be reached
    dead_keys = {route.key_id for route, failure in failed if _condemns_key(route, failure)}
    last_resorts = []
    for route in routes:
        failures = [failure for tried, failure in failed if tried == route]
        if route.key_id in dead_keys or (failures and not _may_retry(route, failures)):
            continue
        resting = troubles.resting(route, now)
        cooldown = troubles.cooling(route, now)
        choice = Choice(route, cooldown.until if cooldown else 0)
        is_second_best = bool(failures) and failures[-1].kind in WORTH_A_LAST_RETRY
        if not resting and not is_second_best and choice.not_before <= now + BRIEF_WAIT:
            return choice
        if route.via != "boost" and (is_needed or not resting):
            last_resorts.append(choice)
    return min(last_resorts, key=lambda choice: choice.not_before, default=None)


def _condemns_key(route: Route, failure: Failure) -> bool:
    """A balance too small for one model may still run a cheaper one, or a free one."""
    is_overdrawn = failure.kind == "no_credit" and route.is_free
    return route.via != "boost" and (failure.kind == "bad_key" or is_overdrawn)


def _may_retry(route: Route, failures: list[Failure]) -> bool:
    last = failures[-1]
    return (
        route.via != "boost"
        and len(failures) < MOST_TRIES
        and not last.hopeless
        and last.kind in (*WORTH_A_RETRY, *WORTH_A_LAST_RETRY)
    )
