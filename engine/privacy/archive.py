"""Everything that is kept of one member, as ZIP files. It holds one run at a time in memory."""

import asyncio
import io
import json
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import UTC, date, datetime
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from engine.export import export
from engine.funding.profile import KINDS
from engine.keys import Key
from engine.service import Council
from engine.snapshot import Snapshot

Entry = tuple[str, bytes]

ENTRY_OVERHEAD = 1000
"""Bytes: more than an entry's two headers take."""
LONGEST_FILE_NAME = 60
MOST_CHANGES = 10_000
CONTENTS = b"""\
What Council keeps of you

account.json  your keys (masked), seats and settings, the changes to them, and your usage by day
runs/         each question of yours with its answer and drafts: .md to read, .json for programs
files/        what Council kept of the files you attached: their text, or a scaled-down picture

What other people wrote in a thread is left out.
"""


async def write_archive(council: Council, member: str, file: BinaryIO) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        async for entry in _entries(council, member):
            await asyncio.to_thread(archive.writestr, *entry)


async def archives(council: Council, member: str, largest: int) -> AsyncIterator[bytes]:
    """One archive, or as many as it takes to keep each within `largest` bytes."""
    buffer = io.BytesIO()
    archive = ZipFile(buffer, "w", ZIP_DEFLATED)
    async for name, content in _entries(council, member):
        held = len(archive.filelist)
        if held and buffer.tell() + len(content) + (held + 1) * ENTRY_OVERHEAD > largest:
            archive.close()
            yield buffer.getvalue()
            buffer = io.BytesIO()
            archive = ZipFile(buffer, "w", ZIP_DEFLATED)
        await asyncio.to_thread(archive.writestr, name, content)
    archive.close()
    yield buffer.getvalue()


async def _entries(council: Council, member: str) -> AsyncIterator[Entry]:
    yield "README.txt", CONTENTS
    yield "account.json", json.dumps(await _account(council, member), indent=2).encode()
    for run_id in await council.runs.ids_of(member):
        if run := await council.runs.load(run_id):
            for entry in await asyncio.to_thread(_run_entries, run):
                yield entry


def _run_entries(run: Snapshot) -> list[Entry]:
    stem = f"{datetime.fromtimestamp(run.created_at, UTC):%Y-%m-%d}-{run.id}"
    entries = [(f"runs/{stem}.{form}", export(run, form)) for form in ("md", "json")]
    for number, file in enumerate(run.question.attachments, 1):
        name = re.sub(r"[^\w.-]", "_", file.name)[-LONGEST_FILE_NAME:]  # never a path
        suffix = file.media_type.rpartition("/")[2] if file.image else "txt"
        content = file.image or file.text.encode(errors="replace")
        entries.append((f"files/{stem}/{number}-{name}.{suffix}", content))
    return entries


async def _account(council: Council, member: str) -> dict[str, Any]:
    [held] = await council.records.of_accounts([member], KINDS)
    records = defaultdict(list)
    for record in held:
        fields = record.model_dump(mode="json", exclude={"secret", "grant"})
        masked = {"masked": record.masked} if isinstance(record, Key) else {}
        records[record.kind].append(fields | masked)
    changes = await council.store.audit.page(member, limit=MOST_CHANGES)
    today = datetime.now(UTC).date()
    usage = await council.store.usage.report(member=member, since=date.min, until=today)
    return {
        "account": member,
        "records": records,
        "changes": [{"at": entry.at, "change": entry.change} for entry in changes],
        "usage": {
            str(day): {
                "questions": totals.questions,
                "calls": totals.calls,
                "cost_usd": float(totals.cost),
                "calls_of_unknown_cost": totals.unknown_costs,
                "input_tokens": totals.input_tokens,
                "output_tokens": totals.output_tokens,
            }
            for day, totals in usage.by_day.items()
        },
    }
