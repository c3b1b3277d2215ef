import io

import pytest
from rich.console import Console

from adapters.terminal.live import View
from adapters.terminal.prose import Prose
from engine.events import AnswerBegan, AnswerGrew, fold
from tests.samples import new_run, sample_call

ANSWER = """# Plan
Use `List<String>`, or List<Thing> and <div>this</div>.

1. first

2. second

```python
def one():

    return 1
```

| Option | Why |
|---|---|
| a | b |

[1]: https://example.com/source
![chart](https://example.com/chart.png) [bold]as typed[/bold] :smile:"""


def screen(width=60, **options):
    return Console(file=io.StringIO(), width=width, height=20, **options)


def drawn(renderable, **options):
    console = screen(**options)
    console.print(renderable)
    return console.file.getvalue()


def test_the_status_shows_seats_and_a_marked_preview_until_the_answer_starts():
    run = new_run(phase="drafting")
    run.calls = [
        sample_call(0, "gemini", state="thinking", text="", first_word_at=None),
        sample_call(1, "deepseek", state="writing", text="Early words"),
    ]
    view = View(screen())
    status = " ".join(drawn(view.frame(run)).split())
    assert all(s in status for s in ("gemini thinking", "deepseek writing", "judge waiting"))
    assert "Draft from deepseek, not the answer: Early words" in status
    fold(run, AnswerGrew("The answer"))
    assert drawn(view.frame(run)).strip() == "The answer"


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_a_streamed_answer_ends_up_as_if_printed_at_once(piece):
    run, view = new_run(), View(screen())
    for start in range(0, len(ANSWER), piece):
        fold(run, AnswerGrew(ANSWER[start : start + piece]))
        view.frame(run)
    assert "second" in view.console.file.getvalue()
    view.finish(run)
    assert view.console.file.getvalue().split() == drawn(Prose(ANSWER)).split()


def test_rendering_drops_nothing():
    text = drawn(Prose(ANSWER), width=100)
    kept = ("List<Thing>", "<div>this</div>", "/source", "/chart.png", "[bold]as", ":smile:")
    assert [part for part in kept if part not in text] == []
    assert drawn(Prose(f"| a | b |\n|-|-|\n| {'x' * 90} | c |"), width=40).count("x") == 90


def test_a_new_judge_attempt_is_set_apart_and_printed_whole():
    run, view = new_run(), View(screen())
    fold(run, AnswerGrew("Old start.\n\nOld middle\n"))
    view.frame(run)
    fold(run, AnswerBegan(warning="A stand-in judged."))
    fold(run, AnswerGrew("New answer."))
    view.finish(run)
    text = view.console.file.getvalue()
    order = [text.index(p) for p in ("Old start", "broke off", "A stand-in judged", "New answer")]
    assert order == sorted(order)


@pytest.mark.parametrize(
    "text",
    [
        "a\x1b]0;title\x07b",
        "a&#27;]0;t&#7; &#x202e;",
        "<http://a.example/%1b]0;t%07>",
        "[a](x:\x9b)",
    ],
)
def test_no_spelling_of_a_control_code_reaches_the_terminal(text):
    shown = drawn(Prose(text), force_terminal=True, color_system=None)
    assert shown.strip() and not set(shown) & set("\x1b\x07\x9b\u202e")
