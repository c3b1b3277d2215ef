import re
from random import Random

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

from adapters.chat.markdown import Splitter, excerpt, paginate, split
from adapters.chat.ui import Button, Buttons, Prepared, Screen, Text
from adapters.discord.dialect import DiscordDialect
from adapters.slack.dialect import SlackDialect
from tests.answers import long_answer, untidy_text
from tests.shared_data import shared_file

SLACK, DISCORD = SlackDialect(), DiscordDialect()
PARSER = MarkdownIt().enable("table")
both = pytest.mark.parametrize("dialect", [SLACK, DISCORD], ids=["slack", "discord"])


class Shrunk:
    """A real dialect with small messages, so that short texts are split often."""

    def __init__(self, dialect, size):
        self.prepare, self.settled = dialect.prepare, dialect.settled
        self.fits = lambda text: len(text.encode()) <= size and dialect.fits(text)


def fences(*texts):
    return [token for text in texts for token in PARSER.parse(text) if token.type == "fence"]


def code_of(*texts):
    return "".join(fence.content for fence in fences(*texts) if fence.info == "python")


@both
@pytest.mark.parametrize("seed", range(15))
def test_every_word_arrives_once_with_code_and_links_intact(dialect, seed):
    text, small = long_answer(Random(seed)), Shrunk(dialect, 900)
    parts = split(text, small)
    whole = "\n".join(parts)
    assert all(map(small.fits, parts))
    assert re.findall(r"w\d+", whole) == re.findall(r"w\d+", text)
    assert code_of(*parts) == code_of(text)
    for span in (r"\[[w\d ]+\]\(https://a.test/\)", r"`a < [w\d ]+`"):
        assert re.findall(span, whole) == re.findall(span, text)
    for part in parts:
        assert len(re.findall("^(?:```|~~~)", part, re.MULTILINE)) % 2 == 0
        assert all(fence.content for fence in fences(part))


@both
@pytest.mark.parametrize("seed", range(4))
def test_earlier_parts_do_not_change_as_the_text_grows(dialect, seed):
    text, small = long_answer(Random(seed))[:4000], Shrunk(dialect, 900)
    final = split(text, small)
    for length in range(1, len(text), 131):
        earlier = split(text[:length], small)[:-1]
        assert earlier == final[: len(earlier)]


@pytest.mark.parametrize("seed", range(6))
def test_what_was_streamed_is_never_taken_back(seed):
    text, small = long_answer(Random(seed))[:3000], Shrunk(SLACK, 900)
    final = split(text, small)
    for length in range(1, len(text), 37):
        parts = split(small.settled(text[:length]), small)
        assert all(whole.startswith(part) for whole, part in zip(final, parts, strict=False))
        assert len(parts) <= len(final)


@both
@settings(derandomize=True, deadline=None, max_examples=60)
@given(text=untidy_text)
def test_untidy_text_always_fits(dialect, text):
    small = Shrunk(dialect, 150)
    parts = split(text * 4, small)
    assert all(small.fits(part) and part.strip() for part in parts)


@both
@pytest.mark.parametrize(
    "name", ["long-code", "tables-and-headings", "wide-characters", "mentions"]
)
def test_awkward_answers_lose_nothing(dialect, name):
    text = shared_file(f"answers/{name}.md").read_text()
    parts = split(text, dialect)
    assert all(map(dialect.fits, parts))
    arrived = iter("".join(parts))
    assert all(character in arrived for character in re.sub(r"[\s|\\<!`~-]", "", text))


@both
@pytest.mark.parametrize("unit", ["x", "会", "👩‍👩‍👧", "e\u0301", "<", "[a "])
def test_text_without_breaks_is_cut_between_characters(dialect, unit):
    parts = split(unit * 9500, dialect)
    assert all(map(dialect.fits, parts))
    assert sum(part.count(dialect.prepare(unit).strip()) for part in parts) == 9500


@both
def test_an_unclosed_fence_keeps_its_language(dialect):
    code = "".join(f"print({number})\n" for number in range(1500))
    parts = split(f"```python\n{code}", dialect)
    assert len(parts) > 1
    assert code_of(*parts).strip() == code.strip()


def test_a_fence_inside_a_longer_one_is_carried_over():
    inner = "```js\nrun()\n```\n" * 800
    found = fences(*split(f"````markdown\n{inner}````\n", SLACK))
    assert [fence.info for fence in found] == ["markdown", "markdown"]
    assert "".join(fence.content for fence in found) == inner


@both
def test_every_part_of_a_table_has_its_header(dialect):
    rows = "".join(f"| row{number} | {number} |\n" for number in range(600))
    parts = split(f"| Name | Value |\n|---|---|\n{rows}", dialect)
    assert len(parts) > 1
    assert all(re.search(r"Name\W+Value", part[:30]) for part in parts)
    assert re.findall(r"row\d+", "".join(parts)) == re.findall(r"row\d+", rows)


@pytest.mark.parametrize("unit", ["|a|b|\n|-|-|\n|1|2|\n\n", "## Title\nline\n", "a\n\n---\n\n"])
def test_slack_messages_stay_under_the_block_limit(unit):
    parts = split(unit * 55, SLACK)
    assert len(parts) > 1
    for part in parts:
        assert sum(token.level == 0 and token.nesting >= 0 for token in PARSER.parse(part)) <= 40
        assert not part.endswith("Title")


def test_work_grows_in_step_with_the_text():
    def characters_prepared(paragraphs):
        lengths = []
        counting = Shrunk(DISCORD, 900)
        counting.prepare = lambda text: lengths.append(len(text)) or DISCORD.prepare(text)
        split("Some words that fill a line.\n\n" * paragraphs, counting)
        return sum(lengths)

    assert characters_prepared(3000) < 12 * characters_prepared(300)


@both
def test_blank_text_makes_no_message(dialect):
    assert split(" \n\n", dialect) == []


@both
def test_a_long_screen_becomes_pages_with_the_buttons_last(dialect):
    buttons = Buttons([Button("Next", "next")])
    pages = paginate(Screen([Text("Intro"), Text("word " * 4000), buttons], "Title"), dialect)
    assert [page.title for page in pages] == ["Title"] + [""] * (len(pages) - 1)
    assert pages[-1].blocks[-1] == buttons
    texts = ["".join(b.text for b in page.blocks if isinstance(b, Prepared)) for page in pages]
    assert all(map(dialect.fits, texts))
    assert "".join(texts).count("word") == 4000


def test_a_short_screen_is_left_alone():
    screen = Screen([Text("Hello", Button("Edit", "edit"))], "Title")
    assert paginate(screen, DISCORD) == [screen]


def test_an_excerpt_is_one_line_cut_at_a_word():
    assert excerpt("one\n two", 7) == "one two"
    assert excerpt("one two three four five", 20) == "one two three four…"
    assert excerpt("会" * 50, 10) == "会" * 9 + "…"
    assert excerpt("a b c d e f", 3) == "a …"


@both
@pytest.mark.parametrize("seed", range(3))
def test_a_kept_splitter_gives_the_same_parts_also_when_the_text_starts_over(dialect, seed):
    small = Shrunk(dialect, 900)
    splitter = Splitter(small)
    for text in (long_answer(Random(seed))[:3000], long_answer(Random(seed + 9))[:3000]):
        for length in range(1500, len(text), 149):
            assert splitter.split(text[:length]) == split(text[:length], small)


def test_a_kept_splitter_does_not_prepare_finished_parts_again():
    counting, seen = Shrunk(DISCORD, 900), []
    counting.prepare = lambda text: seen.append(text) or DISCORD.prepare(text)
    splitter, text = Splitter(counting), "Opening.\n\n" + "Some words.\n\n" * 300
    splitter.split(text)
    seen.clear()
    assert splitter.split(text + "More")[-1].endswith("More")
    assert not any("Opening" in text for text in seen)
