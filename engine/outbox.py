"""Private notices that wait for the process which holds the platform's connection."""

from pydantic import Field

from engine.store.records import Records
from engine.values import Record, new_id

OUTBOX = "outbox"


class Notice(Record):
    kind = "notice"

    id: str = Field(default_factory=new_id)
    to: str
    """A member, or a workspace for its admins, or the operator."""
    workspace: str | None = None
    text: str
    """Plain text, and never conversation text."""

    @property
    def record_id(self) -> str:
        return self.id


class Outbox:
    def __init__(self, records: Records) -> None:
        self._records = records

    async def put(self, notice: Notice) -> None:
        await self._records.put(OUTBOX, notice)

    async def waiting(self) -> list[Notice]:
        return await self._records.all(OUTBOX, Notice)

    async def take(self, notice: Notice) -> bool:
        """False if another process took it first."""
        was_waiting = False

        def remove(stored: Notice | None) -> None:
            nonlocal was_waiting
            was_waiting = stored is not None

        await self._records.change(OUTBOX, Notice, notice.id, remove)
        return was_waiting
