import json
import logging
import warnings

import pytest
import stamina

from bot.logs import configure_logs
from bot.settings import load_settings
from engine.context import current_run
from tests.bot.terminal import KEY

TOKEN = "a-token-of-no-known-shape"
PRIVATE = "the merger closes on Friday"


@pytest.fixture
def logged(capsys):
    def read(write, **settings):
        environ = {"COUNCIL_LOG_LEVEL": "debug", "DISCORD_TOKEN": TOKEN} | settings
        configure_logs(load_settings(environ))
        write()
        return capsys.readouterr().err

    return read


def test_a_line_is_json_with_the_run_id_and_no_secret(logged):
    def write():
        token = current_run.set("abc123")
        logging.getLogger("engine.council").debug("tried %s\nand %s", KEY, TOKEN)
        current_run.reset(token)

    line = logged(write)
    entry = json.loads(line)
    assert (entry["level"], entry["run_id"]) == ("debug", "abc123")
    assert entry["message"].startswith("tried ")
    assert KEY not in line and TOKEN not in line


@pytest.mark.parametrize("style", ["json", "text"])
def test_a_traceback_says_where_and_what_but_quotes_nothing(logged, style):
    def write():
        try:
            try:
                raise KeyError(PRIVATE)
            except KeyError as cause:
                raise ExceptionGroup(PRIVATE, [ValueError(PRIVATE)]) from cause
        except ExceptionGroup as error:
            logging.getLogger("adapters.chat").exception("a click failed: %r", error)

    text = logged(write, COUNCIL_LOG_FORMAT=style)
    assert all(part in text for part in ("KeyError", "ValueError", "test_logs.py", "in write"))
    assert PRIVATE not in text


def test_libraries_keep_their_payloads_to_themselves(logged):
    def write():
        chatty = logging.getLogger("slack_sdk.test")
        chatty.setLevel(logging.DEBUG)
        chatty.debug(PRIVATE)
        logging.getLogger("slack_bolt").error(f"Failed to run listener (error: {PRIVATE})")
        logging.getLogger("discord.gateway").warning("Unknown event %s", PRIVATE)
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.warn(PRIVATE, stacklevel=1)

    text = logged(write)
    assert "Failed to run listener" in text and "Unknown event" in text
    assert len(text.splitlines()) == 3 and PRIVATE not in text


@pytest.mark.parametrize(
    ("warning", "kept"),
    [(f"Can't read event '{PRIVATE}'", "Can't read event"), ("can't " * 50, "can't " * 16 + "can")],
)
def test_a_library_is_quoted_past_an_apostrophe_for_100_characters(logged, warning, kept):
    line = logged(lambda: logging.getLogger("discord.gateway").warning(warning))
    opening = json.loads(line)["message"].rpartition(" (")[0]
    assert opening.startswith(kept) and len(opening) <= 100 and PRIVATE not in line


def test_an_outage_does_not_flood_the_log_with_retries(logged):
    def write():
        with pytest.raises(OSError):
            for attempt in stamina.retry_context(on=OSError, attempts=2, wait_max=0):
                with attempt:
                    raise OSError

    assert logged(write) == ""
