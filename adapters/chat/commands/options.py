"""A question's options, as a command's parameters and as a form's fields."""

from adapters.chat.context import Context
from adapters.chat.inbound import Parameter
from adapters.chat.ui import Choice, ChoiceField
from engine.errors import CouncilError
from engine.seats import MOST_ROUNDS, Options

MAIN_COUNCIL = "main"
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


def options_from(context: Context) -> tuple[Options, str | None]:
    """What was chosen for this question, and the council if one was named."""
    rounds = context.text("rounds")
    if "rounds" in context.values and rounds not in ("", *map(str, range(MOST_ROUNDS + 1))):
        raise CouncilError(f"Rounds are a number from 0 to {MOST_ROUNDS}.")
    switches = {name: context.text(name) == "true" for name in SWITCHES if context.text(name)}
    switches |= dict.fromkeys(SWITCHES.keys() & context.items("options"), True)
    options = Options(
        rounds=int(rounds) if rounds else None,
        supercharge=tuple(context.text("supercharge").lower().replace(",", " ").split()) or None,
        **switches,
    )
    council = context.text("council").lower()
    return options, "" if council == MAIN_COUNCIL else council or None


async def fields_for(context: Context) -> list[ChoiceField]:
    rounds = [Choice(str(number), str(number)) for number in range(MOST_ROUNDS + 1)]
    switches = [Choice(name, description) for name, description in SWITCHES.items()]
    return [
        ChoiceField("rounds", "Critique rounds", choices=rounds),
        ChoiceField("options", "Options", choices=switches, many=True),
    ]
