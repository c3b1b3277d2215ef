"""A question's options, as a command's parameters and as a form's fields."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from adapters.chat.context import Context
from adapters.chat.inbound import Parameter
from adapters.chat.ui import Choice, ChoiceField
from engine.errors import CouncilError
from engine.plan import Estimate, Plan, Question
from engine.seats import EVERY_THINKER, JUDGE, MOST_ROUNDS, THINKERS, Options, seats_named
from engine.teams.councils import MAIN, council_named, named_councils
from engine.wording import cost_range, count

SWITCHES = {
    "creative": "Push the thinkers toward unusual ideas",
    "web_search": "Search the web, through OpenRouter",
    "categorize": "Pick angles that suit the question",
    "memory": "Recall earlier answers from this channel",
    "solution_path": "Keep a running summary of a long thread",
}
PARAMETERS = (
    Parameter("rounds", f"Critique rounds, 0 to {MOST_ROUNDS}", "integer"),
    Parameter("council", "A named council"),
    Parameter("supercharge", "Seats that make four attempts and merge them, such as judge,gemini"),
    *(Parameter(name, description, "boolean") for name, description in SWITCHES.items()),
)
BOXES = (*SWITCHES, JUDGE, EVERY_THINKER, *THINKERS)
"""Open forms name these by position, so a new one goes at the end."""
USUAL_COUNCIL = "*"
STOCK = Options(rounds=0, memory=True, solution_path=True)
LOOK_UP_SECONDS = 1
"""A form must open within moments of the click, with the saved defaults or without."""


@dataclass(frozen=True)
class Defaults:
    """What a question would get if it chose nothing."""

    options: Options = STOCK
    council: str = ""
    councils: Sequence[str] = ()
    seats: Sequence[str] = (JUDGE, EVERY_THINKER)
    """Those that can be supercharged, and are not always."""
    one_round: Estimate | None = None

    @property
    def mark(self) -> str:
        """Travels with a form. Only what differs from it is the asker's own choice, so that the
        rest follows whichever council they pick."""
        ticked = _ticked(self.options) & {*SWITCHES, *self.seats}
        return f"{self.options.rounds or 0}{sum(1 << BOXES.index(box) for box in ticked)}"


def options_from(context: Context, mark: str = "") -> tuple[Options, str | None]:
    """What was chosen for this question, and the council if one was named."""
    rounds, council = context.text("rounds"), context.text("council")
    if rounds not in ("", *map(str, range(MOST_ROUNDS + 1))):
        raise CouncilError(f"Rounds are a number from 0 to {MOST_ROUNDS}.")
    chosen = _changed_boxes(context, mark) if mark else _typed(context)
    if rounds and rounds != mark[:1]:
        chosen["rounds"] = int(rounds)
    named = None if council in ("", USUAL_COUNCIL) else council_named(council)
    return Options.model_validate(chosen), named


async def defaults_for(context: Context, parent_id: str | None) -> Defaults:
    defaults = Defaults()
    question = Question(
        text="A question still to be written",
        asker=context.person,
        place=context.turn.place,
        trigger=context.turn.trigger,
        parent_id=parent_id,
    )
    with suppress(CouncilError, TimeoutError):  # the submit will say what is wrong
        async with asyncio.timeout(LOOK_UP_SECONDS):
            defaults = Defaults(councils=await _councils(context))
            plan = await context.council.quote(question, context.standing)
            councils = await _councils(context, plan.payer)
            defaults = _defaults_of(plan, councils)
            with_a_round = question.model_copy(update={"options": Options(rounds=1)})
            deeper = await context.council.quote(with_a_round, context.standing)
            defaults = _defaults_of(plan, councils, deeper.rounds_estimate)
    return defaults


def fields_for(defaults: Defaults, typed: Options, council: str | None) -> list[ChoiceField]:
    """Three fields. Named councils take Supercharge's, which then joins the other options."""
    options = typed.over(defaults.options)
    ticked = sorted(_ticked(options))
    counts = [_rounds_choice(number, defaults.one_round) for number in range(MOST_ROUNDS + 1)]
    rounds = ChoiceField(
        "rounds",
        "Critique rounds",
        hint="The thinkers read each other's drafts and revise their own.",
        choices=counts,
        selected=[str(options.rounds or 0)],
    )
    switches = [Choice(name, description) for name, description in SWITCHES.items()]
    seats = [_supercharge_choice(seat) for seat in defaults.seats]
    if not defaults.councils:
        hint = "Four attempts and a merge: five calls for each seat."
        return [
            rounds,
            ChoiceField("options", "Options", choices=switches, selected=ticked, many=True),
            ChoiceField(
                "seats", "Supercharge", hint=hint, choices=seats, selected=ticked, many=True
            ),
        ]
    councils = [
        Choice(USUAL_COUNCIL, f"{defaults.council or MAIN} (as usual)"),
        *(Choice(n, n) for n in (MAIN, *defaults.councils) if n != (defaults.council or MAIN)),
    ]
    picked = [c.value for c in councils if council is not None and c.value == (council or MAIN)]
    return [
        ChoiceField("council", "Council", choices=councils, selected=picked or [USUAL_COUNCIL]),
        rounds,
        ChoiceField("options", "Options", choices=switches + seats, selected=ticked, many=True),
    ]


def _typed(context: Context) -> dict[str, object]:
    seats = seats_named(context.text("supercharge"))
    switches = {name: context.text(name) == "true" for name in SWITCHES if context.text(name)}
    return {**switches, "supercharge": seats or None}


def _changed_boxes(context: Context, mark: str) -> dict[str, object]:
    if not (len(mark) > 1 and mark.isdecimal()):
        raise CouncilError("That form is out of date. Ask again with `/council ask`.")
    shown = {box for place, box in enumerate(BOXES) if int(mark[1:]) >> place & 1}
    ticked = {*context.items("options"), *context.items("seats")}
    changed = shown ^ ticked
    chosen: dict[str, object] = {name: name in ticked for name in SWITCHES if name in changed}
    if changed - SWITCHES.keys():
        chosen["supercharge"] = tuple(sorted(ticked - SWITCHES.keys()))
    return chosen


def _ticked(options: Options) -> set[str]:
    return {*(name for name in SWITCHES if getattr(options, name)), *(options.supercharge or ())}


def _defaults_of(plan: Plan, councils: list[str], one_round: Estimate | None = None) -> Defaults:
    saved = plan.options.supercharge or ()
    optional = [
        s.name for s in (plan.judge, *plan.thinkers) if s.name in saved or not s.supercharge
    ]
    # Another council has other thinkers, and the options' field has room for five more boxes.
    seats = [JUDGE, EVERY_THINKER] if councils else [*optional, EVERY_THINKER]
    return Defaults(plan.options, plan.council, councils, seats, one_round)


async def _councils(context: Context, *payers: str) -> list[str]:
    accounts = [context.person.member, *payers, *filter(None, [context.person.workspace])]
    profiles = await context.council.profiles.of_each(accounts)
    return sorted({name for one in profiles if one.keys for name in named_councils(one)})


def _rounds_choice(number: int, one: Estimate | None) -> Choice:
    if not number:
        return Choice("0", "None")
    if one is None:
        return Choice(str(number), count(number, "round"))
    extra = one.model_copy(update={"low": one.low * number, "high": one.high * number})
    return Choice(str(number), count(number, "round"), f"Extra cost: {cost_range(extra)}")


def _supercharge_choice(seat: str) -> Choice:
    names = {JUDGE: "the judge", EVERY_THINKER: "every thinker"}
    return Choice(seat, f"Supercharge {names.get(seat, seat)}")
