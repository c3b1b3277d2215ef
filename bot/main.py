"""The `council` command. A new command or group is one row of COMMANDS."""

import gc
import inspect
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from bot import collector
from engine.errors import CouncilError
from engine.masking import mask

# Name: where it is under bot.commands, and its line in `council --help`. Only the command that
# runs is imported. It returns its exit code, or None for success.
COMMANDS = {
    "run": ("run:run", "Start the bot in Slack and Discord. The default."),
    "setup": ("setup:setup", "Connect models, Slack and Discord, step by step."),
    "doctor": ("doctor:doctor", "Check tokens, scopes, keys, seats and the database."),
    "ask": ("ask:ask", "Ask the council from the terminal."),
    "deeper": ("deeper:deeper", "Run critique rounds on an earlier run's drafts."),
    "history": ("history:history", "List and search the terminal's questions."),
    "show": ("runs:show", "Show a run with its drafts and provenance."),
    "export": ("runs:export", "Write a run as Markdown, JSON or HTML."),
    "eval": ("evaluate:evaluate", "Measure the council on questions with known answers."),
    "path": ("history:path", "Show or clear a conversation's solution path."),
    "keys": ("keys:keys", "Add, list and remove the operator's provider keys."),
    "seats": ("seats:seats", "Choose the models that sit on the operator's council."),
    "worker": ("worker:worker", "Take runs from the bot's queue, on PostgreSQL."),
    "boost": ("boost:boost", "Send calls to a stronger model for a while."),
    "defaults": ("defaults:defaults", "Save the options that questions start with."),
    "privacy": ("privacy:privacy", "Delete or export what is kept of a run, member or workspace."),
    "usage": ("usage:usage", "Show spend, tokens, latency, failures and ratings."),
    "admin": ("admin:admin", "Approve workspaces, and set caps, access and named councils."),
    "backup": ("storage:backup", "Copy the SQLite database, even while the bot runs."),
    "restore": ("storage:restore", "Verify a backup and put it in place."),
    "copy-database": ("storage:copy_database", "Move from SQLite to PostgreSQL."),
}
FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def command_line(chosen: str) -> App:
    """The chosen command describes itself in full; the rest need only their summaries."""
    app = App(
        name="council",
        help="Several models draft, one judge answers: in Slack, Discord and the terminal.",
        version=_version,
        default_parameter=Parameter(negative=(), show_default=False),
    )
    for place, (name, (target, summary)) in enumerate(COMMANDS.items()):
        text = None if name == chosen else summary
        app.command(f"bot.commands.{target}", name=name, help=text, sort_key=place)
    return app


async def execute(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit code."""
    # Bytes that are not text arrive as lone surrogates, which nothing further on can encode.
    arguments = [word.encode(errors="replace").decode() for word in arguments] or ["run"]
    try:
        command, bound, _ = command_line(arguments[0]).parse_args(
            arguments, exit_on_error=False, print_error=False
        )
        result = command(*bound.args, **bound.kwargs)
        return (await result if inspect.isawaitable(result) else result) or 0
    except CycloptsError as error:
        advice = "Add --help to see how to use it."
        if any(mask(word) != word for word in arguments):
            advice = "A key is never an argument: rotate that one, and give it at the prompt."
        _complain(f"{error}\n{advice}")
        return MISUSED
    except CouncilError as error:
        _complain(str(error))
        return FAILED


def main() -> int:
    collector.starting()
    if sys.platform == "win32":
        from asyncio import run
    else:
        from uvloop import run
    try:
        code = run(execute(sys.argv[1:]))
        sys.stdout.flush()
        gc.freeze()  # spares the interpreter a last walk over every object
        return code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # `council show … | head`; Python would complain again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        from bot.logs import trace

        _complain(f"Council hit a bug. Please report it, with this trace:\n{trace(error)}")
        return FAILED


def _version() -> str:
    from importlib.metadata import version

    return version("council-bot")


def _complain(message: str) -> None:
    from adapters.terminal.output import remark

    remark(mask(message), "red")
