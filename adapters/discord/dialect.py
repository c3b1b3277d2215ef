"""Discord's Markdown, which has no tables, rules, deep headings or long fences.

Every write also switches mentions and link previews off. That is what keeps code, which is left
as it was written, from pinging.
"""

import re

from adapters.chat.markdown.tables import readable
from adapters.discord.components import utf16_length
from engine.markdown import ZERO_WIDTH, Code, Table, blocks, rewrite, without_images

MOST_CHARACTERS = 3_400  # of 4,000 in a message's text displays; the rest is for the footer

MENTION = re.compile(r"@(?=everyone|here)|<(?:@[!&]?|#)(?=\d)")
LANGUAGE = re.compile(r"[\w+#.-]*", re.ASCII)
INNER_FENCE = re.compile(r"``(?=`)")
LINE_FORMS = (
    (re.compile(r"^#{4,6} ", re.MULTILINE), "### "),
    (re.compile(r"^ {0,3}([-*_])(?: *\1){2,} *$", re.MULTILINE), "─" * 12),
    (re.compile(r"^( *[-*+] )\[ \]", re.MULTILINE), r"\1☐"),
    (re.compile(r"^( *[-*+] )\[[xX]\]", re.MULTILINE), r"\1☑"),
)


class DiscordDialect:
    def prepare(self, markdown: str) -> str:
        shown = (readable(b) if isinstance(b, Table) else b for b in blocks(markdown))
        return "".join(_code(b) if isinstance(b, Code) else _prose(b.source) for b in shown)

    def fits(self, prepared: str) -> bool:
        return utf16_length(prepared) <= MOST_CHARACTERS

    def settled(self, markdown: str) -> str:
        """Whole paragraphs outside fences: a new row or line of code rewrites the text above."""
        paragraphs = "".join(markdown.rpartition("\n\n")[:2])
        match blocks(paragraphs):
            case [*_, Code(is_closed=False, body=body)]:
                lines = paragraphs.split("\n")[: -body.count("\n") - 2]
                return "".join(f"{line}\n" for line in lines)
        return paragraphs


def _code(code: Code) -> str:
    language = LANGUAGE.match(code.info.strip())
    # Three backticks end a block wherever they stand, however long its fence was.
    body = INNER_FENCE.sub(f"``{ZERO_WIDTH}", code.body).removesuffix("\n")
    return f"```{language[0] if language else ''}\n{body}\n```\n"


def _prose(text: str) -> str:
    for pattern, replacement in LINE_FORMS:
        text = pattern.sub(replacement, text)
    return rewrite(text, _inert)


def _inert(prose: str) -> str:
    if "```" in prose:  # a stray one would pair with the next block's fence
        prose = INNER_FENCE.sub(f"``{ZERO_WIDTH}", prose)
    return MENTION.sub(rf"\g<0>{ZERO_WIDTH}", without_images(prose))
