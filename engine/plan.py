"""What a run will do and who pays, frozen before its first call."""

from decimal import Decimal
from typing import Literal

from engine.catalog.models import Price
from engine.people import Person, Place
from engine.seats import Options
from engine.values import Frozen

PayerKind = Literal["member", "workspace", "operator"]
SeatSource = Literal["manual", "auto", "default", "own provider", "cheapest provider"]
Via = Literal["own", "boost", "fallback", "free model", "free router", "stand-in"]


class Route(Frozen):
    """One way to serve a seat's call."""

    via: Via = "own"
    provider: str
    model: str
    key_id: str
    host: str | None = None
    effort: str | None = None
    max_tokens: int
    context: int | None = None
    price: Price | None = None
    quality: float | None = None
    sees_images: bool | None = None
    is_local: bool = False
    is_gateway: bool = False
    """At a local address, but with a key and no sign that it runs the models itself."""
    is_free: bool = False
    """Runs on a free quota."""
    thinks_in_silence: bool = False
    thinker: str | None = None
    """For a stand-in judge: the thinker whose model this is."""


class PlannedSeat(Frozen):
    name: str
    source: SeatSource
    specialty: str = ""
    has_default_angle: bool = False
    """Nobody chose the specialty, so the categorizer may."""
    supercharge: bool = False
    routes: tuple[Route, ...]
    """In the order they are tried."""

    @property
    def own(self) -> Route:
        return next(route for route in self.routes if route.via != "boost")


class Estimate(Frozen):
    """Dollars. Calls with no known price are left out, and `complete` is then false."""

    low: Decimal = Decimal(0)
    high: Decimal = Decimal(0)
    complete: bool = True
    calls: int = 0


class Plan(Frozen):
    payer: str
    payer_kind: PayerKind
    council: str = ""
    is_default_council: bool = False
    thinkers: tuple[PlannedSeat, ...]
    judge: PlannedSeat
    categorizer: PlannedSeat | None = None
    helper: PlannedSeat | None = None
    assistant: PlannedSeat | None = None
    options: Options = Options()
    no_retention: bool = False
    estimate: Estimate = Estimate()
    rounds_estimate: Estimate = Estimate()
    """The part of the estimate that critique rounds add."""
    ceiling: Decimal | None = None
    """The most that the run may spend, reserved against caps; None when no cap applies."""


class Attachment(Frozen):
    name: str
    text: str = ""
    image: bytes | None = None
    media_type: str = "text/plain"


class ThreadPost(Frozen):
    author: str
    text: str
    files: tuple[str, ...] = ()
    """The names of what is attached to it, which is not downloaded."""


class Question(Frozen):
    text: str
    asker: Person
    place: Place
    trigger: str
    """The platform's event. One trigger starts at most one run."""
    message_id: str | None = None
    """The chat message that holds the question."""
    parent_id: str | None = None
    relation: Literal["follow up", "deeper", "retry", "advice"] = "follow up"
    council: str | None = None
    options: Options = Options()
    attachments: tuple[Attachment, ...] = ()
    thread: tuple[ThreadPost, ...] = ()
    """What people wrote in the thread that the council was called from."""
    notes: tuple[str, ...] = ()
    """What the asker should be told about how their input was read."""
