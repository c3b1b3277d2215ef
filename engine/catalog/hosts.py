"""OpenRouter's hosts for a model, and the limits that follow from them."""

from collections.abc import Callable, Sequence
from statistics import median_high
from urllib.parse import quote

from engine.catalog.entries import Entry, limit, price_per_token, read_each
from engine.catalog.models import Host, ModelInfo
from engine.keys import Key
from engine.providers.http import Http

POOR_UPTIME = 90
OUTLIER = 0.75
"""A host with less than this share of the usual limit does not set the model's."""


async def fetch_hosts(http: Http, key: Key, model_id: str) -> tuple[Host, ...]:
    """Raises RequestFailed."""
    if ".." in model_id:
        return ()
    body = await http.get_json(key, f"/models/{quote(model_id, safe='/:')}/endpoints")
    found = read_each([body], lambda page: read_each(page["data"]["endpoints"], _host))
    return tuple(host for hosts in found for host in hosts)


def through_hosts(info: ModelInfo, hosts: Sequence[Host], pinned: str | None) -> ModelInfo:
    """The limits that hold whichever sound host serves the call, or those of the pinned one."""
    # A bare name pins all of a company's variants.
    chosen = [host for host in hosts if pinned in (host.tag, host.tag.partition("/")[0])]
    prices = [host.price for host in chosen if host.price]
    if not chosen:
        chosen = [host for host in hosts if not host.is_degraded] or list(hosts)
        chosen = _without_outliers(chosen, lambda host: host.context)
        chosen = _without_outliers(chosen, lambda host: host.max_output)
    return info.model_copy(
        update={
            "context": min((h.context for h in chosen if h.context), default=info.context),
            "max_output": min((h.max_output for h in chosen if h.max_output), default=None),
            "price": max(prices, key=lambda price: price.output, default=info.price),
        }
    )


def _without_outliers(hosts: list[Host], figure: Callable[[Host], int | None]) -> list[Host]:
    usual = median_high([value for host in hosts if (value := figure(host))] or [0])
    return [host for host in hosts if (figure(host) or usual) >= usual * OUTLIER]


def _host(entry: Entry) -> Host:
    uptime = entry.get("uptime_last_1d")
    return Host(
        tag=entry["tag"],
        name=entry.get("provider_name") or entry["tag"],
        price=price_per_token(entry.get("pricing")),
        context=limit(entry.get("context_length")),
        max_output=limit(entry.get("max_completion_tokens")),
        is_degraded=(entry.get("status") or 0) < 0 or (uptime is not None and uptime < POOR_UPTIME),
    )
