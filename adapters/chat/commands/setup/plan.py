"""Smart setup: two dials, a preview, and Apply."""

from decimal import Decimal, InvalidOperation
from typing import Any

from adapters.chat.commands.setup.panel import OUT_OF_DATE, Panel, brief, is_on, line, whole_number
from adapters.chat.commands.setup.seats import show_seats
from adapters.chat.context import Context, prose
from adapters.chat.handlers import Handlers
from adapters.chat.markdown import two_line_item
from adapters.chat.ui import Block, Button, Buttons, Choice, Form, Select, Small, Text, TextField
from engine.errors import CouncilError
from engine.planner import ProposedSeat
from engine.providers.table import PROVIDERS
from engine.seats import OPEN_THINKERS, Dials, Target
from engine.setup.draft import PlanDraft
from engine.setup.editor import usable_keys
from engine.setup.facts import price_of
from engine.setup.smart import Preview, SmartSetup, checked_cost
from engine.wording import cost_range, money

handlers = Handlers()

TITLE = "Smart setup"
DIALS = {
    "budget": {
        "free": "Free models and free-tier keys, spread over their quotas",
        "low": "The cheapest third of models, with 2 thinkers",
        "medium": "Up to the middle third, with 3 thinkers",
        "high": "No cap, with 4 or 5 thinkers",
        "custom": "Your own maximum cost per run, with 2 to 5 thinkers",
    },
    "reasoning": {
        "standard": "Each model works as it does by default",
        "advanced": "The judge must reason",
        "maximum": "So must at least half of the thinkers",
    },
}
FIRST_MAXIMUM = Decimal("0.05")


@handlers.action("plan")
async def open_plan(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    smart = SmartSetup(panel.editor)
    usable_keys(await panel.editor.payer())
    draft = await smart.draft()
    if draft.dials.advisor and not (draft.advice or draft.advisor_failed or draft.roll):
        return await _revise(panel, draft, consults=True)
    await _show(panel, draft)


async def show_ready_plan(panel: Panel, note: str) -> None:
    """After a first key."""
    smart = SmartSetup(panel.editor)
    await smart.keep(draft := await smart.ready_draft())
    await _show(panel, draft, note, may_ask=(await panel.editor.lineup()).is_default)


async def _show(panel: Panel, draft: PlanDraft, note: str = "", *, may_ask: bool = False) -> None:
    blocks: list[Block]
    try:
        preview = await SmartSetup(panel.editor).preview(draft)
    except CouncilError as error:
        blocks = [Text(prose(str(error))), *_dials(panel, draft.dials)]
    else:
        buttons = [
            panel.button("Apply", "plan_apply", preview.fingerprint, style="primary"),
            *(panel.ask_button() if may_ask else []),
            panel.button("Re-roll", "plan_roll", draft.roll + 1),
        ]
        blocks = [*_rows(panel, preview), Buttons(buttons), *_dials(panel, draft.dials)]
        blocks.append(_row_picker(panel, preview))
    state = "off" if draft.dials.advisor else "on"
    more: list[Button] = [panel.button(f"Turn the AI advisor {state}", "plan_advisor", state)]
    if draft.dials.budget == "custom":
        more.insert(0, panel.button("Set the maximum", "plan_cost_form"))
    if draft.picks:
        more.append(panel.button("Undo my picks", "plan_unpick"))
    blocks += [
        Buttons([*more, panel.button("Seats", "seats")]),
        Small(
            "No seat changes until Apply. Prices are per million tokens, in and out. The AI "
            "advisor costs one call to the helper model for each plan."
        ),
    ]
    await panel.show(TITLE, blocks, note)


def _rows(panel: Panel, preview: Preview) -> list[Block]:
    proposal = preview.proposal
    return [
        *([Text(prose(preview.note))] if preview.note else []),
        Text("\n".join(_row(panel, row) for row in proposal.seats)),
        Text(f"**Cost per run: {line(cost_range(proposal.estimate))}**"),
    ]


def _row(panel: Panel, row: ProposedSeat) -> str:
    model, vendor = row.target.model, row.info.vendor
    named = brief(model) + ("" if model.startswith(vendor) else f" by {brief(vendor)}")
    payer = f"{panel.whose} {PROVIDERS[row.target.provider].name} key"
    facts = line(named, price_of(row.info.price), payer)
    return two_line_item(f"**{row.seat}** {facts}", line("manual" if row.is_pinned else row.reason))


def _dials(panel: Panel, dials: Dials) -> list[Block]:
    def label(dial: str, setting: str) -> str:
        limit = f", {money(dials.max_cost)} a run" if setting == "custom" and dials.max_cost else ""
        return f"{dial.title()}: {setting.title()}{limit}"

    return [
        Select(
            dial.title(),
            panel.scope.action("plan_dial", dial),
            [Choice(setting, label(dial, setting), about) for setting, about in settings.items()],
            getattr(dials, dial),
        )
        for dial, settings in DIALS.items()
    ]


def _row_picker(panel: Panel, preview: Preview) -> Select:
    taken = [row.seat for row in preview.proposal.seats]
    vacant = [Choice(seat, "Add a thinker") for seat in OPEN_THINKERS if seat not in taken]
    choices = [*(Choice(seat, seat) for seat in taken), *vacant[:1]]
    return Select("Pick a row by hand", panel.scope.action("models", "plan", ""), choices)


async def _revise(panel: Panel, draft: PlanDraft, *, consults: bool, **changes: Any) -> None:
    smart = SmartSetup(panel.editor)
    draft = draft.model_copy(update={"roll": 0, "advice": None, "advisor_failed": "", **changes})
    await smart.keep(draft)
    if consults and draft.dials.advisor:
        await panel.show(TITLE, [Text("The AI advisor is choosing…")])
        advised = await smart.advised(draft)
        if await smart.draft() == draft:  # else another click has overtaken this one
            await smart.keep(advised)
        draft = await smart.draft()
    await _show(panel, draft)


async def _move_dials(panel: Panel, **moved: Any) -> None:
    draft = await SmartSetup(panel.editor).draft()
    if moved.get("budget") == "custom":
        moved.setdefault("max_cost", draft.dials.max_cost or FIRST_MAXIMUM)
    if (dials := draft.dials.model_copy(update=moved)) == draft.dials:
        return await _show(panel, draft)  # a second click pays for no second advice
    await _revise(panel, draft, consults=True, dials=dials)


@handlers.action("plan_dial")
async def move_dial(context: Context, scope: str, dial: str) -> None:
    panel = await Panel.of(context, scope)
    if panel.choice not in DIALS.get(dial, ()):
        raise CouncilError(OUT_OF_DATE)
    await _move_dials(panel, **{dial: panel.choice})


@handlers.action("plan_advisor")
async def switch_advisor(context: Context, scope: str, state: str) -> None:
    await _move_dials(await Panel.of(context, scope), advisor=is_on(state))


@handlers.action("plan_cost_form")
async def open_cost_form(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    field = TextField("dollars", "Dollars per run", placeholder=str(FIRST_MAXIMUM), required=True)
    await context.open(Form("Maximum cost", panel.scope.action("plan_cost"), [field]))


@handlers.action("plan_cost")
async def set_cost(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    try:
        dollars = Decimal(context.text("dollars").strip("$ ").replace(",", "."))
    except InvalidOperation:
        dollars = Decimal("NaN")
    await _move_dials(panel, budget="custom", max_cost=checked_cost(dollars))


@handlers.action("plan_roll")
async def roll_again(context: Context, scope: str, roll: str) -> None:
    panel = await Panel.of(context, scope)
    draft = await SmartSetup(panel.editor).draft()
    await _revise(panel, draft, consults=False, roll=whole_number(roll, "A roll"))


async def pick(panel: Panel, seat: str, target: Target) -> None:
    """The rows that are not picked keep their place among the rolls, as far as they can."""
    smart = SmartSetup(panel.editor)
    draft = await smart.draft()
    picks = draft.picks | {seat: target}
    await _revise(panel, draft, consults=True, picks=picks, roll=draft.roll)


@handlers.action("plan_unpick")
async def undo_picks(context: Context, scope: str) -> None:
    panel = await Panel.of(context, scope)
    await _revise(panel, await SmartSetup(panel.editor).draft(), consults=True, picks={})


@handlers.action("plan_apply")
async def apply(context: Context, scope: str, shown: str) -> None:
    panel = await Panel.of(context, scope)
    smart = SmartSetup(panel.editor)
    preview = await smart.preview(await smart.draft())
    if preview.fingerprint != shown:
        note = "The plan has changed since that screen, so this click applied nothing."
        return await _show(panel, preview.draft, note)
    await smart.apply(preview)
    await show_seats(panel, "Applied.")
