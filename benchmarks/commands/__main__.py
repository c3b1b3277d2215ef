"""Times every command, button and screen, at usual sizes and at ten times those.

    python -m benchmarks.commands [--interfaces slack discord terminal] [--only REGEX] [--rows N]

Models answer at once and no rate limit applies, so what is left is Council's own work. In chat,
CPU includes the stand-ins', and memory is what the job allocates at its peak. In the terminal both
are the whole process's.
"""

import argparse
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

import uvloop

from benchmarks.commands import in_chat, in_terminal
from benchmarks.commands.sizes import SIZES
from benchmarks.figures import machine, median, publish, table
from benchmarks.workload import CACHE

INTERFACES = {"slack": in_chat.measure, "discord": in_chat.measure, "terminal": in_terminal.measure}
FIGURES = {"wall_ms": ",.0f", "cpu_ms": ",.0f", "peak_mb": ",.1f"}


def measure(interface, is_wanted):
    """By job, its figures at each size."""
    results = {}
    for title, size in SIZES.items():
        print(f"{interface}, {title}", flush=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as home:
            costs = uvloop.run(INTERFACES[interface](interface, size, Path(home), is_wanted))
        for name, cost in costs.items():
            results.setdefault(name, []).append(asdict(cost))
    return results


def worst_first(interface, results, most):
    def row(title, *jobs):
        return [title] + [
            " → ".join(format(median(job[size][figure] for job in jobs), form) for size in (0, 1))
            for figure, form in FIGURES.items()
        ]

    ranked = sorted(results, key=lambda name: -results[name][-1]["cpu_ms"])
    rows = [row(f"`{name.replace('|', ' ')}`", results[name]) for name in ranked[:most]]
    rows.append(row(f"The median of all {len(results)}", *results.values()))
    return table([interface.title(), "Time, ms", "CPU, ms", "Memory, MB"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--only", type=re.compile, default="", help="the jobs whose names match")
    parser.add_argument("--rows", type=int, default=12, help="for each interface")
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    sizes = " ".join(f"{title.capitalize()}: {size}." for title, size in SIZES.items())
    note = f"Usual → ten times. {sizes} {machine()}"
    results = {name: measure(name, options.only.search) for name in options.interfaces}
    tables = [worst_first(name, jobs, options.rows) for name, jobs in results.items() if jobs]
    publish(CACHE / "commands", "\n\n".join([*tables, note]), {"conditions": note, **results})


if __name__ == "__main__":
    main()
