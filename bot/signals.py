"""Turns Ctrl-C and SIGTERM into a request to stop."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stop_requests() -> Iterator[asyncio.Event]:
    """The first signal sets the event. A second ends the process at once."""
    loop = asyncio.get_running_loop()
    requested = asyncio.Event()

    def handle(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(requested.set)

    earlier = {number: signal.signal(number, handle) for number in STOP_SIGNALS}
    try:
        yield requested
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
