from hypothesis import given, settings
from markdown_it import MarkdownIt

from engine.markdown import Code, Prose, blocks, literal
from engine.wording import printable
from tests.answers import untidy_text

PARSER = MarkdownIt().enable(["table", "strikethrough"]).disable("code")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(untidy_text)
def test_literal_text_is_shown_as_it_is(text):
    tokens = [t for block in PARSER.parse(literal(text)) for t in block.children or ()]
    assert {token.type for token in tokens} <= {"text", "softbreak", "hardbreak"}
    shown = "".join(token.content for token in tokens)
    assert "".join(shown.split()) == "".join(printable(text).split())


def test_literal_leaves_names_figures_and_addresses_alone():
    text = "2.5 s · $0.01 · openai/gpt-oss-120b:free (COUNCIL_DATA_DIR) https://a.test/_x?a=1&b=2"
    assert literal(text) == text


def test_a_quoted_fence_ends_with_its_quote():
    assert blocks("> ```sh\n> ls\nafter") == [Code("```", "sh", "ls\n", True), Prose("after")]


def test_backticks_that_close_on_their_line_open_no_fence():
    assert blocks("```a``` b") == [Prose("```a``` b")]
