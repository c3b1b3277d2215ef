"""`council boost`."""

from typing import Annotated

from cyclopts import Parameter

from adapters.terminal.output import remark, say
from bot.commands.editing import editing
from bot.commands.keys import target_of
from bot.commands.workspaces import WorkspaceName
from engine.errors import CouncilError


async def boost(
    provider: str | None = None,
    model: str | None = None,
    /,
    *,
    calls: Annotated[int | None, Parameter(name="--next")] = None,
    once: bool = False,
    seats: str = "",
    key: str | None = None,
    off: bool = False,
    workspace: WorkspaceName = None,
) -> None:
    """Send calls to a stronger model, until that is turned off. Alone, it shows the boost.

    Args:
        provider: A provider's id.
        model: Any model id, listed or not.
        calls: Only for this many calls. A failed one is not counted.
        once: Only for the next question.
        seats: Only for these seats, such as `judge,gemini`.
        key: The label of the key to use, in place of the provider's newest.
        off: Turn the boost off.
    """
    from engine.setup.boosting import end_boost, start_boost
    from engine.setup.facts import boost_state

    has_terms = provider or calls is not None or once or seats or key
    if has_terms and (off or not model):
        raise CouncilError("Give a provider and a model to start a boost, or --off alone.")
    async with editing(workspace) as editor:
        if provider and model:
            target = await target_of(editor, provider, model, key)
            names = seats.lower().replace(",", " ").split()
            await start_boost(editor, target, calls=calls, one_question=once, seats=names)
        elif off:
            await end_boost(editor)
        current = (await editor.council.profiles.of(editor.account)).boost
    say(boost_state(current))
    if current and current.is_active:
        remark("`council boost --off` ends it.")
