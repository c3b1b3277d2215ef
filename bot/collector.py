"""Python's garbage collector, which at its defaults spends start-up collecting nothing."""

import gc

STARTING_OBJECTS = 500_000
"""Allocations between collections: more than loading the libraries takes."""
YOUNG_OBJECTS = 20_000


def starting() -> None:
    gc.set_threshold(STARTING_OBJECTS)


def started() -> None:
    """What start-up made lives for ever, so collections need not walk it."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
