"""Words that must not turn up where they do not belong, and the places to look."""

import base64
import io
import logging
from contextlib import contextmanager

from bot.logs import configure_logs
from tests.bot.terminal import logs_restored


def spellings(word):
    """As it is, and as base64 would write it from each of its three alignments."""
    plain = word.encode()
    return [plain, *(base64.b64encode(plain[skip:])[:-4] for skip in range(3))]


def found_in(content, words):
    content = content.encode(errors="replace") if isinstance(content, str) else content
    return [word for word in words if any(form in content for form in spellings(word))]


def bytes_under(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@contextmanager
def debug_log(settings):
    """The log as an operator gets it at debug level."""
    written = io.StringIO()
    with logs_restored():
        configure_logs(settings, "debug")
        logging.getLogger().handlers[0].setStream(written)
        yield written
