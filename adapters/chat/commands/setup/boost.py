"""`/council boost`: sends calls to a stronger model for a while."""

from dataclasses import replace

from adapters.chat.commands.setup.panel import OUT_OF_DATE, Panel, seats_field, whole_number
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.inbound import Parameter
from adapters.chat.markdown import literal
from adapters.chat.scope import MINE
from adapters.chat.typed import read_typed
from adapters.chat.ui import (
    Block,
    Buttons,
    Choice,
    ChoiceField,
    Form,
    Select,
    Small,
    Text,
    TextField,
)
from engine.errors import CouncilError
from engine.seats import JUDGE, THINKERS, Boost, Target
from engine.setup.boosting import end_boost, revise_boost, start_boost
from engine.setup.facts import boost_state

handlers = Handlers()

ABOUT = (
    "Boost sends calls to a stronger model, at that model's price. If it fails, the seat's own "
    "model answers, and the call is not counted. A supercharged seat counts as one call."
)
ONE_QUESTION, ALWAYS = "question", "always"
SPANS = [
    Choice(ONE_QUESTION, "For one question"),
    *(Choice(str(calls), f"For the next {calls} calls") for calls in (5, 10, 25)),
    Choice(ALWAYS, "Until it is turned off"),
]
PARAMETERS = (
    Parameter("model", "A provider and a model id, or off; leave it out to choose from a list"),
    Parameter("next", "Only for this many calls", "integer"),
    Parameter("seats", "Only for these seats, such as judge,gemini"),
)


@handlers.command("boost", "Send calls to a stronger model for a while", *PARAMETERS)
async def boost_command(context: Context) -> None:
    # As on the command line, options may follow the model.
    words, dashes, options = context.text("model").replace("—", "--").partition(" --")
    trailing = read_typed(dashes + options, PARAMETERS)
    context = replace(context, values={**context.values, **trailing})
    panel = await Panel.of(context, MINE)
    calls, seats = context.text("next"), context.text("seats").lower().replace(",", " ").split()
    match words.split():
        case [] if not (calls or seats):
            pass
        case ["off"]:
            await end_boost(panel.editor)
        case [provider, model] if "model" not in trailing:
            target = Target(provider=provider, model=model)
            limit = whole_number(calls, "The number of calls") if "next" in context.values else None
            await start_boost(panel.editor, target, calls=limit, seats=seats)
        case _:
            raise CouncilError(
                "Give a provider and a model id, as in `/council boost openrouter vendor/model`, "
                "or choose from a list with `/council boost` alone."
            )
    await _show(panel)


@handlers.action("boost")
async def open_boost(context: Context, scope: str) -> None:
    await _show(await Panel.of(context, scope))


async def _show(panel: Panel) -> None:
    profile = await panel.context.council.profiles.of(panel.scope.account)
    boost = profile.boost
    blocks: list[Block] = [Text(literal(boost_state(boost))), Small(ABOUT)]
    buttons = [panel.button("Choose a model", "models", "boost", "-", style="primary")]
    if not profile.keys:
        blocks.append(Text(f"Boost runs on {panel.whose} own keys, and there is none yet."))
        buttons = [panel.button("Add a key", "key_form", style="primary")]
    if boost and boost.is_active:
        span = ONE_QUESTION if boost.one_question else str(boost.calls_left or ALWAYS)
        blocks.append(Select("For how long", panel.scope.action("boost_span"), SPANS, span))
        blocks += await _unused(panel)
        buttons += [
            panel.button("Seats and calls", "boost_form"),
            panel.button("Turn off", "boost_off", style="danger"),
        ]
    await panel.show("Boost", [*blocks, Buttons([*buttons, panel.button("Seats", "seats")])])


async def _unused(panel: Panel) -> list[Block]:
    seats = [seat.planned for seat in (await panel.editor.lineup()).seats if seat.planned]
    if any(route.via == "boost" for seat in seats for route in seat.routes):
        return []
    return [
        Text("**No seat would take it now:** its key is gone or barred, or its seats are empty.")
    ]


async def _active(panel: Panel) -> Boost | None:
    boost = (await panel.context.council.profiles.of(panel.scope.account)).boost
    return boost if boost and boost.is_active else None


async def pick(panel: Panel, target: Target) -> None:
    """A new boost starts with the shortest span, and a running one keeps its own."""
    if await _active(panel):
        await revise_boost(panel.editor, target=target)
    else:
        await start_boost(panel.editor, target, one_question=True)
    await _show(panel)


@handlers.action("boost_span")
async def set_span(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    if (span := panel.choice) not in (choice.value for choice in SPANS):
        raise CouncilError(OUT_OF_DATE)
    calls = int(span) if span.isdigit() else None
    await revise_boost(panel.editor, calls_left=calls, one_question=span == ONE_QUESTION)
    await _show(panel)


@handlers.action("boost_form")
async def open_form(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    boost = await _active(panel)
    fields: list[ChoiceField | TextField] = [
        seats_field(
            (JUDGE, *THINKERS),
            boost.seats if boost else (),
            "With none ticked, it covers them all.",
        ),
        TextField("calls", "Number of calls", hint="Blank keeps the span as it is."),
    ]
    await context.open(Form("Boost", panel.scope.action("boost_set"), fields))


@handlers.action("boost_set")
async def set_terms(context: Context, scope: str) -> None:
    panel, calls = await Panel.of(context, scope), context.text("calls")
    changes: dict[str, object] = {"seats": tuple(context.items("seats"))}
    if calls:
        changes |= {"calls_left": whole_number(calls, "The number of calls"), "one_question": False}
    await revise_boost(panel.editor, **changes)
    await _show(panel)


@handlers.action("boost_off")
async def turn_off(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await end_boost(panel.editor)
    await _show(panel)
