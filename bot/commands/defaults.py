"""`council defaults`."""

from typing import Any, Literal

from adapters.terminal.output import print_table
from bot.commands.editing import editing
from bot.commands.opening import CouncilName
from bot.commands.workspaces import WorkspaceName
from engine.seats import seats_named

Switch = Literal["on", "off"] | None


async def defaults(
    *,
    rounds: int | None = None,
    creative: Switch = None,
    web_search: Switch = None,
    categorize: Switch = None,
    memory: Switch = None,
    solution_path: Switch = None,
    supercharge: str | None = None,
    other_free_models: Switch = None,
    free_router: Switch = None,
    reset: bool = False,
    council_name: CouncilName = "",
    workspace: WorkspaceName = None,
) -> None:
    """Show or save the options that a question gets unless it says otherwise.

    Args:
        rounds: Critique rounds, 0 to 5.
        creative: Push the thinkers toward unusual ideas.
        web_search: Search the web, through OpenRouter.
        categorize: Pick angles that suit the question.
        memory: Recall earlier answers.
        solution_path: Keep a running summary of a long conversation.
        supercharge: Seats that make four attempts and merge them, such as `judge,gemini`, or `off`.
        other_free_models: When a free model is busy, try other free ones.
        free_router: After those, try OpenRouter's free router.
        reset: Go back to Council's own defaults first.
    """
    from engine.setup.facts import FREE_DETOURS, default_state

    options: dict[str, Any] = _given(
        creative=creative,
        web_search=web_search,
        categorize=categorize,
        memory=memory,
        solution_path=solution_path,
    )
    if rounds is not None:
        options["rounds"] = rounds
    if supercharge is not None:
        seats = seats_named(supercharge)
        options["supercharge"] = None if seats in ((), ("off",)) else seats
    async with editing(workspace, council_name) as editor:
        if reset:
            await editor.reset_defaults()
        if options:
            await editor.set_defaults(**options)
        if detours := _given(other_free_models=other_free_models, free_router=free_router):
            await editor.switch(**detours)
        settings = await editor.settings()
    names = [*dict(settings.options), *FREE_DETOURS]
    rows = ((name.replace("_", "-"), default_state(settings, name)) for name in names)
    print_table(("Option", "Default"), rows)


def _given(**switches: Switch) -> dict[str, bool]:
    return {name: state == "on" for name, state in switches.items() if state}
