"""The parser process: a file on standard input, JSON on standard output."""

import base64
import contextlib
import importlib
import json
import sys

from engine.files.limits import LARGEST_FILE
from engine.files.parsed import Parsed, Unreadable

PARSERS = {"image": "images", "pdf": "pdf", "docx": "word"}
MOST_CPU_SECONDS = 60  # ends a child whose parent was killed


def limit_resources(memory: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for limit, most in ((resource.RLIMIT_CPU, MOST_CPU_SECONDS), (resource.RLIMIT_AS, memory)):
            # Refused where a lower limit is in force, and for memory on macOS.
            with contextlib.suppress(ValueError):
                resource.setrlimit(limit, (most, most))


def parse(kind: str, data: bytes) -> dict[str, str]:
    parser = importlib.import_module(f"engine.files.{PARSERS[kind]}")
    try:
        parsed: Parsed = parser.parse(data)
    except Unreadable as problem:
        return {"problem": str(problem)}
    except MemoryError:
        return {"problem": "needs too much memory to read. Attach a smaller or simpler copy."}
    except Exception:  # parsers raise anything at all on a broken file
        return {"problem": "is damaged or incomplete. Save it again and attach the new copy."}
    if len(parsed.text) > LARGEST_FILE:
        return {"problem": "unpacks to too much text. Attach only the part that matters."}
    return vars(parsed) | {"image": base64.b64encode(parsed.image).decode()}


if __name__ == "__main__":
    limit_resources(int(sys.argv[2]))
    sys.stdout.write(json.dumps(parse(sys.argv[1], sys.stdin.buffer.read())))
