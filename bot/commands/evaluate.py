"""`council eval`."""

import asyncio
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from adapters.terminal.output import console, print_json, print_table, remark, say
from bot.commands.opening import AsJson, CouncilName, operators_council
from engine.errors import CouncilError
from engine.seats import MOST_ROUNDS

if TYPE_CHECKING:
    from engine.evaluation.cases import Case
    from engine.evaluation.scores import Score
    from engine.evaluation.trials import Evaluation, Trial
    from engine.plan import Plan

MOST_AT_ONCE = 50
RESUME = "Results so far are kept. Run the same command to go on."


async def evaluate(
    file: Path,
    /,
    *,
    as_json: AsJson = False,
    rounds: int | None = None,
    council_name: CouncilName = "",
    parallel: int = 1,
    fresh: bool = False,
) -> None:
    """Measure the council against its own members, on questions with known answers.

    Reports accuracy, cost and time for the council, each thinker alone, the judge alone and a
    plain vote. Each question costs one run and one more call to the judge's model. After an
    interruption, the same command goes on where it stopped.

    Args:
        file: CSV or JSONL with `question` and `answer`. Answers should be short and exact.
        rounds: Critique rounds, 0 to 5.
        parallel: Questions at once, 1 to 50. The default is 1.
        fresh: Forget all earlier results, and ask everything again.
    """
    from engine.evaluation.scores import scores_of
    from engine.evaluation.trials import Evaluation
    from engine.teams.councils import council_named

    if not 0 <= (rounds or 0) <= MOST_ROUNDS or not 1 <= parallel <= MOST_AT_ONCE:
        raise CouncilError(
            f"--rounds takes 0 to {MOST_ROUNDS}, and --parallel 1 to {MOST_AT_ONCE}."
        )
    cases = _read(file)
    async with operators_council() as council:
        evaluation = Evaluation(council, council_named(council_name), rounds)
        plan = await evaluation.plan(cases[0])
        trials = await evaluation.trials(cases, plan, fresh=fresh)
        await _complete(evaluation, trials, cases, plan, parallel)
    _report(scores_of(trials, plan), as_json)


def _read(file: Path) -> list["Case"]:
    from engine.evaluation.cases import LARGEST_FILE, read_cases

    try:
        if file.stat().st_size > LARGEST_FILE:
            raise CouncilError(f"{file.name} is over {LARGEST_FILE // 10**6} MB. Split it.")
        listed = read_cases(file.name, file.read_bytes())
    except OSError as error:
        raise CouncilError(f"Cannot read {file}: {error.strerror}.") from None
    cases = list(dict.fromkeys(listed))
    if repeats := len(listed) - len(cases):
        remark(f"Rows that repeat an earlier one are counted once: {repeats:,}.")
    return cases


async def _complete(
    evaluation: "Evaluation", trials: list["Trial"], cases: list["Case"], plan: "Plan", workers: int
) -> None:
    from rich.progress import MofNCompleteColumn, Progress

    from engine.evaluation.trials import JUDGE_ALONE
    from engine.wording import cost_range, count

    left = [index for index, trial in enumerate(trials) if JUDGE_ALONE not in trial.marks]
    remark(
        f"{count(len(left), 'question')} to ask, {len(trials) - len(left):,} done before. "
        f"Estimate for each run: {cost_range(plan.estimate)}, plus one call to the judge alone."
    )
    waiting, screen = iter(left), console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task("Asking", total=len(trials), completed=len(trials) - len(left))

        async def work() -> None:
            for index in waiting:
                trials[index] = await evaluation.complete(trials[index], cases[index], plan)
                bar.advance(task)
                if bar.disable:
                    remark(f"{bar.tasks[0].completed:,.0f} of {len(trials):,}")

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(work())
        except* CouncilError as errors:
            raise CouncilError(f"{errors.exceptions[0]} {RESUME}") from None


def _report(scores: list["Score"], as_json: bool) -> None:
    from engine.wording import money, seconds

    if as_json:
        costs = [None if score.cost_usd is None else float(score.cost_usd) for score in scores]
        rows = [asdict(s) | {"cost_usd": cost} for s, cost in zip(scores, costs, strict=True)]
        return print_json({"scores": rows})
    print_table(
        ("", "Model", "Right", "Accuracy", "95% interval", "No answer", "Cost", "Median time"),
        (
            (
                score.contender,
                score.model,
                f"{score.right:,}/{score.questions:,}",
                f"{score.accuracy:.0%}",
                "{:.0%} to {:.0%}".format(*score.interval),
                str(score.failed or ""),
                money(score.cost_usd),
                seconds(score.median_seconds),
            )
            for score in scores
        ),
    )
    say("\nWhere intervals overlap much, these questions cannot tell the contenders apart.", "dim")
