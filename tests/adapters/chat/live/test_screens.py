from decimal import Decimal

import pytest

from adapters.chat.live import question_screen, thread_title
from adapters.chat.live.pages import final_pages, live_pages
from adapters.chat.live.status_screen import preview_of, status_screen
from adapters.chat.markdown import Splitter
from adapters.chat.ui import Buttons, Prepared, Small, Text
from adapters.discord.dialect import DiscordDialect
from adapters.slack.dialect import SlackDialect
from engine.plan import Estimate
from engine.providers.exchange import Failure, Source
from engine.seats import Options
from tests.samples import ANSWER, DRAFTS, new_run, sample_call, sample_run

DISCORD = DiscordDialect()


def ended(run, dialect):
    return final_pages(run, dialect, Splitter(dialect))


def words(screen):
    return "\n".join(
        block.text if isinstance(block, Prepared) else block.markdown
        for block in screen.blocks
        if isinstance(block, Prepared | Small | Text)
    ).replace("\\", "")


def buttons(screen):
    rows = (block for block in screen.blocks if isinstance(block, Buttons))
    return {button.label: button.action for row in rows for button in row.items}


def test_the_status_names_every_seat_and_what_it_is_doing():
    failure = Failure(kind="rate_limit")
    calls = [
        sample_call(0, "gemini", state="writing"),
        sample_call(1, "deepseek", state="thinking", text=""),
        sample_call(2, "gptoss", state="failed", failure=failure),
    ]
    run = new_run(phase="drafting", calls=calls)
    screen = status_screen(run)
    for seat in ("gemini writing", "deepseek thinking", "gptoss failed (rate", "judge waiting"):
        assert seat in words(screen)
    assert buttons(screen) == {"Stop": f"stop|{run.id}"}
    calls[0].state = "done"
    assert buttons(status_screen(run))["Answer now"] == f"answer_now|{run.id}"


def test_the_status_shows_rounds_their_cost_and_any_wait():
    run = new_run(phase="critiquing", round=1, waiting="Rate limited", waiting_until=0.1)
    extra = Estimate(low=Decimal("0.02"), high=Decimal("0.05"))
    run.plan = run.plan.model_copy(update={"options": Options(rounds=3), "rounds_estimate": extra})
    shown = words(status_screen(run))
    assert "round 1 of 3" in shown
    assert "3 critique rounds: $0.02–$0.05" in shown
    assert "Rate limited (up to 10 s)" in shown


def test_the_preview_is_the_first_draft_that_still_counts():
    calls = [
        sample_call(0, "gemini", first_word_at=3),
        sample_call(1, "deepseek", first_word_at=2),
        sample_call(2, "gptoss", first_word_at=1, state="failed"),
        sample_call(3, "gptoss", first_word_at=1, text="\n"),
    ]
    assert new_run(calls=calls).first_draft.seat == "deepseek"


def test_a_full_preview_stops_changing_and_closes_its_fence():
    text = "```python\n" + "print(1)\n" * 400
    short, long = (preview_of(sample_call(text=text * n), DISCORD) for n in (1, 2))
    assert short == long
    assert short.count("```") == 2


def test_an_answer_is_one_message_with_its_footer():
    source = Source(url="https://example.com/a_(b) c", title="A [study]")
    run = sample_run(warning="A stand-in judged.", notes=["One draft was cut off."])
    run.calls[0].sources = (source, Source(url="javascript:alert(1)", title="trap"))
    [page] = ended(run, DISCORD)
    shown = words(page.screen)
    expected = ("A stand-in", ANSWER, "cut off", "2 of 3", "(https://example.com/a_%28b%29%20c)")
    positions = [shown.index(part) for part in (*expected, "$0.004 · Ada's key")]
    assert positions == sorted(positions)
    assert "trap" not in shown
    assert list(buttons(page.screen)) == [*DRAFTS, "Follow up", "Provenance", "More"]
    assert buttons(page.screen)["gptoss"] == f"draft|{run.id}|gptoss"


@pytest.mark.parametrize("notes", [1, 4, 40])
@pytest.mark.parametrize("length", [100, 2700, 2850, 3300, 9000])
def test_notes_never_overflow_a_message_and_are_never_cut(notes, length):
    told = [f"Note {n}: " + "seat failed, add credit. " * 6 + "end" for n in range(notes)]
    pages = ended(sample_run(answer="word " * (length // 5), notes=told), DISCORD)
    shown = [words(page.screen) for page in pages]
    assert max(map(len, shown)) <= 4000
    assert all(note in "".join(shown) for note in told)
    assert [bool(buttons(page.screen)) for page in pages] == [False] * (len(pages) - 1) + [True]


@pytest.mark.parametrize(("retry_at", "offered"), [(None, []), (2e9, ["Retry then"])])
def test_a_failed_run_gives_its_causes_and_a_retry(retry_at, offered):
    calls = [sample_call(0, state="failed", text="")]
    run = sample_run(status="failed", answer="", calls=calls, notes=["Add credit."], verdict=None)
    run.retry_at = retry_at
    [page] = ended(run, SlackDialect())
    assert "could not answer" in page.text
    assert "Add credit" in page.text
    assert list(buttons(page.screen)) == ["Retry", *offered, "Provenance", "More"]


def test_a_run_stopped_while_drafting_keeps_the_draft_that_was_showing():
    [page] = ended(sample_run(status="stopped", answer="", verdict=None), DISCORD)
    assert "Stopped" in page.text
    assert DRAFTS["gemini"] in page.text


@pytest.mark.parametrize("answer", ["\n", "**", "## "])
def test_a_warning_or_markup_alone_is_not_a_first_word(answer):
    run = new_run(phase="judging", warning="A stand-in judged.", answer=answer)
    assert live_pages(run, DISCORD, Splitter(DISCORD), append_only=False, stop=True) == []


@pytest.mark.parametrize("text", ["Why? " * 5000, "Why?\n" * 40])
def test_a_long_question_is_an_excerpt_with_the_rest_a_click_away(text):
    run = new_run(text=text)
    assert len(words(question_screen(run))) < min(1100, len(text))
    assert buttons(question_screen(run)) == {"Whole question": f"question|{run.id}"}
    assert len(thread_title(run)) <= 100


def test_a_short_question_is_shown_whole():
    screen = question_screen(new_run(text="Tabs,\nor spaces?"))
    assert "Ada" in words(screen)
    assert "or spaces?" in words(screen)
    assert not buttons(screen)
