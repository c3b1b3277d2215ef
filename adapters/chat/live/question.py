"""The message that shows a question, and starts its thread."""

from adapters.chat.markdown import excerpt, literal
from adapters.chat.ui import Block, Button, Buttons, Screen, Small, Text, action
from engine.snapshot import Snapshot

LONGEST_QUESTION = 1000
MOST_LINES = 15
LONGEST_TITLE = 80
LONGEST_FILE_NAME = 40


def question_key(run: Snapshot) -> str:
    return f"{run.id}-q"


def thread_title(run: Snapshot) -> str:
    return excerpt(run.title or run.question.text, LONGEST_TITLE)


def question_screen(run: Snapshot) -> Screen:
    question = run.question
    whole = question.text.strip()
    shown = "\n".join(whole[:LONGEST_QUESTION].split("\n")[:MOST_LINES])
    if shown != whole:
        shown = shown.rstrip() + "…"
    asked = {"follow up": "asked", "deeper": "went deeper on", "retry": "asked again"}
    asker = literal(question.asker.name.strip() or "Someone")
    blocks: list[Block] = [Text(f"**{asker}** {asked[question.relation]}:\n\n{literal(shown)}")]
    if question.attachments:
        names = (excerpt(file.name, LONGEST_FILE_NAME) for file in question.attachments)
        blocks.append(Small(literal(f"Attached: {', '.join(names)}")))
    if shown != whole:
        blocks.append(Buttons([Button("Whole question", action("question", run.id))]))
    return Screen(blocks)
