"""Chooses the pages for a run's latest snapshot, in simpler forms as the platform refuses them."""

from dataclasses import dataclass

from adapters.chat.live.pages import STOPPED, Page, final_pages, live_pages, with_footer
from adapters.chat.markdown import Splitter
from adapters.chat.outbound import Dialect
from engine.events import Feed
from engine.snapshot import Snapshot

SMALLER_PART = 1600
WITHHELD = (
    "*A content filter here refused this part. To read the whole answer, export it under More.*"
)


@dataclass(frozen=True)
class _Smaller:
    dialect: Dialect

    def prepare(self, markdown: str) -> str:
        return self.dialect.prepare(markdown)

    def fits(self, prepared: str) -> bool:
        return len(prepared) <= SMALLER_PART and self.dialect.fits(prepared)

    def settled(self, markdown: str) -> str:
        return self.dialect.settled(markdown)


class Layout:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._splitter = Splitter(dialect)
        self.is_plain = False
        self._is_small = False
        self._withheld: set[str] = set()
        self._frozen: list[str] | None = None
        self._made_for: tuple[int, bool, bool] | None = None
        self._pages: list[Page] = []

    def pages(self, feed: Feed, *, append_only: bool, stop: bool) -> list[Page]:
        run = feed.snapshot
        wanted = (-1, False, False) if run.has_ended else (feed.version, append_only, stop)
        if wanted != self._made_for:
            self._made_for = wanted
            if run.has_ended:
                self._pages = self._final(run)
            else:
                self._pages = live_pages(
                    run, self._dialect, self._splitter, append_only=append_only, stop=stop
                )
        return self._pages

    def simplify(self, run: Snapshot, refused: Page) -> bool:
        """Go to plain text, then to smaller parts, then leave the part out. False if no more."""
        self._made_for = None
        if not self.is_plain:
            self.is_plain = True
        elif not self._is_small:
            self._is_small, self._dialect = True, _Smaller(self._dialect)
            self._splitter = Splitter(self._dialect)
        elif run.has_ended and refused.text not in self._withheld:
            self._withheld.add(refused.text)
        else:
            return False
        return True

    def freeze(self, texts: list[str]) -> None:
        """The reader stopped the stream: it ends with the text they saw, and nothing is added."""
        self._frozen, self._made_for = texts, None

    def forget(self, index: int) -> None:
        """A message is gone. Frozen text goes with it."""
        if self._frozen and index < len(self._frozen):
            self.freeze(self._frozen[:index] + self._frozen[index + 1 :])

    def _final(self, run: Snapshot) -> list[Page]:
        if self._frozen is not None:
            return with_footer(run, self._frozen, [STOPPED]) if self._frozen else []
        return [
            Page(self._dialect.prepare(WITHHELD), page.footer)
            if page.text in self._withheld
            else page
            for page in final_pages(run, self._dialect, self._splitter, notes_apart=self._is_small)
        ]
