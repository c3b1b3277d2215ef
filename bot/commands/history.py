"""`council history` and `council path`."""

from typing import TYPE_CHECKING

from adapters.terminal.output import print_json, print_table, remark, say
from bot.commands.opening import AsJson, operators_council, operators_store
from bot.commands.runs import load_run
from engine.errors import CouncilError
from engine.people import OPERATOR, TERMINAL, THE_OPERATOR, THE_TERMINAL, as_operator

if TYPE_CHECKING:
    from engine.store.search import Found, Search

RUNS_A_PAGE = 20


async def history(*words: str, page: int = 1, as_json: AsJson = False) -> None:
    """List and search the questions that were asked in the terminal, newest first.

    Open one with `council show`, or save it with `council export`.

    Args:
        words: Only runs that have all of these in their title or tags, or at the start of their
            question or answer.
        page: Which 20 to list.
    """
    from engine.export.facts import nothing_found, when_and_how
    from engine.store.search import Results

    if page < 1:
        raise CouncilError("--page counts from 1.")
    async with operators_store() as store:
        found = await _newest(store.search, " ".join(words), page * RUNS_A_PAGE + 1)
    listed, has_more = found[(page - 1) * RUNS_A_PAGE :][:RUNS_A_PAGE], found[page * RUNS_A_PAGE :]
    if as_json:
        return print_json({"runs": list(map(_as_data, listed)), "has_more": bool(has_more)})
    if not listed:
        return remark(nothing_found(Results([]), is_search=bool(words or found)))
    print_table(
        ("Run", "Title", "Asked"), ((f.run_id, f.digest.title, when_and_how(f)) for f in listed)
    )
    if has_more:
        remark(f"There are older ones: add --page {page + 1}.")


async def path(run_id: str, /, *, clear: bool = False, retry: bool = False) -> None:
    """Show a conversation's solution path: its goal, decisions and open questions.

    Args:
        run_id: Any run of the conversation.
        clear: Empty it. The next answer starts a new one.
        retry: Try again an update that failed. This costs one call to the helper seat.
    """
    from engine.solution_path import NONE_YET, SolutionPath, clear_path

    async with operators_council() as council:
        run = await load_run(council.store, run_id)
        if clear:
            await clear_path(council.records, run.conversation)
            return remark("The solution path is cleared.")
        if retry and run.question.place.platform != TERMINAL:
            raise CouncilError("That run was asked in chat. Retry there, under its answer.")
        if retry:
            await council.retry_path(run, THE_OPERATOR, THE_TERMINAL, as_operator)
        kept = await council.records.get(run.conversation, SolutionPath) or SolutionPath()
    say(kept.text or NONE_YET)
    if kept.problem:
        raise CouncilError(f"The last update failed. {kept.problem} Then add --retry.")


async def _newest(search: "Search", words: str, wanted: int) -> "list[Found]":
    """A single search gives up after some thousands of runs. Here it can go on to the end."""
    found: list[Found] = []
    before = None
    while len(found) < wanted:
        results = await search.of_member(OPERATOR, words, before=before, limit=wanted - len(found))
        found += results.found
        if (before := results.older) is None:
            break
    return found


def _as_data(found: "Found") -> dict[str, object]:
    facts = {"run_id": found.run_id, "created_at": found.created_at, "status": found.status}
    return {**facts, "title": found.digest.title, "tags": found.digest.tags}
