"""The commands that Discord is told about, and the values in a use of one."""

from collections.abc import Mapping, Sequence
from typing import Any

from adapters.chat.inbound import CommandSpec, Parameter, Values
from adapters.discord.components import Json, label

SLASH_COMMAND, MESSAGE_COMMAND = 1, 3
SUBCOMMAND = 1
OPTION_TYPES = {"text": 3, "integer": 4, "boolean": 5, "file": 11}
LONGEST_DESCRIPTION = 100

# Installed by a server only, and used there or in a DM with the bot. Where only a user has
# installed an app, it can neither open a thread nor write with its own token.
AVAILABILITY = {"integration_types": [0], "contexts": [0, 1]}


def definitions(commands: Sequence[CommandSpec]) -> list[Json]:
    council = {
        "type": SLASH_COMMAND,
        "name": "council",
        "description": "Several models draft, one judge answers",
        "options": [_subcommand(command) for command in commands],
    }
    about_a_message = {"type": MESSAGE_COMMAND, "name": "Ask the council"}
    return [council | AVAILABILITY, about_a_message | AVAILABILITY]


def _subcommand(command: CommandSpec) -> Json:
    return {
        "type": SUBCOMMAND,
        "name": command.name,
        "description": label(command.summary, LONGEST_DESCRIPTION),
        "options": [_option(parameter) for parameter in command.parameters],
    }


def _option(parameter: Parameter) -> Json:
    return {
        "type": OPTION_TYPES[parameter.type],
        "name": parameter.name,
        "description": label(parameter.description, LONGEST_DESCRIPTION),
    }


def verb_and_values(data: Mapping[str, Any]) -> tuple[str, Values]:
    [subcommand] = data["options"]
    return subcommand["name"], {
        option["name"]: _as_text(option["value"])
        for option in subcommand.get("options", ())
        if option["type"] != OPTION_TYPES["file"]
    }


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
