"""Slack's two kinds of markup. Slack cannot switch mentions off, so the text must hold none."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from adapters.chat.markdown.tables import readable
from adapters.chat.markdown.unfinished import without_unfinished
from engine.markdown import WEB_ADDRESS, ZERO_WIDTH, Code, Table, blocks, rewrite, without_images

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MOST_BYTES = 9_000  # a streamed message is refused somewhere past 10,600
MOST_BLOCKS = 40  # of 50, once Slack has expanded the Markdown; the rest is for the footer
MOST_TABLE_ROWS = 99

# Only what Slack would act on, so that `<!DOCTYPE html>` or `<#if>` is copied out unchanged.
MENTION = re.compile(
    r"<(?=!(?i:channel|here|everyone|group|subteam|date)\b|@[&!]?[\w.-]+[>|]|#[A-Z0-9]+[>|])",
    re.ASCII,
)
BARE_MENTION = re.compile(r"(?<![\w/])@(?=(?:channel|here|everyone)\b)", re.ASCII | re.IGNORECASE)
ANGLE = re.compile(r"\\\\|(?P<target>\]\()?<(?P<url>https?://[!#-;=?-Z^_a-z~]+)>|\\?<")
MENTION_AS_TARGET = re.compile(r"\]\((?=[!@#&\\ ])")
OWN_BLOCK = re.compile(r"^ {0,3}(?:#{1,6}(?:[ \t].*)?|[-*_=][-*_= \t]{2,})$", re.MULTILINE)
MARKS = {"strong": "*", "em": "_", "s": "~"}


class SlackDialect:
    """For `markdown` blocks and streams."""

    def prepare(self, markdown: str) -> str:
        return "".join(
            _inert_code(block.source)
            if isinstance(block, Code)
            else rewrite(block.source, _inert_prose, _inert_code)
            for block in blocks(markdown)
        )

    def fits(self, prepared: str) -> bool:
        if len(prepared.encode()) > MOST_BYTES:
            return False
        expanded = 0
        for block in blocks(prepared):
            if isinstance(block, Table) and len(block.rows.splitlines()) > MOST_TABLE_ROWS:
                return False
            if isinstance(block, Code | Table):
                expanded += 1
            else:
                runs = OWN_BLOCK.split(block.source)
                expanded += len(runs) - 1 + sum(bool(run.strip()) for run in runs)
        return expanded <= MOST_BLOCKS

    def settled(self, markdown: str) -> str:
        return without_unfinished(markdown)


def _inert_code(code: str) -> str:
    # Entities would show as they are typed here.
    return MENTION.sub(f"<{ZERO_WIDTH}", code)


def _inert_prose(prose: str) -> str:
    if "<" in prose:
        prose = ANGLE.sub(_without_angle, prose)
    return _without_bare_mentions(without_images(MENTION_AS_TARGET.sub(r"]\\(", prose)))


def _without_angle(match: re.Match[str]) -> str:
    if url := match["url"]:
        return f"]({url}" if match["target"] else f"[{url}]({url})"
    return "&lt;" if match[0].endswith("<") else match[0]


def _without_bare_mentions(text: str) -> str:
    return BARE_MENTION.sub(f"@{ZERO_WIDTH}", text) if "@" in text else text


def _escaped(text: str) -> str:
    return _without_bare_mentions(escape(text, quote=False))


def plain(prepared: str) -> str:
    """Prepared text for a message's `text`, where every `&`, `<` and `>` must be an entity."""
    return "".join(
        _escaped(
            block.source
            if isinstance(block, Code)
            else rewrite(block.source, lambda prose: prose.replace("&lt;", "<"))
        )
        for block in blocks(prepared)
    )


def to_mrkdwn(markdown: str) -> str:
    """Standard Markdown as inert mrkdwn, for sections, context blocks and modals."""
    source = "".join(
        readable(block).source if isinstance(block, Table) else block.source
        for block in blocks(markdown)
    )
    lines: list[str] = []
    margins: list[str] = []
    bullet = ""
    is_heading = False
    for token in _parser().parse(source):
        if token.level == 0 and token.nesting >= 0 and lines:
            lines.append("")
        match token.type:
            case "blockquote_open":
                margins.append("> ")
            case "list_item_open":
                bullet = "".join(margins) + (f"{token.info}. " if token.info else "• ")
                margins.append("    ")
            case "blockquote_close" | "list_item_close":
                margins.pop()
            case "heading_open" | "heading_close":
                is_heading = token.nesting > 0
            case "hr":
                lines.append("———")
            case "fence":
                lines.append(f"```\n{_escaped(token.content)}```")
            case "inline":
                text = "".join(_inline(token.children or ()))
                for line in (f"*{text.strip('*')}*" if is_heading else text).split("\n"):
                    lines.append((bullet or "".join(margins)) + line)
                    bullet = ""
    return "\n".join(lines)


def _inline(tokens: Sequence["Token"]) -> Iterator[str]:
    is_link = False
    for token in tokens:
        if token.type == "link_open":
            url = str(token.attrs["href"])
            if is_link := bool(WEB_ADDRESS.match(url)):
                yield f"<{escape(url, quote=False)}|"
        elif token.type == "link_close":
            yield ">" if is_link else ""
        elif token.type == "code_inline":
            yield f"`{_escaped(token.content)}`"
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n"
        else:
            yield MARKS.get(token.tag) or _escaped(token.content)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
    return parser.disable(["image", "code", "reference"])
