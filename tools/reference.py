"""Writes docs/settings.md, docs/commands.md and .env.example from the code.

Usage: uv run python tools/reference.py [--check]
With --check it writes nothing, and fails if a file is stale.
"""

import inspect
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cyclopts import App, Parameter
from cyclopts.argument import Argument
from pydantic.fields import FieldInfo

from adapters.chat.commands import HANDLERS
from bot.main import COMMANDS, command_line
from bot.settings import Settings
from engine.providers.table import PROVIDERS

ROOT = Path(__file__).parent.parent
GENERATED = "<!-- Written by tools/reference.py. Change the code, then run that. -->"
SECTIONS = {"slack_": "Slack", "discord_": "Discord", "council_": "Council"}

SETTINGS_INTRO = """\
# Settings

Settings come from the environment and from one env file; the environment wins. The file is the
one that `COUNCIL_ENV_FILE` names, else `.env` in the current folder if there is one, else
`settings.env` in the data folder. `council setup` writes to the same file, and `council doctor`
says which it is. A blank value counts as unset. A change applies at the next start."""

PROVIDERS_INTRO = """\
These are the operator's keys; one is enough. `council keys add` stores a key encrypted instead.
A base URL gives a provider another address. For LM Studio, Ollama and a custom server the address
alone counts as a key."""

COMMANDS_INTRO = """\
# Commands

## In chat

Each follows `/council`. On Slack the first option is free text, and the others are written
`--name value`. A mention or a direct message also asks a question."""

TERMINAL_INTRO = """\
## In the terminal

The terminal acts as the operator. Commands exit 0 on success, 1 on a fault or a refusal, 2 on
wrong usage and 130 when stopped with Ctrl-C."""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows)
    cells = ((" ".join(cell.split()).replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def section(prefix: str) -> Iterator[tuple[str, str, str]]:
    """Each variable, its default and its meaning."""
    for name, field in Settings.model_fields.items():
        if name.startswith(prefix):
            yield name.upper(), default_of(field), field.description or ""


def default_of(field: FieldInfo) -> str:
    return str(field.default) if isinstance(field.default, str | int | float) else ""


def code(text: str) -> str:
    return text and f"`{text}`"


def settings_page() -> Iterator[str]:
    yield from (GENERATED, SETTINGS_INTRO, "## Providers", PROVIDERS_INTRO)
    yield table(
        ("Provider", "Key", "Base URL", "Default address"),
        (
            (p.name, f"`{p.id.upper()}_API_KEY`", f"`{p.id.upper()}_BASE_URL`", code(p.base_url))
            for p in PROVIDERS.values()
        ),
    )
    for prefix, title in SECTIONS.items():
        yield f"## {title}"
        rows = ((code(name), code(default), meaning) for name, default, meaning in section(prefix))
        yield table(("Variable", "Default", "Meaning"), rows)


def env_example() -> Iterator[str]:
    yield (
        "# Copy this to .env and run `chmod 600 .env`, or let `council setup` ask instead.\n"
        "# One provider key is enough, and `council ask` needs no chat token."
    )
    yield "\n".join(
        f"{p.id.upper()}_API_KEY=" if p.needs_key else f"# {p.id.upper()}_BASE_URL={p.base_url}"
        for p in PROVIDERS.values()
    )
    yield "SLACK_BOT_TOKEN=\nSLACK_APP_TOKEN=\nDISCORD_TOKEN="
    yield "# docs/settings.md explains these and the rest.\n" + "\n".join(
        f"# {name}={default}"
        for name, default, _ in section("council_")
        if not name.endswith(("_SECONDS", "_SCALE"))
    )


def commands_page() -> Iterator[str]:
    yield from (GENERATED, COMMANDS_INTRO)
    specs = [spec for spec, _ in HANDLERS.commands.values()]
    yield table(("Command", "Does"), ((f"`/council {spec.name}`", spec.summary) for spec in specs))
    for spec in specs:
        if spec.parameters:
            yield f"### /council {spec.name}"
            rows = ((code(p.name), p.type, p.description) for p in spec.parameters)
            yield table(("Option", "Takes", "Meaning"), rows)
    yield TERMINAL_INTRO
    for name in COMMANDS:
        root = command_line(name)
        yield from terminal_command(f"council {name}", root[name], root.default_parameter)


def terminal_command(path: str, app: App, defaults: Parameter | None) -> Iterator[str]:
    if app.default_command is None:
        for name in app:
            if not name.startswith("-"):
                yield from terminal_command(f"{path} {name}", app[name], defaults)
        return
    found = app.assemble_argument_collection(default_parameter=defaults, parse_docstring=True)
    arguments = [argument for argument in found if argument.show]
    yield f"### {path}"
    yield inspect.cleandoc(app.help).partition("\nArgs:")[0].strip()
    if arguments:
        yield table(("Argument", "Meaning"), map(argument_row, arguments))


def argument_row(argument: Argument) -> tuple[str, str]:
    is_option = argument.name.startswith("-")
    usage = ", ".join(argument.names)
    if is_option and argument.hint not in (bool, bool | None):
        usage += f" {'|'.join(argument.get_choices() or ['VALUE'])}"
    elif not is_option and not argument.required:
        usage = f"[{usage}]"
    return code(usage), argument.parameter.help or ""


def main(check: bool) -> int:
    pages = {
        "docs/settings.md": settings_page,
        "docs/commands.md": commands_page,
        ".env.example": env_example,
    }
    stale = []
    for name, page in pages.items():
        path, text = ROOT / name, "\n\n".join(page()) + "\n"
        if not check:
            path.write_text(text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != text:
            stale.append(name)
    if stale:
        sys.stderr.write(f"Stale: {', '.join(stale)}. Run: uv run python tools/reference.py\n")
    return int(bool(stale))


if __name__ == "__main__":
    raise SystemExit(main(check="--check" in sys.argv))
