"""Turns the bytes of a reply into text as they arrive. This runs for every token."""

from decimal import Decimal
from typing import Any

import orjson

from engine.providers.exchange import Failure, OnProgress, Reply, Source, Usage
from engine.providers.failures import classify_event
from engine.providers.think_tags import ThinkTags

LARGEST_STREAM = 64 << 20
LONGEST_TEXT = 1_000_000
"""For servers that ignore the output cap."""
OPENING_CHARACTERS = 20
MOST_LINES_IN_EVENT = 200
LARGEST_SPLIT_EVENT = 256 << 10
TICKS_PER_DOLLAR = 10**10
UNREADABLE = "The reply is not in OpenAI's format: check the base URL."

_MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
_OTHER_FIELDS = (b":", b"event:", b"id:", b"retry:")


class ReplyParser:
    """Reads server-sent events, or the one JSON document that some servers send instead."""

    def __init__(self, on_progress: OnProgress, secret: str = "") -> None:
        self.is_done = False
        self._on_progress = on_progress
        self._secret = secret
        self._reply = Reply()
        self._tags = ThinkTags()
        self._pieces: list[str] = []
        self._refusal: list[str] = []
        self._sources: dict[str, Source] = {}
        self._usage: Any = None
        self._line = bytearray()
        self._event: list[bytes] = []
        self._document = bytearray()
        self._size = 0
        self._length = 0
        self._reported = 0

    @property
    def is_under_way(self) -> bool:
        """Its first words are out."""
        return self._length > OPENING_CHARACTERS

    def feed(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size > LARGEST_STREAM:
            self.fail(Failure(kind="mid_stream", message="The reply never ended."))
        # Unlike text, bytes split only at CR and LF, so U+2028 inside JSON is safe.
        lines = chunk.splitlines()
        unfinished = lines.pop() if lines and chunk[-1] not in b"\r\n" else b""
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += unfinished
        for line in lines:
            if not line or self.is_done:
                continue
            if line.startswith(b"data:"):
                self._read_data(line[5:])
            elif not line.startswith(_OTHER_FIELDS):
                self._document += line
        self._report()

    def fail(self, failure: Failure) -> None:
        if not self.is_done:
            self._reply.failure = failure
            self.is_done = True

    def finish(self) -> Reply:
        self.feed(b"\n")
        reply = self._reply
        if self._document and not (self.is_done or self._pieces or reply.finish_reason):
            self._read_document()
        if rest := self._tags.flush():
            self._show(rest)
        self._report()
        reply.text = "".join(self._pieces)
        reply.reasoned |= self._tags.reasoned
        reply.refusal = "".join(self._refusal) or None
        reply.sources = list(self._sources.values())
        reply.usage = _usage_of(self._usage)
        reply.failure = reply.failure or self._shortfall()
        return reply

    def _read_data(self, data: bytes) -> None:
        try:
            event = orjson.loads(b"".join([*self._event, data]) if self._event else data)
        except orjson.JSONDecodeError:
            self._read_fragment(data.strip())
            return
        self._event.clear()
        self._read_safely(event)

    def _read_fragment(self, data: bytes) -> None:
        """Data that is no JSON: the end mark, or part of an event that goes on in the next line."""
        if data == b"[DONE]" and not self._event:
            self.is_done = True
        elif data:
            self._event.append(data)
            is_long = len(self._event) > MOST_LINES_IN_EVENT
            if data == b"[DONE]" or is_long or sum(map(len, self._event)) > LARGEST_SPLIT_EVENT:
                self.fail(Failure(kind="mid_stream", message="Part of it was unreadable."))

    def _read_document(self) -> None:
        try:
            self._read_safely(orjson.loads(self._document))
        except orjson.JSONDecodeError:
            self.fail(Failure(kind="mid_stream", message=UNREADABLE))
        self.is_done = True

    def _read_safely(self, event: Any) -> None:
        try:
            text = self._read(event[0] if type(event) is list else event)
        except _MISSHAPEN:
            self.fail(Failure(kind="mid_stream", message=UNREADABLE))
            return
        if text:
            if shown := self._tags.visible(text):
                self._show(shown)
            elif self._tags.is_thinking:
                self._on_progress("")
        elif text is not None:
            self._on_progress("")

    def _read(self, event: dict[str, Any]) -> str | None:
        """Return the event's text, "" if it only shows the model at work, else None."""
        reply = self._reply
        if usage := event.get("usage"):
            self._usage = usage  # Some repeat a running total, so the last one counts.
        if not self._pieces:
            reply.model = _name(event.get("model")) or reply.model
            reply.host = _name(event.get("provider")) or reply.host
        if event.get("error") or event.get("object") == "error":
            self._read_error(event)
        if not (choices := event.get("choices")):
            return None
        choice = choices[0]
        if reason := choice.get("finish_reason"):
            reply.finish_reason = _name(reason)
            if choice.get("error"):
                self._read_error(choice)
        delta = choice.get("delta") or choice.get("message")
        return self._read_delta(delta) if delta else None

    def _read_delta(self, delta: dict[str, Any]) -> str | None:
        content = delta.get("content")
        reasons = (
            delta.get("reasoning")
            or delta.get("reasoning_content")
            or delta.get("reasoning_details")
        )
        if content and type(content) is not str:  # Mistral sends typed parts.
            reasons = reasons or any(part.get("type") == "thinking" for part in content)
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        if annotations := delta.get("annotations"):
            self._read_sources(annotations)
        if refusal := delta.get("refusal"):
            self._refusal.append(str(refusal))
        if reasons:
            self._reply.reasoned = True
        return content or ("" if reasons else None)

    def _read_sources(self, annotations: list[dict[str, Any]]) -> None:
        for annotation in annotations:
            citation = annotation.get("url_citation") or {}
            url = citation.get("url") or ""
            if url.startswith(("https://", "http://")):
                self._sources.setdefault(url, Source(url=url, title=citation.get("title") or ""))

    def _read_error(self, event: dict[str, Any]) -> None:
        self.fail(classify_event(event, self._secret))

    def _show(self, piece: str) -> None:
        self._pieces.append(piece)
        self._length += len(piece)
        if self._length > LONGEST_TEXT:
            self._reply.finish_reason = "length"
            self.is_done = True

    def _report(self) -> None:
        """Pass on all the text that came together as one piece."""
        if pieces := self._pieces[self._reported :]:
            self._reported = len(self._pieces)
            self._on_progress("".join(pieces))

    def _shortfall(self) -> Failure | None:
        reply = self._reply
        reason = reply.finish_reason
        if reply.refusal or reason in ("content_filter", "refusal"):
            return Failure(kind="refusal", message=reply.refusal or "")
        if reason in ("error", "insufficient_system_resource") or not (reason or self.is_done):
            return Failure(kind="mid_stream", message="The reply stopped before its end.")
        if not reply.text.strip():
            message = "It used its whole output allowance before writing anything."
            return Failure(kind="empty", message=message if reason == "length" else "")
        return None


def _name(value: Any) -> str | None:
    return value[:200] if type(value) is str else None


def _usage_of(usage: Any) -> Usage | None:
    """None unless the figures make sense: an unknown cost must never read as zero."""
    try:
        prompt, completion = int(usage["prompt_tokens"]), int(usage["completion_tokens"])
        total = int(usage.get("total_tokens") or prompt + completion)
        reasoning = int((usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0)
        if not all(0 <= count < 10**9 for count in (prompt, completion, total, reasoning)):
            return None
        return Usage(
            prompt_tokens=prompt,
            completion_tokens=completion,
            total_tokens=total,
            reasoning_tokens=reasoning,
            cost=_cost_of(usage),
        )
    except _MISSHAPEN:
        return None


def _cost_of(usage: dict[str, Any]) -> Decimal | None:
    if (ticks := usage.get("cost_in_usd_ticks")) is not None:
        cost = Decimal(ticks) / TICKS_PER_DOLLAR
    elif isinstance(usage.get("cost"), int | float):
        cost = Decimal(str(usage["cost"]))
    else:
        return None
    if usage.get("is_byok"):
        # With the payer's own key at the host, `cost` is only OpenRouter's fee.
        cost += Decimal(str((usage.get("cost_details") or {}).get("upstream_inference_cost") or 0))
    return cost if 0 <= cost < 10**6 else None
