"""A long conversation's running summary. Its account is the conversation, so it is erased too."""

from typing import Self

from pydantic import Field

from engine.store.records import Records
from engine.values import Record, new_id

FIRST_ANSWER = 5
NONE_YET = (
    "The solution path is empty. Council adds to it after each answer from a conversation's fifth "
    "on, unless it is switched off."
)


class SolutionPath(Record):
    kind = "solution path"

    goal: str = ""
    decisions: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()
    through: int = 0
    """A checksum of the last turn that it covers."""
    problem: str = ""
    """Why the last update failed, if it did."""
    revision: str = Field(default_factory=new_id)

    @property
    def sections(self) -> list[tuple[str, tuple[str, ...]]]:
        sections = (
            ("Goal", (self.goal,) if self.goal else ()),
            ("Decisions", self.decisions),
            ("Open questions", self.open_questions),
        )
        return [(title, lines) for title, lines in sections if lines]

    @property
    def text(self) -> str:
        return "\n".join("\n- ".join((f"{title}:", *lines)) for title, lines in self.sections)

    def revised(self, **changes: object) -> Self:
        return self.model_copy(update={**changes, "revision": new_id()})


async def clear_path(records: Records, conversation: str) -> None:
    """The next answer starts a new one, from the turns that this one did not cover."""
    await records.change(
        conversation, SolutionPath, "", lambda old: old and SolutionPath(through=old.through)
    )
