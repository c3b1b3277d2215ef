"""A run as Markdown that is safe to open in any viewer."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from engine.conversation import title_of
from engine.export import facts
from engine.markdown import Code, blocks, closed, literal, rewrite, without_images
from engine.snapshot import Snapshot
from engine.wording import agreement, call_label, clock, receipt

ANGLE = re.compile(r"\\.|<(?!https?://[^\s<>]*>)")
MAY_BE_LIVE = re.compile(r"<[A-Za-z/!?]|!\[")


def as_markdown(run: Snapshot) -> str:
    return "\n\n".join(filter(None, (*_outcome(run), *_drafts(run), *_trail(run)))) + "\n"


def _outcome(run: Snapshot) -> Iterator[str]:
    yield f"# {_line(title_of(run))}"
    yield _line(f"{clock(run.created_at)} · {run.status or run.phase} · {receipt(run)} · {run.id}")
    yield "## Question"
    yield _inert(run.question.text)
    if run.question.attachments:
        yield _line(f"Attached: {facts.file_names(run.question.attachments)}")
    yield "## Answer"
    yield _line(run.warning)
    yield _inert(run.answer) or "There is no answer."
    yield _line(agreement(run))
    yield _list(map(_line, facts.notes_of(run)))


def _drafts(run: Snapshot) -> Iterator[str]:
    if run.drafts:
        yield "## Drafts"
    for call in run.drafts:
        yield f"### {call.seat}"
        yield from (_line(facts.byline(call)), _inert(call.text), _line(facts.problem_of(call)))
    if earlier := facts.earlier_work(run):
        yield "## Critiques, revisions and other work"
    for call in earlier:
        yield f"### {call_label(call)}"
        if call.critique:
            yield from (_inert(call.critique), call.text and "**Revised draft**")
        yield from (_inert(call.text), _line(facts.problem_of(call)))


def trail(run: Snapshot) -> Iterator[tuple[str, str]]:
    """The provenance apart from the calls: each section's title, and its list as Markdown."""
    for title, entries in facts.findings(run):
        items = ("\n  - ".join(map(_line, (entry.text, *entry.details))) for entry in entries)
        yield title, _list(items)
    if sources := facts.web_sources(run):
        links = (
            f"[{_line(source.title or source.url)}]({quote(source.url, safe='%/:?#=&+@,;')})"
            for source in sources
        )
        yield "Sources", _list(links)


def _trail(run: Snapshot) -> Iterator[str]:
    for title, body in trail(run):
        yield from (f"## {title}", body)
    if run.calls:
        rows = [map(_line, facts.call_row(run, call)) for call in run.calls]
        table = (facts.CALL_COLUMNS, ["---"] * len(facts.CALL_COLUMNS), *rows)
        yield "## Calls"
        yield "\n".join(f"| {' | '.join(row)} |" for row in table)


def _line(text: str) -> str:
    return literal(" ".join(text.split()))


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _inert(markdown: str) -> str:
    """Markdown without HTML or images. What a full parser still finds live is fenced instead."""
    text = "".join(
        block.source if isinstance(block, Code) else rewrite(block.source, _inert_prose)
        for block in blocks(markdown)
    )
    text = closed(text.rstrip())
    if not _is_live(text):
        return text
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", markdown)), default=0))
    return f"{fence}text\n{markdown}\n{fence}"


def _inert_prose(prose: str) -> str:
    return without_images(ANGLE.sub(lambda match: "\\<" if match[0] == "<" else match[0], prose))


def _is_live(markdown: str) -> bool:
    from markdown_it import MarkdownIt

    if not MAY_BE_LIVE.search(markdown):
        return False
    return any(
        token.type in ("html_block", "html_inline", "image")
        or (token.type == "text" and "![" in token.content)  # another draft could define its target
        for block in MarkdownIt().enable("table").parse(markdown)
        for token in (block, *(block.children or ()))
    )
