"""How long a search and a plan take on a catalogue ten times the size of OpenRouter's.

    python -m benchmarks.catalog [MODELS.json]

The file is a saved reply of OpenRouter's GET /models; without one, a list is generated.
Exits 1 if the slowest search takes over 100 ms or the slowest plan over 200 ms of CPU time.
"""

import argparse
import asyncio
import json
import random
import statistics
import sys
import tempfile
import time
from decimal import Decimal
from functools import partial
from itertools import product
from pathlib import Path
from typing import get_args

from engine.catalog.catalog import Catalog
from engine.config import EngineConfig
from engine.keys import Key
from engine.planner import default_council, propose
from engine.providers.http import Http
from engine.seats import Budget, Dials, Reasoning
from engine.store.opening import open_store
from tests.standins.provider import ScriptedProvider, openrouter_model

TIMES = 10
GENERATED = 414
SEARCHES = ("", "e", "claude opus", "gpt 5", "flash lite", "free", "model-41", "no such thing")


def generated():
    chance = random.Random(1)
    for n in range(GENERATED):
        is_free = n % 25 == 0
        cost = 0 if is_free else round(chance.lognormvariate(-0.5, 1.3), 3) + 0.01
        yield openrouter_model(
            f"vendor{n % 40}/model-{n}{':free' * is_free}",
            (cost, cost * 4),
            round(chance.uniform(10, 65), 1) if n % 3 == 0 else None,
            reasons=chance.random() < 0.6,
        )


def enlarged(entries):
    """Each model again, under numbered vendors."""
    return [
        entry | {"id": entry["id"].replace("/", f"{copy or ''}/", 1)}
        for copy in range(TIMES)
        for entry in entries
    ]


def report(name, jobs, limit_ms):
    times = []
    for job in jobs:
        start = time.process_time()
        job()
        times.append((time.process_time() - start) * 1000)
    print(
        f"{name:<16} median {statistics.median(times):7.2f} ms  slowest {max(times):7.2f} ms"
        f"  (limit {limit_ms} ms, {len(times)} runs)"
    )
    return max(times) <= limit_ms


def measure(catalog, key):
    searches = [partial(catalog.search, key, text) for text in SEARCHES]
    plans = []
    for budget, reasoning, roll in product(get_args(Budget), get_args(Reasoning), (0, 5)):
        for most in ("0.02", "0.2", "5") if budget == "custom" else ("0",):
            dials = Dials(budget=budget, reasoning=reasoning, max_cost=Decimal(most))
            plans.append(partial(propose, catalog, [key], dials, roll=roll))
    defaults = [partial(default_council, catalog, [key])] * 100
    return [
        report("search", searches, 100),
        report("plan", plans, 200),
        report("default council", defaults, 200),
    ]


async def main(path):
    entries = json.loads(path.read_bytes())["data"] if path else list(generated())
    server, http = await ScriptedProvider().start(), Http()
    server.models["openrouter"] = enlarged(entries)
    key = Key(provider="openrouter", base_url=server.base_url("openrouter"), secret="benchmark")
    try:
        with tempfile.TemporaryDirectory() as folder:
            async with open_store(EngineConfig(data_dir=Path(folder))) as store:
                catalog = Catalog(http, store.records)
                listing = await catalog.models(key)
                if listing.error:
                    sys.exit(listing.error)
                print(f"{len(listing.models):,} models")
                return all(measure(catalog, key))
    finally:
        await http.close()
        await server.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="?", type=Path)
    sys.exit(not asyncio.run(main(parser.parse_args().models)))
