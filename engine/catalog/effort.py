"""How hard a model is asked to think, and how much it may write."""

from typing import Literal

from engine.catalog.models import ModelInfo
from engine.seats import EFFORTS, Reasoning

Role = Literal["thinker", "judge", "staff"]

# Some models think for a fixed share of the cap: half at medium, four fifths at high.
THINKING_ROOM = {
    "none": 0,
    "minimal": 1024,
    "low": 2048,
    "medium": 4096,
    "high": 16384,
    "xhigh": 32768,
    "max": 49152,
}
# The whole cap is reserved against spending limits, so a dear model that nobody asked to think
# hard gets less room.
DEAR_OUTPUT = 5
DEAR_THINKING_ROOM = 8192


def choose_effort(info: ModelInfo, wanted: str, dial: Reasoning, role: Role) -> str | None:
    """The effort to send, or None to leave the model to its default."""
    if not info.efforts:
        # Of an unknown model, the seat's owner may know more than the catalogue does.
        return wanted if wanted != "auto" and info.reasons is None else None
    if wanted != "auto":
        return _nearest(info.efforts, wanted)
    if role == "staff":
        return info.efforts[0] if info.reasons_by_default else None
    if dial == "standard" or (dial == "advanced" and role == "thinker"):
        return None
    if info.tokens_per_minute:  # harder thinking would use up the cap before the answer starts
        return _nearest(info.efforts, "medium")
    if dial == "advanced":
        return _nearest(info.efforts, "high")
    return next((level for level in reversed(info.efforts) if level not in ("max", "none")), None)


def efforts_of(info: ModelInfo) -> tuple[str, ...]:
    """The levels that are worth offering: all of them, for a model of which nothing is known."""
    return info.efforts or (EFFORTS if info.reasons is None else ())


def level_of(info: ModelInfo, effort: str | None) -> str:
    """The effort that a call really runs at."""
    if effort is not None:
        return effort
    return (info.default_effort or "medium") if info.reasons_by_default else "none"


def will_reason(info: ModelInfo, effort: str | None) -> bool:
    return level_of(info, effort) not in ("none", "minimal")


def output_cap(info: ModelInfo, effort: str | None, room: int) -> int:
    """`room` tokens for the answer and more for reasoning, within the model's known limits."""
    thinking = THINKING_ROOM[level_of(info, effort)]
    if effort is None and info.provider == "groq":
        # Most Groq keys are free without being marked so, and the cap counts against the quota.
        thinking = 0
    elif effort is None and info.price and info.price.output > DEAR_OUTPUT:
        thinking = min(thinking, DEAR_THINKING_ROOM)
    # Two thirds of the window stay free for the prompt, which for a judge holds every draft.
    limits = (room + thinking, info.max_output, info.context and info.context // 3)
    return min(limit for limit in limits if limit)


def _nearest(efforts: tuple[str, ...], wanted: str) -> str:
    """Asking for some reasoning never switches it off; a tie goes to the higher level."""
    rank = EFFORTS.index(wanted)
    allowed = [level for level in efforts if level != "none" or wanted == "none"] or efforts
    return min(reversed(allowed), key=lambda level: abs(EFFORTS.index(level) - rank))
