"""`council ask`."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from adapters.terminal.output import print_json
from adapters.terminal.prompts import piped_text, read_lines
from bot.commands.opening import AsJson, CouncilName, operators_council
from bot.main import FAILED, INTERRUPTED
from bot.signals import stop_requests
from engine.errors import CouncilError, StoreUnavailable
from engine.people import TERMINAL, THE_OPERATOR, THE_TERMINAL, as_operator
from engine.plan import Attachment, Question
from engine.seats import MOST_ROUNDS, Options, seats_named
from engine.values import new_id

if TYPE_CHECKING:
    from engine.events import Feed
    from engine.service import Council

Switch = Annotated[bool | None, Parameter(negative=None, negative_bool="no-")]
ON_OFF = ("on", "off", "yes", "no")
AFTERWORK_SECONDS = 60


async def ask(
    *question: str,
    as_json: AsJson = False,
    rounds: int | None = None,
    attach: list[Path] | None = None,
    parent_id: Annotated[str | None, Parameter(name="--continue")] = None,
    council_name: CouncilName = "",
    supercharge: list[str] | None = None,
    creative: Switch = None,
    web_search: Switch = None,
    categorize: Switch = None,
    memory: Switch = None,
    solution_path: Switch = None,
) -> int:
    """Ask the council from the terminal.

    Exits 0 when there is an answer. Ctrl-C stops the run and keeps what was written. A pipe gets
    the answer alone; notes and the receipt go to standard error. Options that are left out follow
    the council's saved defaults.

    Args:
        question: The question. Leave it out, or write `-` within it, to read standard input.
        rounds: Critique rounds, 0 to 5.
        attach: An image, PDF, DOCX or text file. Repeat it for several.
        parent_id: The id of an earlier terminal run to follow up.
        supercharge: A seat that makes four attempts and merges them, or several with commas.
            `thinkers` stands for all the thinkers.
        creative: Push the thinkers toward unusual ideas.
        web_search: Let thinkers on OpenRouter search the web.
        categorize: Pick angles that suit the question, and title and tag the run.
        memory: Recall earlier terminal answers that bear on the question.
        solution_path: Keep a running summary of a long conversation.
    """
    from engine.teams.councils import council_named

    try:
        if rounds is not None and not 0 <= rounds <= MOST_ROUNDS:
            raise CouncilError(f"--rounds takes a number from 0 to {MOST_ROUNDS}.")
        if any((creative, web_search, categorize, memory, solution_path)):
            _check_for_a_switch_value(question)
        text = _text_of(question)
        attachments, notes = await _read_attachments(attach or [])
        asked = Question(
            text=text,
            asker=THE_OPERATOR,
            place=THE_TERMINAL,
            trigger=f"{TERMINAL}:{new_id()}",
            parent_id=parent_id,
            council=council_named(council_name) if council_name else None,
            attachments=attachments,
            notes=notes,
            options=Options(
                rounds=rounds,
                creative=creative,
                web_search=web_search,
                categorize=categorize,
                memory=memory,
                solution_path=solution_path,
                supercharge=seats_named(",".join(supercharge or ())) or None,
            ),
        )
        return await put_question(asked, as_json=as_json)
    except CouncilError as refusal:
        if not as_json:
            raise
        refused = {"run_id": None, "status": "refused", "answer": "", "notes": [str(refusal)]}
        print_json({**refused, "cost_usd": 0, "drafts": []})
        return FAILED


async def put_question(question: Question, *, as_json: bool) -> int:
    """Run the question, show it, and return the exit code. Raises only before anything is spent."""
    from engine.privacy.retention import delete_expired_in_terminal

    async with operators_council() as council:
        if question.parent_id is not None:
            await _check_parent(council, question.parent_id)
        await council.recover(())
        with stop_requests() as requested:
            feed = await council.ask(question, as_operator)
            assert feed  # the trigger is new
            stopper = asyncio.create_task(_stop_when(requested, council, feed.snapshot.id))
            try:
                await _present(feed, as_json)
            finally:
                stopper.cancel()
        run = feed.snapshot
        with suppress(StoreUnavailable):  # the answer is out, and nothing redelivers to a terminal
            await council.runs.save_reply(run.id, {}, delivered=True)
        await council.drain(AFTERWORK_SECONDS)
        with suppress(StoreUnavailable):
            await delete_expired_in_terminal(council)
    if run.status == "stopped":
        return INTERRUPTED
    return 0 if run.answer and run.status in ("answered", "degraded") else FAILED


async def _present(feed: "Feed", as_json: bool) -> None:
    if as_json:
        from engine.export import summary

        print_json(summary(await feed.ended()))
    else:
        from adapters.terminal.live import follow

        await follow(feed)


async def _stop_when(requested: asyncio.Event, council: "Council", run_id: str) -> None:
    await requested.wait()
    await council.stop(run_id)


async def _check_parent(council: "Council", run_id: str) -> None:
    row = await council.runs.row(run_id)
    if row is None:
        raise CouncilError("--continue names no run. A run's id is at the end of its receipt.")
    if row.platform != TERMINAL:
        raise CouncilError("That run was asked in chat. Follow it up there, in its thread.")


def _check_for_a_switch_value(words: Sequence[str]) -> None:
    """`--memory off "Why?"` would switch memory on, and ask "off Why?"."""
    is_quoted = any(" " in word for word in words)
    if any(word.lower() in ("true", "false") or (is_quoted and word in ON_OFF) for word in words):
        raise CouncilError(
            "A switch takes no value: write it as --memory or --no-memory. If that word belongs "
            "to the question, put the whole question in quotes."
        )


def _text_of(words: Sequence[str]) -> str:
    if not words and sys.stdin.isatty():
        return read_lines("Type your question, then Ctrl-D on an empty line.")
    return " ".join(piped_text() if word == "-" else word for word in words or ["-"])


async def _read_attachments(paths: list[Path]) -> tuple[tuple[Attachment, ...], tuple[str, ...]]:
    if not paths:
        return (), ()
    from engine.files import check_files, read_files

    try:
        sizes = [(path.name, path.stat().st_size) for path in paths]
        if odd := next((path for path in paths if not path.is_file()), None):
            raise CouncilError(f"{odd} is not an ordinary file. Attach files one by one.")
        check_files(sizes)
        files = [(path.name, path.read_bytes()) for path in paths]
    except OSError as error:
        raise CouncilError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return await read_files(files)
