"""`council usage`."""

from pathlib import Path
from typing import TYPE_CHECKING

from adapters.terminal.output import print_json, print_table, remark, say
from bot.commands.opening import AsJson, operators_store
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError
from engine.people import OPERATOR
from engine.plan import PayerKind
from engine.usage import figures, periods
from engine.usage.figures import FACETS, Facet
from engine.usage.periods import PeriodName

if TYPE_CHECKING:
    from engine.store.usage import Report, Totals

COLUMNS = {
    "Spend": figures.spend,
    "Questions": lambda totals: f"{totals.questions:,}",
    "Tokens": figures.tokens,
    "Latency": figures.latency,
    "Failed": figures.failures,
    "Drafts used": figures.draft_use,
    "Rated": figures.thumbs,
}
MOST_ROWS = 10


async def usage(
    *,
    workspace: WorkspaceName = None,
    member: str | None = None,
    payer: PayerKind | None = None,
    period: PeriodName = "month",
    by: Facet | None = None,
    csv: Path | None = None,
    chart: Path | None = None,
    as_json: AsJson = False,
) -> None:
    """Show spend, tokens, latency, failures and ratings, by default for the whole bot.

    Args:
        member: One member's account, such as `slack:T0123:U0456`.
        payer: Only what this kind of account paid for.
        period: This month, last month, today, or the last 7 or 90 days, in UTC.
        by: One table with every row, in place of the first rows of each.
        csv: Also write every row to this CSV file.
        chart: Also draw the days in this PNG file.
    """
    from engine.teams.workspaces import workspace_named
    from engine.usage.sheet import usage_csv

    if member and member != OPERATOR and member.count(":") != 2:
        raise CouncilError("A member is named like slack:T0123:U0456 or discord:user:456.")
    days = periods.period(period)
    account = None if workspace is None else workspace_named(workspace)
    async with operators_store() as store:
        report = await store.usage.report(
            member=member, workspace=account, payer=payer, since=days.since, until=days.until
        )
    if csv:
        _write(csv, usage_csv(report, {}))
    if chart:
        from engine.usage.chart import usage_chart

        _write(chart, usage_chart(report, days))
    if as_json:
        tables = {
            f"by_{facet}": {id_: _json(t) for id_, t in figures.rows_by(report, facet).items()}
            for facet in FACETS
        }
        span = {"since": str(days.since), "until": str(days.until)}
        print_json({**span, "total": _json(report.total), **tables})
    elif report.total.calls:
        say(f"{days.title}: {figures.in_a_line(report.total)}", "bold")
        for facet in [by] if by else FACETS:
            _print_rows(report, facet, None if by else MOST_ROWS)
        if note := figures.unknown_note(report.total):
            say(f"\n{note}", "dim")
    else:
        say(f"{days.title}: no questions.")


def _print_rows(report: "Report", facet: Facet, most: int | None) -> None:
    rows = list(figures.rows_by(report, facet).items())
    say()
    print_table(
        (facet.title(), *COLUMNS),
        (
            (figures.row_name(id_, {}), *(figure(totals) for figure in COLUMNS.values()))
            for id_, totals in rows[:most]
        ),
    )
    if most and len(rows) > most:
        say(f"and {len(rows) - most:,} more: add --by {facet}", "dim")


def _json(totals: "Totals") -> dict[str, object]:
    from engine.usage.sheet import COUNTS

    return {
        "cost_usd": None if totals.unknown_costs else float(totals.cost),
        "known_cost_usd": float(totals.cost),
        "calls_of_unknown_cost": totals.unknown_costs,
        "seconds": totals.latency,
        **{name: getattr(totals, name) for name in COUNTS},
    }


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CouncilError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
    remark(f"Wrote {path}.")
