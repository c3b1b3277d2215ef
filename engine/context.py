"""The run that the current task works for, so that logs can carry its id."""

from contextvars import ContextVar

current_run: ContextVar[str | None] = ContextVar("current_run", default=None)
