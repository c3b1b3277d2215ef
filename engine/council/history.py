"""The conversation so far, as the models get it."""

from engine.conversation import Exchange
from engine.council.prompts import Prompt
from engine.plan import Question
from engine.snapshot import Snapshot
from engine.store.runs import Runs
from engine.wording import count

MOST_TURNS = 50


async def prompt_for(
    runs: Runs, question: Question, conversation: str, before: float, *unended: Exchange
) -> tuple[Prompt, list[str]]:
    """The question in its context, and notes on what was left out."""
    stored = await runs.history(conversation, before, MOST_TURNS + 1) if question.parent_id else []
    notes = [f"Only the last {MOST_TURNS} turns were read."] if len(stored) > MOST_TURNS else []
    turns: list[Exchange] = []
    for turn in (*stored[-MOST_TURNS:], *unended):
        if turns and _is_repeat(turns[-1], turn):
            turns.pop()  # a retry, or a deeper answer, takes the place of the first
        turns.append(turn)
    if question.relation != "follow up" and turns and turns[-1].question == question.text:
        turns.pop()
    thread = question.thread or next((turn.thread for turn in reversed(turns) if turn.thread), ())
    prompt = Prompt(
        history=turns, thread=thread, files=question.attachments, question=question.text
    )
    read = {file.name for files in (prompt.files, *(t.files for t in turns)) for file in files}
    if unread := sum(name not in read for post in question.thread for name in post.files):
        notes.append(
            f"Not read: {count(unread, 'file')} posted in this thread. "
            "To have a file read, attach it to the question."
        )
    return prompt, notes


async def council_so_far(runs: Runs, question: Question, parent: Snapshot | None) -> str | None:
    """The council that this asker last named in the conversation, for a follow-up naming none."""
    if not parent or question.council is not None or question.relation != "follow up":
        return None
    if parent.question.asker.member != question.asker.member:
        theirs = await runs.latest_of(question.asker.member, parent.conversation)
        parent = await runs.load(theirs) if theirs else None
    return parent.question.council if parent else None


def _is_repeat(first: Exchange, second: Exchange) -> bool:
    return second.is_repeat and first.question == second.question
