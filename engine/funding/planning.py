"""Freezes a question's plan: payer, seats, options and the most that it may spend."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from engine.catalog.catalog import Catalog
from engine.config import EngineConfig
from engine.errors import NotFunded, Refused
from engine.funding.caps import CapCheck
from engine.funding.costs import Costing
from engine.funding.lineup import Lineup, resolve_lineup
from engine.funding.payer import Payer
from engine.funding.routes import why_barred
from engine.funding.rules import PAID_OPTIONS, Caps, Rules
from engine.people import TERMINAL, THE_OPERATOR, THE_TERMINAL
from engine.plan import Estimate, Plan, PlannedSeat, Question
from engine.seats import (
    ASSISTANT,
    CATEGORIZER,
    EVERY_THINKER,
    FEWEST_THINKERS,
    HELPER,
    JUDGE,
    THINKERS,
    Options,
)

SWITCHED_OFF = {"rounds": 0, "supercharge": (), "web_search": False}
SHORT_QUESTION_TOKENS = 500


@dataclass(frozen=True)
class Funded:
    plan: Plan
    caps: CapCheck


@dataclass(frozen=True)
class Outlook:
    """What a short question costs with a council's saved options."""

    estimate: Estimate
    most: Decimal
    """What a cap has to allow. Models with no known price are left out."""


class Planner:
    def __init__(self, catalog: Catalog, config: EngineConfig) -> None:
        self._catalog = catalog
        self._room = config.max_output_tokens

    async def lineup(self, payer: Payer, council: str = "") -> Lineup:
        await self._catalog.warm(payer.keys)
        resolve = partial(
            resolve_lineup, payer.profile, council, payer.keys, payer.rules, self._catalog
        )
        lineup = resolve(self._room)
        # Without a cap, the slow look-up can wait until after the answer.
        is_capped = payer.is_shared or payer.caps != Caps()
        if is_capped and await self._finds_prices(lineup, payer):
            return resolve(self._room)
        return lineup

    async def _finds_prices(self, lineup: Lineup, payer: Payer) -> bool:
        keys = {key.id: key for key in payer.keys}
        routes = (route for seat in lineup.seats if seat.planned for route in seat.planned.routes)
        unpriced = {(route.key_id, route.model) for route in routes if route.price is None}
        return any([await self._catalog.price(keys[key_id], model) for key_id, model in unpriced])

    async def fund(
        self, question: Question, payer: Payer, input_tokens: int, drafted: Sequence[str] = ()
    ) -> Funded:
        """With `drafted`, the seats whose drafts are in hand, the plan only deepens those."""
        plan = await self._plan(question, payer, drafted)
        costing = Costing(
            plan, input_tokens, has_drafts=bool(drafted), is_first=question.parent_id is None
        )
        caps = CapCheck(payer, question.asker, time.time())
        money = {
            "estimate": costing.estimate(self._catalog, payer.keys),
            "rounds_estimate": costing.estimate(self._catalog, payer.keys, only_rounds=True),
            "ceiling": caps.ceiling(costing.upper(self._room), costing.spare(self._room)),
        }
        return Funded(plan.model_copy(update=money), caps)

    async def outlook(self, payer: Payer, council: str) -> Outlook | None:
        """None if the council cannot run."""
        question = Question(
            text="", asker=THE_OPERATOR, place=THE_TERMINAL, trigger="", council=council
        )
        try:
            plan = await self._plan(question, replace(payer, channel=None), ())
        except Refused:
            return None
        costing = Costing(plan, SHORT_QUESTION_TOKENS)
        return Outlook(costing.estimate(self._catalog, payer.keys), costing.upper(self._room))

    async def _plan(self, question: Question, payer: Payer, drafted: Sequence[str]) -> Plan:
        council = _council_for(question, payer)
        lineup = await self.lineup(payer, council)
        judge = lineup.seat(JUDGE)
        if not judge or not lineup.is_ready:
            raise NotFunded(_what_is_missing(lineup, payer, question))
        options = _options(question, payer, council, lineup)
        may_supercharge = _funds(payer, "supercharge")

        def charged(seat: PlannedSeat) -> PlannedSeat:
            is_on = may_supercharge and (seat.supercharge or options.supercharges(seat.name))
            return seat.model_copy(update={"supercharge": is_on})

        thinkers = lineup.thinkers
        if drafted:
            thinkers = sorted(thinkers, key=lambda seat: seat.name not in drafted)[: len(drafted)]
        return Plan(
            payer=payer.profile.account,
            payer_kind=payer.kind,
            council=council,
            is_default_council=lineup.is_default,
            thinkers=tuple(map(charged, thinkers)),
            judge=charged(judge),
            categorizer=lineup.seat(CATEGORIZER),
            helper=lineup.seat(HELPER),
            assistant=lineup.seat(ASSISTANT),
            options=options,
            no_retention=payer.rules.no_retention,
        )


def _council_for(question: Question, payer: Payer) -> str:
    named, channel = [name for name in payer.profile.councils if name], payer.channel
    council = payer.default_council if question.council is None else question.council
    if council and council not in named:
        known = f"Choose one of: {', '.join(named)}." if named else "Ask without naming one."
        raise Refused(f"There is no council by that name. {known}")
    if channel and channel.councils is not None and council not in channel.councils:
        funded = ", ".join(name or "main" for name in channel.councils) or "none"
        raise Refused(
            f"In this channel the shared keys pay only for these councils: {funded}. "
            f"{payer.way_out}"
        )
    return council


def _funds(payer: Payer, option: str) -> bool:
    funded = payer.channel.paid_options if payer.channel else None
    return funded is None or option in funded


def _options(question: Question, payer: Payer, council: str, lineup: Lineup) -> Options:
    seats = [seat for seat in (*lineup.thinkers, lineup.seat(JUDGE)) if seat]
    on_free_quota = any(seat.own.is_free for seat in seats)
    defaults = Options(rounds=0, memory=not on_free_quota, solution_path=not on_free_quota)
    asked = question.options
    options = asked.over(payer.profile.settings(council).options.over(defaults))
    names = [*(seat.name for seat in seats), EVERY_THINKER]
    if question.relation == "follow up" and not set(asked.supercharge or ()) <= set(names):
        raise Refused(f"Supercharge takes seats of this council: {', '.join(names)}.")
    for option, name in PAID_OPTIONS.items():
        if not _funds(payer, option):
            if getattr(asked, option):
                raise Refused(
                    f"In this channel the shared keys do not pay for {name}. Ask without. "
                    f"{payer.way_out}"
                )
            options = options.model_copy(update={option: SWITCHED_OFF[option]})
    if options.web_search and (why_not := _why_no_search(lineup, payer.rules)):
        if asked.web_search:
            raise Refused(f"{why_not} Ask without web search.")
        options = options.model_copy(update={"web_search": False})
    return options


def _why_no_search(lineup: Lineup, rules: Rules) -> str:
    if rules.no_retention:
        return "This workspace requires hosts that keep no text, and search engines may keep it."
    if all(seat.own.provider != "openrouter" for seat in lineup.thinkers):
        return "Web search works through OpenRouter, and no thinker sits there."
    return ""


def _what_is_missing(lineup: Lineup, payer: Payer, question: Question) -> str:
    if question.place.platform == TERMINAL:
        fix = "Add a key with `council keys add`, or fill seats with `council seats set`."
    elif not payer.is_shared:
        fix = "Add a key with `/council keys`, or fill seats with `/council seats`."
    else:
        who = "An admin" if payer.kind == "workspace" else "The operator"
        fix = f"{who} can fix that. {payer.way_out}"
    if not payer.keys:
        return f"No API key is set, so the council has no thinkers and no judge. {fix}"
    if all(bars := [why_barred(payer.rules, key) for key in payer.keys]):
        return f"None of the keys may be used here: {bars[0]}. {fix} Nothing was spent."
    lacks = []
    if (funded := len(lineup.thinkers)) < FEWEST_THINKERS:
        lacks.append(f"needs at least {FEWEST_THINKERS} funded thinkers and has {funded}")
    if not lineup.seat(JUDGE):
        lacks.append("has no judge")
    reasons = [
        f"{seat.name}: {seat.why_not}"
        for seat in lineup.seats
        if seat.why_not and seat.name in (*THINKERS, JUDGE)
    ]
    detail = f" ({'; '.join(reasons)})" if reasons else ""
    return f"The council {', and '.join(lacks)}{detail}. {fix} Nothing was spent."
