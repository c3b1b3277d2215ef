"""An answer as the messages that should show it, with what goes above and under it."""

from dataclasses import dataclass
from urllib.parse import quote

from adapters.chat.live.status_screen import preview_of, stop_button
from adapters.chat.markdown import Splitter, excerpt, literal, split
from adapters.chat.outbound import Dialect
from adapters.chat.ui import Block, Button, Buttons, Prepared, Screen, Small, action
from engine import wording
from engine.snapshot import Snapshot

FOOTER_ROOM = 500
"""Characters of small print that fit under any part of an answer."""
LONGEST_SMALL_PRINT = 1500
LONGEST_SOURCE_TITLE = 60
STOPPED = "Stopped before the answer was finished."


@dataclass(frozen=True)
class Page:
    text: str
    """Prepared."""
    footer: tuple[Block, ...] = ()

    @property
    def screen(self) -> Screen:
        return Screen([Prepared(self.text), *self.footer] if self.text else self.footer)


def live_pages(
    run: Snapshot, dialect: Dialect, splitter: Splitter, *, append_only: bool, stop: bool
) -> list[Page]:
    """No pages until there is a word to show."""
    markdown = _under_warning(run, run.answer) if any(map(str.isalnum, run.answer)) else ""
    if append_only and not run.outcome:
        markdown = dialect.settled(markdown)
    pages = [Page(text) for text in splitter.split(markdown)]
    if pages and stop and not append_only:
        pages[-1] = Page(pages[-1].text, (Buttons([stop_button(run)]),))
    return pages


def final_pages(
    run: Snapshot, dialect: Dialect, splitter: Splitter, *, notes_apart: bool = False
) -> list[Page]:
    notes = [literal(note) for note in run.notes]
    if run.answer.strip():
        texts = splitter.split(_under_warning(run, run.answer))
        if run.status == "stopped":
            notes.insert(0, STOPPED)
    elif run.status == "stopped":
        texts = _stopped_early(run, dialect)
    else:
        # With no answer, the causes and their fixes are what there is to read.
        heading = f"**{literal(run.warning or 'The council could not answer.')}**"
        texts, notes = split("\n\n".join([heading, *notes]), dialect), []
    texts = texts or [""]
    lines = [line for line in (*notes, literal(wording.agreement(run)), _sources(run)) if line]
    small_print = "\n\n".join(lines)
    receipt = wording.receipt(run)
    is_roomy = len(small_print + receipt) <= FOOTER_ROOM or (
        len(small_print) <= LONGEST_SMALL_PRINT
        and dialect.fits(f"{texts[-1]}\n\n{dialect.prepare(small_print + receipt)}")
    )
    if lines and (notes_apart or not is_roomy):
        texts, lines = [*filter(None, texts), *split(small_print, dialect)], []
    return with_footer(run, texts, lines)


def with_footer(run: Snapshot, texts: list[str], lines: list[str]) -> list[Page]:
    footer: list[Block] = [Small("\n".join(lines))] if lines else []
    if run.status != "refused":
        footer += [Small(literal(wording.receipt(run))), Buttons(_buttons(run))]
    return [*map(Page, texts[:-1]), Page(texts[-1], tuple(footer))]


def _under_warning(run: Snapshot, markdown: str) -> str:
    warning = " ".join(run.warning.split())
    return f"> ⚠ {literal(warning)}\n\n{markdown}" if warning else markdown


def _stopped_early(run: Snapshot, dialect: Dialect) -> list[str]:
    heading = "**Stopped before the judge answered.**"
    if not (draft := run.first_draft):
        return [dialect.prepare(heading)]
    heading += f" The draft by {literal(draft.seat)} began:"
    return [f"{dialect.prepare(heading)}\n\n{preview_of(draft, dialect)}"]


def _sources(run: Snapshot) -> str:
    links = []
    for source in run.sources:
        if source.url.startswith(("https://", "http://")):
            title = source.title.strip() or source.url.split("/")[2] or "source"
            url = quote(source.url, safe=":/?#@!$&+,;=%~")
            links.append(f"[{literal(excerpt(title, LONGEST_SOURCE_TITLE))}]({url})")
    return f"Sources: {' · '.join(links)}" if links else ""


def _buttons(run: Snapshot) -> list[Button]:
    buttons = [
        Button(draft.seat, action("draft", run.id, draft.seat))
        for draft in run.drafts
        if draft.text.strip()
    ]
    if run.status == "failed":
        buttons.append(Button("Retry", action("retry", run.id), "primary"))
        if run.retry_at:
            buttons.append(Button("Retry then", action("retry_then", run.id)))
    else:
        buttons.append(Button("Follow up", action("follow_up", run.id), "primary"))
    failures = (c.failure for c in run.calls if c.purpose in ("draft", "answer") and c.via == "own")
    if any(failure and failure.kind == "model_not_found" for failure in failures):
        buttons.append(Button("Seats", action("seats")))
    if run.path_has_failed:
        buttons.append(Button("Retry solution path", action("path_retry", run.id)))
    if run.calls:
        buttons.append(Button("Provenance", action("provenance", run.id)))
    return [*buttons, Button("More", action("more", run.id))]
