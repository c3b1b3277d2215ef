import re

import pytest
from hypothesis import given, settings

from adapters.chat.markdown import literal
from adapters.slack.dialect import SlackDialect, plain, to_mrkdwn
from tests.answers import untidy_text

SLACK = SlackDialect()
LIVE = re.compile(r"<(?:!(?:channel|here|subteam)\b|@U1>|#C1>)|\x1b")
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@seeded
@given(untidy_text)
def test_nothing_can_ping(text):
    prepared = SLACK.prepare(text)
    assert not LIVE.search(prepared)
    assert not re.search("[<>]", plain(prepared))
    assert not re.search("<(?!https?://)", to_mrkdwn(text))


@seeded
@given(untidy_text)
def test_settled_text_is_only_ever_extended(text):
    for length in range(len(text) + 1):
        settled = SLACK.settled(text[:length])
        assert text.startswith(settled)
        assert SLACK.prepare(text).startswith(SLACK.prepare(settled))


@pytest.mark.parametrize(
    ("text", "settled"),
    [("Use", "Use"), ("hi <", "hi "), ("hi <!chan", "hi "), ("run `a b", "run "), ("会議", "会議")],
)
def test_only_what_may_still_change_is_held_back(text, settled):
    assert SLACK.settled(text) == settled


@pytest.mark.parametrize(
    "text",
    [
        "> A quote, `a < b && c > d` and [a link](https://a.test/?a=1&b=2).",
        "```html\n<!DOCTYPE html><!-- a --><#if x> ![a](b) &lt; @here\n```\n",
        "| a | b |\n|---|---|\n| 1 | 2 |",
    ],
)
def test_ordinary_markdown_and_code_are_unchanged(text):
    assert SLACK.prepare(text) == text


@pytest.mark.parametrize(
    ("text", "prepared"),
    [
        ("hi <!channel> and <@U1>", "hi &lt;!channel> and &lt;@U1>"),
        (literal("<@U1>"), "&lt;@U1>"),
        ("![chart](https://a.test/p.png)", "[chart](https://a.test/p.png)"),
        ("<https://a.test>", "[https://a.test](https://a.test)"),
        ("<https://a.test|bank>", "&lt;https://a.test|bank>"),
        ("[all](!channel)", "[all]\\(!channel)"),
        ("1. Run:\n   ```sh\n   ls\n   ```\n", "1. Run:\n```sh\nls\n```\n"),
    ],
)
def test_prepare(text, prepared):
    assert SLACK.prepare(text) == prepared


def test_size_is_counted_in_bytes():
    assert SLACK.fits("x" * 9000)
    assert not SLACK.fits("会" * 3001)


def test_mrkdwn_keeps_the_formatting():
    text = "## Keys\n**a** *b* ~~c~~ `<d>` [e](https://a.test/?x&y)\n\n1. one\n   - two\n\n> q\\_"
    assert to_mrkdwn(text) == (
        "*Keys*\n\n*a* _b_ ~c~ `&lt;d&gt;` <https://a.test/?x&amp;y|e>\n\n1. one\n    • two\n\n> q_"
    )


def test_plain_text_is_escaped_once():
    assert plain(SLACK.prepare("a < b & `&lt;`")) == "a &lt; b &amp; `&amp;lt;`"
