"""`/council usage`: a member's own, and for admins that of the shared keys."""

import asyncio
from dataclasses import dataclass
from itertools import islice

from adapters.chat.commands.admin import number_in
from adapters.chat.context import Context
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import literal, two_line_item
from adapters.chat.names import names_of
from adapters.chat.scope import MINE, WORKSPACE, Scope, scope_of
from adapters.chat.ui import Block, Button, Buttons, Choice, File, Screen, Select, Small, Text
from engine.errors import CouncilError
from engine.store.usage import Report
from engine.teams.overview import month_so_far
from engine.usage.figures import FACETS, Facet, in_a_line, row_name, rows_by, unknown_note
from engine.usage.periods import PERIODS, Period, period
from engine.usage.sheet import usage_csv

handlers = Handlers()

OVERVIEW = "all"
PAGE = 10
LEADING_MODELS = 5
NAMED_IN_CSV = 50
"""Each name costs a call to the platform, so the rows after the dearest show ids."""


@dataclass(frozen=True)
class View:
    scope: Scope
    when: str
    period: Period
    report: Report


@handlers.command("usage", "Spend, speed and ratings, with a chart and a CSV")
@handlers.action("usage")
async def show_usage(context: Context) -> None:
    await show_view(context, WORKSPACE if await context.is_admin() else MINE, "month", OVERVIEW)


@handlers.action("usage_period")
async def choose_period(context: Context, written: str, by: str) -> None:
    await show_view(context, written, context.text("choice"), by)


@handlers.action("usage_view")
async def show_view(context: Context, written: str, when: str, by: str, start: str = "0") -> None:
    view = await _view(context, written, when)
    scope, total = view.scope, view.report.total
    facet = next((facet for facet in FACETS if facet == by), None)
    blocks: list[Block]
    if not total.calls:
        blocks = [Text("No questions in this period.")]
    else:
        blocks = [Text(f"**{view.period.title}:** {literal(in_a_line(total))}")]
        first = int(number_in(start))
        blocks += await (_page(context, view, facet, first) if facet else _overview(context, view))
        if note := unknown_note(total):
            blocks.append(Small(note))
        others = [f for f in FACETS if f != facet and (f != "member" or scope.is_workspace)]
        buttons = [Button(f"By {f}", scope.action("usage_view", when, f)) for f in others]
        if facet:
            buttons.insert(0, Button("Overview", scope.action("usage_view", when, OVERVIEW)))
        blocks.append(Buttons([*buttons, Button("CSV", scope.action("usage_csv", when))]))
    periods = [Choice(name, title) for name, title in PERIODS.items()]
    blocks.append(Select("Period", scope.action("usage_period", facet or OVERVIEW), periods, when))
    if scope.is_workspace or await context.is_admin():
        other = Scope("", is_workspace=not scope.is_workspace)
        label = "My own usage" if scope.is_workspace else "The shared keys' usage"
        blocks.append(Buttons([Button(label, other.action("usage_view", when, OVERVIEW))]))
    title = "Usage of the shared keys" if scope.is_workspace else "Your usage"
    await context.show(Screen(blocks, title=title))


@handlers.action("usage_csv")
async def send_csv(context: Context, written: str, when: str) -> None:
    view = await _view(context, written, when)
    names = await names_of(
        context,
        channels=islice(view.report.by_channel, NAMED_IN_CSV),
        members=islice(view.report.by_member, NAMED_IN_CSV),
    )
    sheet = await asyncio.to_thread(usage_csv, view.report, names)
    name = f"usage-{view.period.since}-to-{view.period.until}.csv"
    await context.show(Screen([File(name, sheet)]), replace=False)


async def _view(context: Context, written: str, when: str) -> View:
    scope, usage = await scope_of(context, written[:1]), context.council.store.usage
    if not (days := next((period(name) for name in PERIODS if name == when), None)):
        raise CouncilError("That button is out of date. Start again from `/council usage`.")
    report = await usage.report(
        member=None if scope.is_workspace else scope.account,
        workspace=scope.account if scope.is_workspace else None,
        shared=scope.is_workspace,
        since=days.since,
        until=days.until,
    )
    return View(scope, when, days, report)


async def _overview(context: Context, view: View) -> list[Block]:
    blocks: list[Block] = []
    if view.scope.is_workspace and view.when == "month":
        profile = await context.council.profiles.of(view.scope.account)
        blocks.append(Small(literal(await month_so_far(context.council, profile, shared=True))))
    blocks.append(File("usage.png", await asyncio.to_thread(_chart, view)))
    return [*blocks, await _rows(context, view.report, "model", 0, LEADING_MODELS)]


def _chart(view: View) -> bytes:
    from engine.usage.chart import usage_chart

    return usage_chart(view.report, view.period)


async def _page(context: Context, view: View, facet: Facet, first: int) -> list[Block]:
    starts = {"Previous": first - PAGE, "Next": first + PAGE}
    buttons = [
        Button(label, view.scope.action("usage_view", view.when, facet, start))
        for label, start in starts.items()
        if 0 <= start < len(rows_by(view.report, facet))
    ]
    rows = await _rows(context, view.report, facet, first, PAGE)
    return [rows, Buttons(buttons)] if buttons else [rows]


async def _rows(context: Context, report: Report, facet: Facet, first: int, most: int) -> Text:
    rows = dict(list(rows_by(report, facet).items())[first : first + most])
    names = await names_of(
        context,
        channels=rows if facet == "channel" else (),
        members=rows if facet == "member" else (),
    )
    lines = [
        two_line_item(
            f"**{literal(row_name(id_, names))}**",
            literal(in_a_line(totals, is_model=facet == "model")),
        )
        for id_, totals in rows.items()
    ]
    return Text("\n".join(lines) or "There is nothing more.")
