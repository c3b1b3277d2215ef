"""Measures Council's engine beside two rivals, on the same scripted delays and faults.

    python -m benchmarks.peers [--parts calm faults burst] [--seeds 101 102 103] [--chart FILE]

The rivals are installed under .cache/ on first use, with uv. See docs/performance.md.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks import workload
from benchmarks.figures import (
    Measure,
    conditions,
    median,
    percentile,
    publish,
    rows_of,
    spread,
    table,
)
from benchmarks.workload import CACHE, JUDGE, THINKERS, Part

COUNCIL, WAIT_FOR_ALL, FLOOR = "Council", "Wait for all", "Floor"
CONTENDERS = {
    COUNCIL: ("council", None),
    "llm-council-core": ("llm_council_core", "llm-council-core==0.53.0"),
    WAIT_FOR_ALL: ("wait_for_all", "together[aiohttp]==3.7.0"),
}


PARTS = {"calm": Part(40, 1.5), "faults": Part(100, 1, faults=True), "burst": Part(200, 0)}


MEASURES = (
    Measure("calm", "first_words", "First words to read, calm"),
    Measure("calm", "judge_starts", "Judge's first word, calm"),
    Measure("calm", "dropped", "Drafts dropped, calm", "", 0),
    Measure("faults", "judge_starts_p95", "Judge's first word with faults, 95th percentile"),
    Measure("faults", "answered", "Answered with faults, of {questions}", "", 0),
    Measure("burst", "judge_starts", "Judge's first word, {questions} at once"),
    Measure("burst", "answered", "Answered, of {questions} at once", "", 0),
    Measure("burst", "cpu_ms", "CPU per answer, {questions} at once", " ms", 0),
)


def python_of(contender):
    if not (requirement := CONTENDERS[contender][1]):
        return sys.executable
    home = CACHE / re.sub(r"[^\w.]+", "-", requirement)
    python = home / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, home], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--python", python, requirement], check=True)
    return python


async def race(entries, pythons):
    """Run (contender, part, seed) entries side by side, from when all of them are ready."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    async with AsyncExitStack() as stack:
        processes = []
        for turn, (contender, part, seed) in enumerate(entries):
            home = stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE))
            url = await stack.enter_async_context(
                workload.provider(seed, faults=part.faults, home=home)
            )
            module = f"benchmarks.contenders.{CONTENDERS[contender][0]}"
            process = await stack.enter_async_context(
                workload.program(module, home=home, python=pythons[contender], **pipes)
            )
            job = {"url": url, "thinkers": THINKERS, "judge": JUDGE, "gap": part.gap}
            job |= {"questions": workload.questions(part.questions), "faults": part.faults}
            # Contenders that run side by side must not all want the CPU in the same instant.
            job["offset"] = part.gap * turn / len(entries)
            process.stdin.write(json.dumps(job).encode() + b"\n")
            processes.append(process)
        for process in processes:
            assert await process.stdout.readline() == b"ready\n", "a contender did not start"
        outputs = await asyncio.gather(*(process.communicate(b"\n") for process in processes))
    return [json.loads(output) for output, _ in outputs]


def summary(outcome, seed):
    asked = outcome["asked"]
    for number, question in enumerate(asked, 1):
        # An error message is no answer, but one whole draft in the judge's place is.
        if not workload.is_whole(question.pop("answer"), seed, number):
            question["judge_starts"] = None
    waits = [question["judge_starts"] for question in asked]
    answered = [wait for wait in waits if wait is not None]
    return {
        "first_words": median(question["first_words"] for question in asked),
        "judge_starts": median(waits),
        # Among the answered, which flatters a contender that gives up.
        "judge_starts_p95": percentile(answered or waits, 0.95),
        "answered": len(answered),
        "dropped": sum(len(THINKERS) - question["drafts"] for question in asked),
        "cpu_ms": 1000 * outcome["cpu"] / max(1, len(answered)),
        "asked": asked,
    }


def floor_summary(part, seed):
    floors = [workload.floor(seed, number + 1) for number in range(part.questions)]
    starts = [floor.judge_starts for floor in floors]
    return {
        "first_words": median(floor.first_token for floor in floors),
        "judge_starts": median(starts),
        "judge_starts_p95": percentile(starts, 0.95),
    }


async def measure(parts, seeds, contenders):
    """By part and contender, one summary for each seed."""
    CACHE.mkdir(parents=True, exist_ok=True)
    pythons = {contender: python_of(contender) for contender in contenders}
    results = {}
    for name, part in parts.items():
        print(f"{name}: {part.questions} questions for each contender and seed", flush=True)
        results[name] = {contender: [] for contender in contenders}
        results[name][FLOOR] = [floor_summary(part, seed) for seed in seeds]
        entries = [(contender, part, seed) for seed in seeds for contender in contenders]
        for heat in [entries] if part.gap else [[entry] for entry in entries]:
            for (contender, _, seed), outcome in zip(heat, await race(heat, pythons), strict=True):
                results[name][contender].append(summary(outcome, seed))
    return results


def comparisons(measure, figures):
    """Council against each of the others, seed by seed."""
    if COUNCIL not in figures or not measure.unit:
        return ""
    said = []
    for name, theirs in figures.items():
        ratios = [ours / other for ours, other in zip(figures[COUNCIL], theirs, strict=True)]
        if name == FLOOR:
            said.append(f"floor {median(ratios) - 1:+.1%}")
        elif name != COUNCIL:
            said.append(f"{median(ratios):.2f} × {name}")
    return "; ".join(said)


def report(rows, contenders):
    names = [*contenders, FLOOR]
    return table(
        ["Measure", *names, "Council against them"],
        [
            [
                title,
                *(spread(figures[n], m.unit, m.digits) if n in figures else "" for n in names),
                comparisons(m, figures),
            ]
            for m, title, figures in rows
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--chart", type=Path, default=CACHE / "peers.png")
    options, parts = workload.parse_options(parser, PARTS)
    note = conditions(options.seeds)
    results = asyncio.run(measure(parts, options.seeds, options.contenders))
    rows = list(rows_of(MEASURES, results, parts))
    text = f"{report(rows, options.contenders)}\n\n{note}"
    publish(CACHE / "peers", text, {"conditions": note, "parts": results})

    from benchmarks.chart import draw_bars

    draw_bars([(title, m.unit, figures) for m, title, figures in rows if m.unit], options.chart)
    print(f"The chart is {options.chart}")


if __name__ == "__main__":
    main()
