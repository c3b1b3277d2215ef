"""Structured logs that carry the run id, and hold no keys, questions or answers."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Sequence
from datetime import UTC, datetime

from adapters.chat.outbound import WriteFailed
from adapters.terminal.dialect import inert
from bot.settings import Settings
from engine.context import current_run
from engine.errors import CouncilError
from engine.masking import mask

OWN_LOGGERS = ("bot", "adapters", "engine", "migrations")
# Libraries quote payloads even in warnings, so only the words before any data are kept.
OPENING_WORDS = re.compile(r"(?:[A-Za-z0-9 ,./_-]|(?<=n)'(?=t )){0,100}")


def configure_logs(settings: Settings, level: str | None = None) -> None:
    """`level` applies when the operator has chosen none."""
    if level is None or "council_log_level" in settings.model_fields_set:
        level = settings.council_log_level
    style = settings.council_log_format
    as_json = style == "json" or (style == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter([s.get_secret_value() for s in settings.secrets], as_json))
    handler.addFilter(lambda record: _is_own(record) or record.levelno >= logging.WARNING)
    handler.setLevel(level.upper())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in OWN_LOGGERS:
        logging.getLogger(name).setLevel(level.upper())
    logging.getLogger("stamina").setLevel(logging.ERROR)  # a line for every retry of every query
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # its report on a bad call prints the arguments


def trace(error: BaseException) -> str:
    """A traceback without the exceptions' messages, which may quote anything."""
    lines: list[str] = []
    seen: set[int] = set()
    pending: list[BaseException | None] = [error]
    while pending:
        current = pending.pop()
        if current is None or id(current) in seen:
            continue
        seen.add(id(current))
        lines.append(f"{'from ' if lines else ''}{_name(current)}")
        for frame, line in traceback.walk_tb(current.__traceback__):
            lines.append(f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}")
        pending.append(current.__cause__ or current.__context__)
        if isinstance(current, BaseExceptionGroup):
            pending.extend(current.exceptions)
    return "\n".join(lines)


def _name(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, OSError) and error.errno:
        return f"{name} (errno {error.errno})"
    # A database's OperationalError is about the server or the file, never about a row.
    is_safe = isinstance(error, WriteFailed) or name == "OperationalError"
    return f"{name}: {getattr(error, 'orig', error)}" if is_safe else name


def _is_own(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] in OWN_LOGGERS


def _argument(value: object) -> object:
    if isinstance(value, BaseException) and not isinstance(value, CouncilError):
        return _name(value)
    return value


def _message(record: logging.LogRecord) -> str:
    template = str(_argument(record.msg))
    if not _is_own(record):
        opening = OPENING_WORDS.match(template)
        return f"{opening[0].strip() if opening else ''} ({record.filename}:{record.lineno})"
    if record.args and isinstance(record.args, tuple):
        return template % tuple(map(_argument, record.args))
    return record.getMessage() if record.args else template


class _Formatter(logging.Formatter):
    def __init__(self, secrets: Sequence[str], as_json: bool) -> None:
        super().__init__()
        self._secrets = secrets
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": mask(_message(record), self._secrets),
        }
        if run_id := current_run.get():
            entry["run_id"] = run_id
        if record.exc_info and record.exc_info[1]:
            entry["trace"] = mask(trace(record.exc_info[1]), self._secrets)
        if self._as_json:
            return json.dumps(entry)
        run = f" [{run_id}]" if run_id else ""
        line = f"{self.formatTime(record, '%H:%M:%S')} {entry['level']:7}{run} {entry['message']}"
        return inert(f"{line}\n{entry.get('trace', '')}".rstrip())
