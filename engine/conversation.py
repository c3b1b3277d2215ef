"""The two short forms in which a run is kept for later reading."""

from engine.plan import Attachment, ThreadPost
from engine.snapshot import Snapshot
from engine.values import Frozen

TITLE_LENGTH = 80
QUESTION_GIST = 400
ANSWER_GIST = 600


class Exchange(Frozen):
    """One earlier turn, as later turns see it."""

    question: str
    answer: str
    files: tuple[Attachment, ...] = ()
    thread: tuple[ThreadPost, ...] = ()
    is_repeat: bool = False
    """A retry of an earlier turn, or a deeper answer to it."""


class Digest(Frozen):
    """What search and memory read in place of the whole run."""

    title: str
    tags: tuple[str, ...] = ()
    question: str
    answer: str


def title_of(run: Snapshot) -> str:
    title = " ".join((run.title or run.question.text[: TITLE_LENGTH * 4]).split())
    return title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1] + "…"


def exchange_of(run: Snapshot) -> Exchange:
    question = run.question
    return Exchange(
        question=question.text,
        answer=run.answer,
        files=question.attachments,
        thread=question.thread,
        is_repeat=question.relation != "follow up",
    )


def digest_of(run: Snapshot) -> Digest:
    return Digest(
        title=title_of(run),
        tags=run.tags,
        question=run.question.text[:QUESTION_GIST],
        answer=run.answer[:ANSWER_GIST],
    )
