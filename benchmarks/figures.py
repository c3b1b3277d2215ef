"""Turns one figure per seed into tables and files."""

import json
import math
import os
import platform
import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    part: str
    key: str
    title: str
    unit: str = " s"
    digits: int = 2


def rows_of(measures, results, parts):
    """Each measure that was taken, its title, and its figures by column and seed."""
    for measure in measures:
        if measure.part in results:
            figures = {
                name: [seed[measure.key] for seed in seeds]
                for name, seeds in results[measure.part].items()
                if measure.key in seeds[0]
            }
            yield measure, measure.title.format(questions=parts[measure.part].questions), figures


def percentile(values, share):
    """By nearest rank. None stands for a wait that never ended, and ranks last."""
    ranked = sorted(math.inf if value is None else value for value in values)
    return ranked[math.ceil(share * len(ranked)) - 1]


def median(values):
    return statistics.median(math.inf if value is None else value for value in values)


def spread(values, unit="", digits=2):
    """The median of the seeds, then the lowest and the highest."""

    def shown(value):
        return f"{value:,.{digits}f}" if math.isfinite(value) else "∞"

    middle = f"{shown(median(values))}{unit}"
    low, high = shown(min(values)), shown(max(values))
    return middle if low == high else f"{middle} ({low}–{high})"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def conditions(seeds):
    return f"Seeds {', '.join(map(str, seeds))}; the median seed, then the range. {machine()}"


def machine():
    """Take this before the run, whose own load would count."""
    return (
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python "
        f"{platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start."
    )


def publish(stem, report, results):
    """Print the report, and write it and the results beside each other."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".md").write_text(report + "\n", "utf-8")
    # JSON has no infinity.
    plain = json.loads(json.dumps(results), parse_constant=lambda _: None)
    stem.with_suffix(".json").write_text(json.dumps(plain, indent=1) + "\n", "utf-8")
    print(f"\n{report}\n\nWritten to {stem}.md and .json")
