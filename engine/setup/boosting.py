"""Turns an account's boost on and off. It covers all of the account's councils."""

from collections.abc import Sequence
from typing import Any

from engine.errors import CouncilError
from engine.seats import JUDGE, THINKERS, Boost, Target
from engine.setup.editor import Editor
from engine.setup.facts import boost_state

MOST_CALLS = 10_000


async def start_boost(
    editor: Editor,
    target: Target,
    *,
    calls: int | None = None,
    one_question: bool = False,
    seats: Sequence[str] = (),
) -> Boost:
    """With neither `calls` nor `one_question`, it lasts until it is turned off."""
    boost = Boost(
        target=await editor.funded(target),
        calls_left=calls,
        one_question=one_question,
        seats=tuple(seats),
    )
    _check(boost)
    await editor.council.records.put(editor.account, boost)
    await _audit(editor, boost)
    return boost


async def revise_boost(editor: Editor, **changes: Any) -> None:
    """In one step, since a run may be counting its calls off at the same time."""

    def edit(boost: Boost | None) -> Boost:
        if not (boost and boost.is_active):
            raise CouncilError("That boost has ended. Choose a model to start another.")
        return _check(boost.model_copy(update=changes))

    await _audit(editor, await editor.council.records.change(editor.account, Boost, "", edit))


async def end_boost(editor: Editor) -> None:
    await editor.council.records.delete(editor.account, Boost)
    await _audit(editor, None)


def _check(boost: Boost) -> Boost:
    if boost.calls_left is not None and not 1 <= boost.calls_left <= MOST_CALLS:
        raise CouncilError(f"A boost lasts for 1 to {MOST_CALLS:,} calls.")
    if boost.calls_left and boost.one_question:
        raise CouncilError("A boost lasts for a number of calls or for one question, not both.")
    if not set(boost.seats) <= {*THINKERS, JUDGE}:
        raise CouncilError(f"A boost takes these seats: {', '.join((*THINKERS, JUDGE))}.")
    return boost


async def _audit(editor: Editor, boost: Boost | None) -> None:
    change = f"changed the boost. {boost_state(boost)}"
    await editor.council.seating.audit(editor.account, editor.actor, "", change)
