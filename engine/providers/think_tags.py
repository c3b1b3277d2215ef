"""Keeps inline reasoning out of streamed text."""

_CLOSERS = {f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought")}
_CLOSER = _CLOSERS["<think>"]
_BEFORE_A_MENTION = " `\"'“‘(*"


def after_unopened(written: str, piece: str) -> str | None:
    """The rest of the piece, if it shows that everything so far was reasoning.

    Some chat templates put `<think>` in the prompt, so that the reply only closes it. A tag that
    is quoted, in code or opened in the reply is being talked about.
    """
    if ">" not in piece or _CLOSER not in written[1 - len(_CLOSER) :] + piece:
        return None
    before, _, after = (written + piece).partition(_CLOSER)
    is_mention = before.endswith(tuple(_BEFORE_A_MENTION)) or before.count("```") % 2
    return None if is_mention or "<think>" in before else after


class ThinkTags:
    """Only tags that open the reply count: later on, `<think>` is text like any other."""

    def __init__(self) -> None:
        self.reasoned = False
        self._is_past = False
        self._closer = ""
        self._held = ""
        self._blanks: list[str] = []

    def visible(self, piece: str) -> str:
        if self._is_past:
            return piece
        rest, self._held = self._held + piece, ""
        while rest:
            if self._closer:
                _, closed, after = rest.partition(self._closer)
                if not closed:
                    self._held = rest[-len(self._closer) :]
                    break
                rest, self._closer = after, ""
            start = rest.lstrip()
            self._blanks.append(rest[: len(rest) - len(start)])
            opener = next((tag for tag in _CLOSERS if start.startswith(tag)), None)
            if opener:
                self.reasoned = True
                rest, self._closer = start[len(opener) :], _CLOSERS[opener]
            elif any(tag.startswith(start) for tag in _CLOSERS):
                self._held = start
                break
            else:
                self._is_past = True
                return self._indent() + start
        return ""

    def flush(self) -> str:
        """What looked like the start of a tag when the stream ended."""
        return self._indent() + self._held if self._held and not self._closer else ""

    @property
    def is_thinking(self) -> bool:
        return bool(self._closer)

    def _indent(self) -> str:
        return "" if self.reasoned else "".join(self._blanks)
