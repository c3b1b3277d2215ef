"""Asking the person at the keyboard, and reading what is piped in."""

import getpass
import signal
import sys
from collections.abc import Callable
from typing import TypeVar

from adapters.terminal.output import remark
from engine.errors import CouncilError

Input = TypeVar("Input", str, bytes)

LONGEST_INPUT = 1_000_000
"""Bytes. The longest question fits in any script, and an endless pipe is refused."""


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def piped_text() -> str:
    data = _interruptibly(lambda: sys.stdin.buffer.read(LONGEST_INPUT + 1))
    if len(data) > LONGEST_INPUT:
        raise CouncilError("Standard input is too long, at over 1 MB. Give a file with --attach.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise CouncilError("Standard input is not UTF-8 text. Convert it to UTF-8.") from None


def read_lines(prompt: str) -> str:
    remark(prompt)
    return piped_text()


def read_line(prompt: str) -> str:
    return _interruptibly(lambda: input(f"{prompt}: ")).strip()


def read_secret(prompt: str) -> str:
    """From a hidden prompt, or from standard input when that is a pipe."""
    if not sys.stdin.isatty():
        return piped_text().strip()
    return _interruptibly(lambda: getpass.getpass(f"{prompt} (hidden): ")).strip()


def agrees(question: str, *, default: bool = False) -> bool:
    while True:
        answer = read_line(f"{question} [{'Y/n' if default else 'y/N'}]").lower()
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default


def confirm(question: str) -> None:
    """Return only if the person says yes."""
    if not sys.stdin.isatty():
        raise CouncilError(f"{question} Add --yes to confirm without a terminal.")
    if not agrees(question):
        raise CouncilError("Nothing was changed.")


def _interruptibly(read: Callable[[], Input]) -> Input:
    # asyncio's handler only cancels the task, which a blocked read would never notice.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return read()
    except EOFError:
        raise CouncilError("\nThe input ended. What was saved so far is kept.") from None
    finally:
        signal.signal(signal.SIGINT, earlier)
