"""Fits a prompt to a model's window: the oldest goes first, and the question never does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from engine.conversation import Exchange
from engine.council.prompts import CUT, Exhibit, Prompt
from engine.plan import Attachment, Route, ThreadPost

T = TypeVar("T")

BYTES_PER_TOKEN = 3
"""Fewer than English needs, so that code and other scripts are not underestimated."""
IMAGE_TOKENS = 1600
FRAME_TOKENS = 30
"""The role, tags or name around each piece, and the mark that it was cut."""
SHORTEST_USEFUL = 50


@dataclass(frozen=True)
class Fitted:
    prompt: Prompt
    tokens: int
    max_tokens: int
    cuts: Sequence[str] = ()


def tokens_in(text: str) -> int:
    return (len(text) if text.isascii() else len(text.encode())) // BYTES_PER_TOKEN + FRAME_TOKENS


def size_of(prompt: Prompt) -> int:
    return (
        sum(map(tokens_in, (prompt.system, prompt.question, prompt.task)))
        + sum(map(_turn_size, prompt.history))
        + sum(map(_post_size, prompt.thread))
        + sum(map(_file_size, prompt.files))
        + sum(map(_exhibit_size, (*prompt.background, *prompt.drafts)))
    )


def fit(prompt: Prompt, route: Route) -> Fitted | None:
    """None if the question does not fit even by itself."""
    size = size_of(prompt)
    if route.context is None:
        return Fitted(prompt, size, route.max_tokens)
    budget = route.context - min(route.max_tokens, route.context // 4)
    cuts = []
    for what, cut in _CUTS:
        if size > budget:
            prompt = cut(prompt, size - budget)
            before, size = size, size_of(prompt)
            if size < before:
                cuts.append(what)
    if size > budget:
        return None
    return Fitted(prompt, size, min(route.max_tokens, route.context - size), cuts)


def within(texts: Sequence[str], tokens: int) -> list[str]:
    """The texts, with the longest cut short so that together they are about this size."""
    return _shortened(texts, sum(map(tokens_in, texts)) - tokens)


def _file_size(file: Attachment) -> int:
    return IMAGE_TOKENS if file.image else tokens_in(file.text)


def _turn_size(turn: Exchange) -> int:
    return tokens_in(turn.question) + tokens_in(turn.answer) + sum(map(_file_size, turn.files))


def _post_size(post: ThreadPost) -> int:
    return tokens_in(" ".join((post.text, *post.files)))


def _exhibit_size(exhibit: Exhibit) -> int:
    return tokens_in(exhibit.text)


def _newest(items: Sequence[T], size: Callable[[T], int], excess: int) -> Sequence[T]:
    for index, item in enumerate(items):
        if excess <= 0:
            return items[index:]
        excess -= size(item)
    return ()


def _shortened(texts: Sequence[str], excess: int) -> list[str]:
    """Cut the longest texts to one length, so that short ones stay whole."""
    sizes = sorted(map(tokens_in, texts))
    room = sum(sizes) - excess
    for index, size in enumerate(sizes):
        share = room // (len(sizes) - index)
        if size > share:
            most = max(share - 2 * FRAME_TOKENS, SHORTEST_USEFUL) * BYTES_PER_TOKEN
            return [_first_bytes(text, most) for text in texts]
        room -= size
    return list(texts)


def _first_bytes(text: str, most: int) -> str:
    start = text[:most].encode()[:most].decode(errors="ignore")
    return text if len(start) + len(CUT) >= len(text) else start + CUT


def _cut_history(prompt: Prompt, excess: int) -> Prompt:
    # Files are often the subject, so they stay to be shortened wherever that can be enough.
    for index, turn in enumerate(prompt.history):
        if excess <= _turn_size(turn) - _turn_size(_with_shorter_files(turn, excess)):
            return replace(prompt, history=prompt.history[index:])
        excess -= _turn_size(turn)
    if prompt.history and (last := prompt.history[-1]).files:
        files = (*last.files, *prompt.files)
        return replace(prompt, history=[last.model_copy(update={"files": ()})], files=files)
    return replace(prompt, history=())


def _cut_oldest_files(prompt: Prompt, excess: int) -> Prompt:
    oldest = [_with_shorter_files(turn, excess) for turn in prompt.history[:1]]
    return replace(prompt, history=[*oldest, *prompt.history[1:]]) if oldest else prompt


def _with_shorter_files(turn: Exchange, excess: int) -> Exchange:
    return turn.model_copy(update={"files": _shorter_files(turn.files, excess)})


def _shorter_files(files: Sequence[Attachment], excess: int) -> tuple[Attachment, ...]:
    texts = _shortened([file.text for file in files], excess)
    return tuple(f.model_copy(update={"text": t}) for f, t in zip(files, texts, strict=True))


def _cut_thread(prompt: Prompt, excess: int) -> Prompt:
    return replace(prompt, thread=_newest(prompt.thread, _post_size, excess))


def _cut_background(prompt: Prompt, excess: int) -> Prompt:
    return replace(prompt, background=_newest(prompt.background, _exhibit_size, excess))


def _cut_files(prompt: Prompt, excess: int) -> Prompt:
    return replace(prompt, files=_shorter_files(prompt.files, excess))


def _cut_images(prompt: Prompt, excess: int) -> Prompt:
    images = _newest([file for file in prompt.files if file.image], _file_size, excess)
    return replace(prompt, files=[*(file for file in prompt.files if not file.image), *images])


def _cut_drafts(prompt: Prompt, excess: int) -> Prompt:
    texts = _shortened([draft.text for draft in prompt.drafts], excess)
    return replace(
        prompt, drafts=[replace(d, text=t) for d, t in zip(prompt.drafts, texts, strict=True)]
    )


_CUTS = (
    ("earlier turns", _cut_history),
    ("the ends of files", _cut_oldest_files),
    ("the thread's oldest messages", _cut_thread),
    ("background notes", _cut_background),
    ("the ends of files", _cut_files),
    ("earlier turns", _cut_history),
    ("the ends of files", _cut_oldest_files),
    ("images", _cut_images),
    ("the ends of drafts", _cut_drafts),
)
