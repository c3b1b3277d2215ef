"""The ids of a run's messages, kept in the store so that a later process can rewrite them.

Writing never waits for the store. What it misses is found again by key: the messages of a series
are numbered as they are posted, so only the keys after the last stored one need to be looked up.
"""

import asyncio
import logging

from pydantic import BaseModel, ConfigDict, Field

from engine.errors import StoreUnavailable
from engine.people import Place
from engine.store.runs import Runs

log = logging.getLogger(__name__)

STORE_PATIENCE = 1


class _Stored(BaseModel):
    """A storage format, and not encrypted: ids only, and a new field needs a default."""

    model_config = ConfigDict(defer_build=True)


class Message(_Stored):
    id: str
    key: str
    may_be_streaming: bool = False


class Series(_Stored):
    prefix: str
    messages: list[Message] = Field(default_factory=list)
    posted: int = 0
    in_doubt: bool = Field(default=True, exclude=True)
    """A message with the next key may exist already."""

    @property
    def next_key(self) -> str:
        return f"{self.prefix}{self.posted}"

    def add(self, message_id: str, *, may_be_streaming: bool = False) -> Message:
        message = Message(id=message_id, key=self.next_key, may_be_streaming=may_be_streaming)
        self.messages.append(message)
        self.posted += 1
        return message


class ReplyState(_Stored):
    place: Place | None = None
    """Where the answer goes, once its thread is open."""
    question_id: str | None = None
    question_place: Place | None = None
    """Set if the bot posted the question."""
    status: Series
    answer: Series
    others: dict[str, Series] = Field(default_factory=dict)
    """Further messages about the run, by the key they were posted with."""
    others_places: dict[str, Place] = Field(default_factory=dict)
    failures: int = 0
    not_before: float = 0


class Reply:
    """A run's reply state, and the saving of it."""

    def __init__(
        self, runs: Runs, run_id: str, stored: object = None, *, delivered: bool = False
    ) -> None:
        self._runs = runs
        self.run_id = run_id
        self.delivered = delivered
        self.state = (
            ReplyState.model_validate(stored)
            if stored
            else ReplyState(
                status=Series(prefix=f"{run_id}-s"), answer=Series(prefix=f"{run_id}-a")
            )
        )
        self._changes = self._saved_changes = 0
        self.is_place_saved = bool(self.state.place)
        self._saving: asyncio.Task[None] | None = None

    @property
    def is_saved(self) -> bool:
        return self._saved_changes == self._changes

    def save(self) -> None:
        self._changes += 1
        if not self._saving or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def flush(self, patience: float | None = STORE_PATIENCE) -> None:
        if self._saving and not self._saving.done():
            await asyncio.wait([self._saving], timeout=patience)

    async def _save(self) -> None:
        while not self.is_saved:
            changes, state = self._changes, self.state
            place = None if self.is_place_saved else state.place
            try:
                await self._runs.save_reply(
                    self.run_id,
                    state.model_dump(mode="json", exclude_defaults=True),
                    place=place,
                    message_id=state.question_id if place else None,
                    delivered=self.delivered,
                )
            except StoreUnavailable:
                log.warning("the reply's message ids could not be stored")
                return
            self._saved_changes = changes
            self.is_place_saved |= bool(place)
