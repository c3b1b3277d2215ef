import re

from hypothesis import given, settings

from adapters.discord.dialect import DiscordDialect
from tests.answers import untidy_text

DISCORD = DiscordDialect()
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@seeded
@given(untidy_text.map(lambda text: text.replace("`", "")))
def test_prose_holds_no_mention_or_image(text):
    prose = "".join(DISCORD.prepare(text).split("```")[::2])
    assert not re.search(r"@everyone|@here|<@&?\d|!\[|\x1b", prose)


@seeded
@given(untidy_text)
def test_settled_text_is_only_ever_extended(text):
    for length in range(len(text) + 1):
        assert DISCORD.prepare(text).startswith(DISCORD.prepare(DISCORD.settled(text[:length])))


def test_a_narrow_table_is_aligned_with_wide_characters_counted():
    table = "| City | Cost |\n|---|--:|\n| 東京 | **$1** |\n| a \\| b | `20` |\n"
    assert DISCORD.prepare(table).split("\n") == [
        "```",
        "City   Cost",
        "-----  ----",
        "東京     $1",
        "a | b    20",
        "```",
        "",
    ]


def test_a_wide_table_becomes_a_list():
    long = "word " * 15 + "end"
    assert DISCORD.prepare(f"Name | Why\n-|-\nRedis | {long} | extra") == (
        f"- **Name: Redis**\n  - Why: {long}\n  - extra\n"
    )


def test_links_in_a_table_still_work():
    assert "- **Page: [a](https://a.test)**" in DISCORD.prepare(
        "|Page|\n|-|\n|[a](https://a.test)|"
    )


def test_code_is_unchanged_even_when_it_holds_a_table():
    text = "`@here` [a](https://a.test)\n```md\n|a|b|\n|-|-|\n#### @everyone ![a](b)\n---\n```\n"
    assert DISCORD.prepare(text) == text


def test_fences_become_the_one_kind_that_discord_knows():
    assert DISCORD.prepare("~~~py title=a\nx") == "```py\nx\n```\n"
    assert DISCORD.prepare("````md\n```js\nx\n```\n````").count("```") == 2


def test_forms_that_discord_lacks_are_replaced():
    assert DISCORD.prepare("#### A\n- [x] b\n- [ ] c") == "### A\n- ☑ b\n- ☐ c"


def test_an_emoji_counts_twice():
    assert DISCORD.fits("会" * 3400)
    assert not DISCORD.fits("😀" * 1701)


def test_an_open_fence_is_not_settled():
    assert DISCORD.settled("One\n\nTwo\n```py\na\n\nb") == "One\n\nTwo\n"
