"""The body of a chat request, and how to amend it when a provider objects."""

import re
from typing import Any

from engine.providers.exchange import Failure, Message, Request
from engine.providers.failures import OVERSIZED_REQUEST
from engine.providers.table import Provider

Body = dict[str, Any]

SMALLEST_USEFUL_CAP = 256
HEADROOM = 0.95
"""A lowered cap stays a little under the provider's figure, which moves between calls."""

_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_REFUSED = "unsupported|not supported|unknown|unrecognized|not permitted|extra_forbidden"
# Routing and web search are absent on purpose: dropping them would break a promise.
_OPTIONAL = {
    "stream_options": "stream_options|include_usage",
    "reasoning_effort": "reasoning|thinking|effort",
    "reasoning": "reasoning|thinking|effort",
    "thinking": "thinking",
}
_NO_SYSTEM_ROLE = "developer instruction is not enabled|system (role|messages?).{0,20}not supported"


def chat_body(provider: Provider, request: Request) -> Body:
    """Temperature is never sent: many current models refuse it."""
    body: Body = {
        "model": request.model,
        "messages": list(request.messages),
        "stream": True,
        provider.cap_field: request.max_tokens,
    }
    if not provider.volunteers_usage:
        body["stream_options"] = {"include_usage": True}
    if request.effort:
        body |= _effort(provider, request.effort)
    if provider.routes:
        body |= _routing(request)
    return body


def _effort(provider: Provider, effort: str) -> Body:
    match provider.effort_style:
        case "ignored":
            return {}
        case "object":
            return {"reasoning": {"effort": effort}}
        case "field_or_switch" if effort == "none":
            return {"thinking": {"type": "disabled"}}
        case _:
            return {"reasoning_effort": effort}


def _routing(request: Request) -> Body:
    hosts: Body = {}
    if request.host:
        hosts |= {"order": [request.host], "allow_fallbacks": False}
    if request.no_retention:
        hosts |= {"zdr": True, "data_collection": "deny"}
    body: Body = {"provider": hosts} if hosts else {}
    if request.web_search:
        body["plugins"] = [{"id": "web"}]
    return body


def refused_part(body: Body, failure: Failure) -> str | None:
    """The part of the request that the provider named, if the call can do without it."""
    if failure.kind != "bad_request":
        return None
    words = failure.message.lower()
    cap = _cap_field(body)
    if cap in words and re.search(_REFUSED, words):
        return cap
    if re.search(_NO_SYSTEM_ROLE, words):
        return "system"
    named = (part for part, name in _OPTIONAL.items() if part in body and re.search(name, words))
    return next(named, None)


def without(body: Body, part: str) -> Body:
    if part == "system":
        return body | {"messages": _system_as_user(body["messages"])}
    amended = {name: value for name, value in body.items() if name != part}
    if part in _OTHER_CAP and part in body:
        amended[_OTHER_CAP[part]] = body[part]  # A call never goes out uncapped.
    return amended


def _system_as_user(messages: list[Message]) -> list[Message]:
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    if isinstance(first["content"], str):
        return [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
    parts = [{"type": "text", "text": system["content"]}, *first["content"]]
    return [first | {"content": parts}, *rest]


def with_lower_cap(body: Body, failure: Failure) -> Body | None:
    """The same request with an output cap that would pass, if a useful one would."""
    field = _cap_field(body)
    cap = _cap_that_fits(body[field], failure)
    return body | {field: cap} if SMALLEST_USEFUL_CAP <= cap < body[field] else None


def _cap_field(body: Body) -> str:
    return "max_tokens" if "max_tokens" in body else "max_completion_tokens"


def _cap_that_fits(cap: int, failure: Failure) -> int:
    words = failure.message.lower()
    if affordable := re.search(r"can only afford (\d+)", words):
        return int(int(affordable[1][:9]) * HEADROOM)
    if failure.context_limit:
        if sizes := re.search(OVERSIZED_REQUEST, words):
            prompt = int(sizes[2]) - cap
        elif total := re.search(r"you requested (?:about )?(\d{1,9})", words):
            prompt = int(total[1]) - cap
        elif alone := re.search(r"(\d{1,9}) input tokens", words):
            prompt = int(alone[1])
        else:
            return 0
        return int((failure.context_limit - prompt) * HEADROOM)
    if failure.kind == "bad_request" and re.search(r"max_?(completion_?|output_?)?tokens", words):
        numbers = map(int, re.findall(r"(?<![\w.-])\d{1,9}(?![\w-])", words))
        return max((number for number in numbers if number < cap), default=0)
    return 0
