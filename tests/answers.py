"""Awkward Markdown, as strategies for property tests."""

from hypothesis import strategies as st

FRAGMENTS = (
    *("<!channel>", "<!here|x>", "<!subteam^S1>", "<@U1>", "<#C1>", "<@&12>", "<@12>", "@everyone"),
    *("@here", "<https://a.test/x>", "![a b](https://a.test/p.png)", "[a b](https://a.test/?a&b)"),
    *("<img src=x>", "<script>", "\x1b[2J", "&lt;", "[r]: https://a.test/r", "![r]", "!channel>"),
    *"<>!@[]()\\`|#*~-& \t\r",
    *("``", "```", "```py", "````", "~~~", "> ", "- ", "1. ", "#### ", "a|b\n-|-\n", "    "),
    *("\n", "\n", "\n", "\n\n", " ", " ", "word", "here", "会議", "👩‍👩‍👧"),
)
untidy_text = st.lists(st.sampled_from(FRAGMENTS), min_size=4, max_size=30).map("".join)


def long_answer(random):
    """Well-formed Markdown in which every word is a different `w<number>`."""
    numbers = iter(range(10**6))

    def words(most):
        return " ".join(f"w{next(numbers)}" for _ in range(random.randint(1, most)))

    def lines(most, shape):
        return "".join(shape() + "\n" for _ in range(random.randint(1, most)))

    def code(marker="```", margin=""):
        body = lines(60, lambda: f"{margin}    x = {words(6)} < 1")
        return f"{margin}{marker}python\n{body}{margin}{marker}\n"

    shapes = (
        lambda: f"## {words(4)}\n",
        lambda: lines(2, lambda: f"{words(150)} `a < {words(3)}` <!here> 会議。 {words(40)}."),
        lambda: lines(20, lambda: f"- {words(8)} [{words(3)}](https://a.test/)"),
        lambda: "| Name | Value |\n|---|---|\n" + lines(60, lambda: f"| {words(2)} | {words(2)} |"),
        code,
        lambda: code("~~~"),
        lambda: f"1. {words(3)}\n{code(margin='   ')}",
    )
    return "\n".join(random.choice(shapes)() for _ in range(random.randint(2, 8)))
