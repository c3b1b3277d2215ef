"""Reads `--name value` options from a command that its platform does not parse."""

import re
from collections.abc import Sequence

from adapters.chat.inbound import Parameter

# Phones turn two hyphens into a dash, and straight quotes into curly ones.
_OPTION = re.compile(r"\s*(?:--|[—–])([A-Za-z][A-Za-z_-]*)(?=[\s=]|\Z)")
_VALUE = re.compile(r"""[\s=]\s*(?:["“]([^"”]*)["”]|(\S+))""")
_SWITCH = re.compile(r"(?:=|\s+(?=true|false))(true|false|on|off|yes|no)(?=\s|\Z)", re.IGNORECASE)


def read_typed(text: str, parameters: Sequence[Parameter]) -> dict[str, str]:
    """Options come first. From the first word that is not one, the rest is free text."""
    known = {parameter.name: parameter for parameter in parameters if parameter.type != "file"}
    values: dict[str, str] = {}
    at = 0
    while (option := _OPTION.match(text, at)) and (
        parameter := known.get(option[1].lower().replace("-", "_"))
    ):
        if parameter.type == "boolean":
            value = _SWITCH.match(text, option.end())
            is_off = value and value[1].lower() in ("false", "off", "no")
            values[parameter.name] = "false" if is_off else "true"
        else:
            value = _VALUE.match(text, option.end())
            values[parameter.name] = (value[1] or value[2] or "") if value else ""
        at = (value or option).end()
    if parameters and (rest := text[at:].strip()):
        values[parameters[0].name] = rest
    return values
