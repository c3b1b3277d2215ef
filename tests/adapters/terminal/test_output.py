import io

import pytest
from rich.console import Console

from adapters.terminal import output

LINK = "https://example.com/" + "a-b/" * 20
MODEL = "google/gemini-3.1-flash-lite"


@pytest.fixture
def screen(monkeypatch):
    written = io.StringIO()
    monkeypatch.setattr(output, "console", lambda **_: Console(file=written, width=50))
    return written


def test_lines_wrap_between_words_and_a_link_stays_whole(screen):
    output.say(f"{'overlapping ' * 6}{LINK}")
    assert screen.getvalue().splitlines() == [
        " ".join(["overlapping"] * 4),
        " ".join(["overlapping"] * 2),
        LINK,
    ]


def test_a_table_that_is_too_wide_breaks_no_id_and_names_its_figures(screen):
    row = ("judge", MODEL, "12", "The strongest model in this plan.")
    output.print_table(("Seat", "Model", "Calls", "Why"), [row])
    assert " ".join(screen.getvalue().split()) == f"judge {MODEL} · calls 12 · {row[3]}"
