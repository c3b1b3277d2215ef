"""The end of a text whose meaning depends on what comes next."""

import re

from engine.markdown import ESCAPE_OR_CODE, LONGEST_LABEL, OPENER, Code, Table, blocks
from engine.wording import printable

TOKEN = re.compile(rf"{ESCAPE_OR_CODE}|(?P<tick>`)|(?P<gap>[^!-~]+)|(?P<bracket>[\[\]])")
PLAIN_WORD = re.compile(r"[A-Za-z0-9,.;?'\"*_-]*")
MAY_OPEN_BLOCK = re.compile(r"[ \t>*+\d.)~#-]*|[ \t]*\|.*")


def without_unfinished(markdown: str) -> str:
    """Drop a half-written code line, table row, code span, link or token such as `<!chan`."""
    text = markdown.removesuffix("\r")
    start = text.rfind("\n") + 1
    line = printable(text[start:])
    if MAY_OPEN_BLOCK.fullmatch(line) or OPENER.match(line):
        return text[:start]
    match blocks(text[:start]):
        case [*_, Code(is_closed=False) | Table()]:
            return text[:start]
    length = _finished_length(line)
    return text[: start if MAY_OPEN_BLOCK.fullmatch(line, 0, length) else start + length]


def _finished_length(line: str) -> int:
    length = 0
    label_start = None
    for token in TOKEN.finditer(line):
        if token["tick"]:
            return length
        if token["bracket"]:
            label_start = token.end() if token[0] == "[" else None
        elif token["gap"] and (label_start is None or token.end() - label_start > LONGEST_LABEL):
            length = token.end()
    return len(line) if PLAIN_WORD.fullmatch(line, length) else length
