"""llm-council-core, through its entry point with deadlines and a fallback.

Its peer review is switched off, so that it makes the same four calls as the others, and the
first whole draft that it reports counts as words to read. Its judge does not stream: this
version has no setting that turns on the gateway layer which that needs.
"""

import asyncio
import json
import os
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.contenders.driver import compete


def configure(job):
    """Before the import, which reads the settings."""
    chat = f"{job['url']}/chat/completions"
    gateways = {name: {"base_url": chat} for name in ("openrouter", "requesty", "ollama")}
    Path("llm_council.yaml").write_text(json.dumps({"gateways": {"providers": gateways}}))
    os.environ.update(
        OPENROUTER_API_KEY="bench",
        LLM_COUNCIL_MODELS=",".join(job["thinkers"]),
        LLM_COUNCIL_CHAIRMAN=job["judge"],
        LLM_COUNCIL_MAX_REVIEWERS="0",
        LLM_COUNCIL_OFFLINE="true",
        LLM_COUNCIL_MODEL_INTELLIGENCE="false",
        LLM_COUNCIL_TELEMETRY="off",
        LLM_COUNCIL_TELEMETRY_ENDPOINT=job["url"],
    )
    return chat


@asynccontextmanager
async def contender(job):
    chat = configure(job)
    from llm_council.council import run_council_with_fallback
    from llm_council.gateway.resolver import resolve_endpoint
    from llm_council.gateway_adapter import USE_GATEWAY_LAYER

    # Settings that it cannot read, and its gateway layer, both lead to the real OpenRouter.
    assert resolve_endpoint()[0] == chat and not USE_GATEWAY_LAYER

    # Its own deadlines (25 s a model, 40 s in all) serve it best against faults, but in a burst
    # they run out while it is busy.
    deadlines = {} if job["faults"] else {"per_model_timeout": 120, "synthesis_deadline": 300}

    async def ask(text, stopwatch):
        def hear(event):
            if event.event == "stage1.response" and event.data["response"]:
                stopwatch.saw_draft()

        result = await run_council_with_fallback(text, on_event=hear, **deadlines)
        stopwatch.saw_answer()
        return result["synthesis"], result["metadata"]["completed_models"]

    yield ask


if __name__ == "__main__":
    asyncio.run(compete(contender))
