"""`council deeper`."""

from adapters.terminal.output import remark
from adapters.terminal.prompts import confirm
from bot.commands.ask import put_question
from bot.commands.opening import AsJson, Yes, operators_council
from bot.commands.runs import load_run
from engine.errors import CouncilError
from engine.people import TERMINAL, as_operator
from engine.seats import MOST_ROUNDS
from engine.values import new_id


async def deeper(
    run_id: str, /, *, rounds: int = 1, yes: Yes = False, as_json: AsJson = False
) -> int:
    """Run critique rounds on drafts that are already paid for, and answer again.

    It shows the estimate, and asks before it spends anything.

    Args:
        run_id: The id in a terminal run's receipt.
        rounds: Critique rounds, 1 to 5.
    """
    from engine.wording import calls_and_cost

    if not 1 <= rounds <= MOST_ROUNDS:
        raise CouncilError(f"--rounds takes a number from 1 to {MOST_ROUNDS}.")
    async with operators_council() as council:
        asked = (await load_run(council.store, run_id)).question
        if asked.place.platform != TERMINAL:
            raise CouncilError("That run was asked in chat. Go deeper there, under More.")
        options = asked.options.model_copy(update={"rounds": rounds})
        child = {"parent_id": run_id, "relation": "deeper", "trigger": f"{TERMINAL}:{new_id()}"}
        question = asked.model_copy(update={**child, "options": options})
        estimate = calls_and_cost((await council.quote(question, as_operator)).estimate)
    if yes:
        remark(f"Going deeper: {estimate}.")
    else:
        confirm(f"Go deeper ({estimate})?")
    return await put_question(question, as_json=as_json)
