"""What is sent to a model, and what comes back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from engine.values import Frozen

Message = dict[str, Any]
"""One chat message in OpenAI's shape."""

FailureKind = Literal[
    "bad_key",
    "no_credit",
    "rate_limit",
    "too_many_at_once",
    "model_not_found",
    "context_overflow",
    "no_images",  # the model reads only text
    "blocked",  # moderation, region, privacy settings or a refused address
    "bad_request",
    "unavailable",  # 5xx, or no connection
    "mid_stream",  # an error or a cut-off after HTTP 200
    "refusal",
    "empty",
    "silent",
    "interrupted",  # Council itself stopped running
    "over_cap",  # the call could have passed what its run had reserved
]


class Failure(Frozen):
    kind: FailureKind
    message: str = ""
    """The provider's own words, with keys masked."""
    retry_after: float | None = None
    """Seconds until waiting cures it, when the provider says so."""
    scope: Literal["model", "free_models", "key"] = "model"
    """What a rate limit applies to: one model, or all (free) models on this key."""
    hopeless: bool = False
    """A rate limit that no waiting cures, such as a request larger than the per-minute limit."""
    context_limit: int | None = None
    """The window that the provider named when it refused a long prompt."""


class RequestFailed(Exception):
    """Prints as its kind alone, since a provider's words may quote the question."""

    def __init__(self, failure: Failure, status: int | None = None) -> None:
        super().__init__(failure.kind)
        self.failure = failure
        self.status = status


class Usage(Frozen):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    reasoning_tokens: int = 0
    cost: Decimal | None = None
    """Dollars, when the provider reports it."""

    @property
    def output_tokens(self) -> int:
        # Gemini leaves thinking out of completion_tokens, but bills it.
        return max(self.completion_tokens, self.total_tokens - self.prompt_tokens)


class Source(Frozen):
    url: str
    title: str = ""


@dataclass(frozen=True, kw_only=True)
class Request:
    model: str
    messages: Sequence[Message]
    max_tokens: int
    effort: str | None = None
    host: str | None = None
    web_search: bool = False
    no_retention: bool = False


@dataclass(kw_only=True)
class Reply:
    text: str = ""
    reasoned: bool = False
    refusal: str | None = None
    finish_reason: str | None = None
    usage: Usage | None = None
    model: str | None = None
    host: str | None = None
    sources: list[Source] = field(default_factory=list)
    failure: Failure | None = None


OnProgress = Callable[[str], None]
"""Gets each new piece of visible text, or "" while the model reasons. Keep-alives are silence."""
