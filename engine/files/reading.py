"""Read attached files. Parsers run in a child process, which can be limited and killed."""

import asyncio
import base64
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from engine.council.fitting import within
from engine.errors import CouncilError
from engine.files.kinds import Kind, kind_of
from engine.files.limits import MEGABYTE, MOST_TOKENS, check_files
from engine.files.text import text_of
from engine.plan import Attachment
from engine.wording import printable

MOST_SECONDS = 45.0
MOST_MEMORY = 768 * MEGABYTE
PARSERS_AT_ONCE = 2
LONGEST_NAME = 120
INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")

Read = tuple[Attachment, str]
"""An attachment, and a note on what was left out of it."""


async def read_files(
    files: Sequence[tuple[str, bytes]],
) -> tuple[tuple[Attachment, ...], tuple[str, ...]]:
    """Attachments and notes, or a CouncilError that names the first unreadable file."""
    files = [(" ".join(printable(name).split())[-LONGEST_NAME:], data) for name, data in files]
    check_files([(name, len(data)) for name, data in files])
    kinds = [kind_of(name, data) for name, data in files]
    # One at a time, so that ten heavy files do not hold up everyone else's.
    read = [await _read(name, data, kind) for (name, data), kind in zip(files, kinds, strict=True)]
    attachments, notes = [], [note for _, note in read if note]
    texts = within([attachment.text for attachment, _ in read], MOST_TOKENS)
    for (attachment, _), text in zip(read, texts, strict=True):
        attachments.append(attachment.model_copy(update={"text": text}))
        if text != attachment.text:
            notes.append(f"{attachment.name}: its end was left out, as no model can read so much.")
    return tuple(attachments), tuple(notes)


async def _read(name: str, data: bytes, kind: Kind) -> Read:
    if kind != "text":
        return await asyncio.wrap_future(_parsers().submit(_parse_in_child, name, data, kind))
    text = await asyncio.to_thread(text_of, name, data)
    if not text or text.isspace():
        raise CouncilError(f"{name} is empty. Check the file and attach it again.")
    return Attachment(name=name, text=text), ""


@cache
def _parsers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(PARSERS_AT_ONCE, "file parser")


def _parse_in_child(name: str, data: bytes, kind: Kind) -> Read:
    # The child handles strangers' files, so it gets none of the keys in this environment.
    environment = {key: os.environ[key] for key in INHERITED_VARIABLES if key in os.environ}
    try:
        child = subprocess.run(  # noqa: S603
            [sys.executable, "-P", "-m", "engine.files.child", kind, str(MOST_MEMORY)],
            input=data,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=MOST_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise CouncilError(
            f"{name} took more than {MOST_SECONDS:g} seconds to read. "
            "Attach only the pages that matter, or paste the text."
        ) from None
    except (subprocess.CalledProcessError, OSError):
        raise CouncilError(
            f"The reader for {name} crashed, most likely for lack of memory. "
            "Attach a smaller or simpler copy."
        ) from None
    result = json.loads(child.stdout)
    if "problem" in result:
        raise CouncilError(f"{name} {result['problem']}")
    attachment = Attachment(
        name=name,
        text=printable(result["text"]),
        image=base64.b64decode(result["image"]) or None,
        media_type=result["media_type"],
    )
    return attachment, result["note"] and f"{name}: {result['note']}"
