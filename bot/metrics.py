"""Prometheus metrics. Labels come from fixed lists, so nothing a member types adds a series."""

import asyncio
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from engine.service import Council
from engine.snapshot import Snapshot

SECONDS = (0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600)


def metrics_of(council: Council) -> CollectorRegistry:
    """A registry that follows this council from now on."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)

    def counter(name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, "council", registry=registry)

    def histogram(name: str, meaning: str) -> Histogram:
        return Histogram(name, meaning, namespace="council", registry=registry, buckets=SECONDS)

    def gauge(name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(name, meaning, namespace="council", registry=registry).set_function(read)

    gauge("runs_running", "Runs under way.", lambda: council.running)
    gauge("runs_queued", "Runs that wait their turn.", lambda: council.queued)
    gauge("workers", "Processes that take jobs; 0 on SQLite.", lambda: council.workers or 0)
    gauge("tasks", "Tasks on the event loop.", lambda: len(asyncio.all_tasks()))
    runs = counter("runs", "Ended runs.", "platform", "status")
    calls = counter("calls", "Model calls, by end state or kind of failure.", "provider", "outcome")
    tokens = counter("tokens", "Tokens, as providers report them.", "provider", "direction")
    cost = counter("cost_dollars", "Cost of the calls whose cost is known.", "payer")
    unpriced = counter("calls_of_unknown_cost", "Calls that the cost leaves out.")
    first_word = histogram("first_word_seconds", "From a question to its answer's first word.")
    duration = histogram("run_seconds", "From a question to the end of its run.")

    def observe(run: Snapshot) -> None:
        runs.labels(run.question.place.platform, run.status).inc()
        for timer, moment in ((first_word, run.first_word_at), (duration, run.ended_at)):
            if moment:
                timer.observe(moment - run.created_at)
        for call in run.calls:
            if call.inherited:
                continue
            calls.labels(call.provider, call.failure.kind if call.failure else call.state).inc()
            if call.usage:
                tokens.labels(call.provider, "input").inc(call.usage.prompt_tokens)
                tokens.labels(call.provider, "output").inc(call.usage.output_tokens)
            if call.cost is None:
                unpriced.inc()
            else:
                cost.labels(run.plan.payer_kind).inc(float(call.cost))

    council.observers.append(observe)
    return registry
